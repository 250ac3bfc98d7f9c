package principal

import (
	"fmt"
	"regexp"
	"strings"
)

// HostPattern stands for a daemon's host in a configured principal.
const HostPattern = "_HOST"

var nameParts = regexp.MustCompile(`^([^/@]+)(?:/([^/@]+))?(?:@([^/@]+))?$`)

// Name is a principal as Hadoop sees it: service/host@realm, of which the host
// and the realm may be empty. A person's name is in Service.
type Name struct{ Service, Host, Realm string }

// Parse splits a principal.
func Parse(name string) (Name, error) {
	if parts := nameParts.FindStringSubmatch(name); parts != nil {
		return Name{parts[1], parts[2], parts[3]}, nil
	}
	if strings.Contains(name, "@") {
		return Name{}, fmt.Errorf("%.200q is not a Kerberos name such as user@REALM or service/host@REALM", name)
	}
	return Name{Service: name}, nil
}

// On returns the name with host in the place of _HOST.
func (n Name) On(host string) Name {
	if n.Host == HostPattern {
		n.Host = strings.ToLower(strings.TrimSuffix(host, "."))
	}
	return n
}

// In returns the name with the realm, unless it has one.
func (n Name) In(realm string) Name {
	if n.Realm == "" {
		n.Realm = realm
	}
	return n
}

// Components returns the parts before the realm.
func (n Name) Components() []string {
	if n.Host == "" {
		return []string{n.Service}
	}
	return []string{n.Service, n.Host}
}

func (n Name) String() string {
	name := strings.Join(n.Components(), "/")
	if n.Realm != "" {
		name += "@" + n.Realm
	}
	return name
}
