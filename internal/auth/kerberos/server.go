package kerberos

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/fairisle/fairisle/internal/auth/machines"
	"github.com/fairisle/fairisle/internal/auth/principal"
)

// Server says who a client expects at the other end. Without it, anybody with a
// keytab could stand in for the server.
type Server struct {
	// Key is the setting that Principal comes from.
	Key string
	// Principal may hold _HOST.
	Principal string
	// Pattern is a glob. If it is set, it decides instead.
	Pattern string
}

// Expect returns the principal of a server that was dialled as host and calls
// itself service/instance, if that is who it should be.
func (id *Identity) Expect(server Server, host, service, instance string) (principal.Name, error) {
	named := principal.Name{Service: service, Host: instance}
	want, err := principal.Parse(server.Principal)
	switch {
	case err != nil:
		return named, fmt.Errorf("%s: %w", server.Key, err)
	case server.Pattern != "":
		named = named.In(want.Realm).In(id.config.RealmOf(instance))
		if !matchesGlob(server.Pattern, named.String()) {
			return named, fmt.Errorf("the server calls itself %.200q, which does not match %s.pattern, %s", named, server.Key, server.Pattern)
		}
		return named, nil
	case server.Principal == "":
		return named, errors.New(server.Key + " is not set, so the server cannot be told from an impostor")
	}
	for name := range machines.Names(host) {
		if expected := want.On(name); expected.Service == service && expected.Host == instance {
			return expected.In(id.config.RealmOf(instance)), nil
		}
	}
	return named, fmt.Errorf("the server calls itself %.200q, but %s is %s, with %s for _HOST", named, server.Key, server.Principal, host)
}

// matchesGlob is path.Match with Hadoop's {a,b} and [!a], and no meaning for a slash.
func matchesGlob(pattern, name string) bool {
	if before, rest, opens := strings.Cut(pattern, "{"); opens {
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			if matchesGlob(before+choice+after, name) {
				return true
			}
		}
		return false
	}
	flat := strings.NewReplacer("/", "\x00", "[!", "[^")
	matches, _ := path.Match(flat.Replace(pattern), flat.Replace(name)) // A bad pattern matches nothing.
	return matches
}
