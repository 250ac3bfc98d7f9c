package security

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/inflight"
	"github.com/fairisle/fairisle/proto/rpc"
)

const (
	authenticationKey = "hadoop.security.authentication"
	authorizationKey  = "hadoop.security.authorization"
	protectionKey     = "hadoop.rpc.protection"
	rulesKey          = "hadoop.security.auth_to_local"
	mechanismKey      = rulesKey + ".mechanism"
)

// Enabled reports whether the site uses Kerberos.
func Enabled(conf *siteconf.Conf) bool {
	return strings.EqualFold(conf.Get(authenticationKey), "kerberos")
}

// settings are what every process of a site has in common.
type settings struct {
	conf *siteconf.Conf
	// config is nil with security off, and rules too unless the site has some.
	config     *kerberos.Config
	rules      *principal.Rules
	protection []rpc.Protection

	maxFrame, maxConnections, maxHandshakes int
	bytesInFlight                           int
	handshakeTimeout                        time.Duration
}

func readSettings(conf *siteconf.Conf) (s settings, err error) {
	r := conf.Reader()
	s = settings{
		conf:             conf,
		protection:       readProtection(r),
		maxFrame:         r.Int("ipc.maximum.data.length"),
		maxConnections:   max(r.Int("ipc.server.max.connections"), 0),
		bytesInFlight:    int(r.Int64(inflight.Key)),
		maxHandshakes:    r.Int("fairisle.rpc.max-handshakes"),
		handshakeTimeout: r.Duration("fairisle.rpc.handshake-timeout", time.Millisecond),
	}
	for key, value := range map[string]int64{
		"ipc.maximum.data.length": int64(s.maxFrame), "fairisle.rpc.max-handshakes": int64(s.maxHandshakes), "fairisle.rpc.handshake-timeout": int64(s.handshakeTimeout),
	} {
		if value <= 0 {
			r.Failf(key, "must be more than 0")
		}
	}
	if s.bytesInFlight < 1<<20 {
		r.Failf(inflight.Key, "must be at least %d", 1<<20)
	}
	if value := conf.Get(authenticationKey); value != "" && !Enabled(conf) && !strings.EqualFold(value, "simple") {
		r.Failf(authenticationKey, "%q is not simple or kerberos", value)
	}
	if Enabled(conf) {
		s.config, err = kerberos.LoadConfig()
	}
	if Enabled(conf) || conf.Get(rulesKey) != "" {
		s.rules = readRules(r, s.config)
	}
	return s, errors.Join(err, r.Err(), checkSwitch(conf, authorizationKey))
}

// Protection returns the levels that hadoop.rpc.protection allows.
func Protection(conf *siteconf.Conf) ([]rpc.Protection, error) {
	r := conf.Reader()
	levels := readProtection(r)
	return levels, r.Err()
}

func readProtection(r *siteconf.Reader) (levels []rpc.Protection) {
	all := []rpc.Protection{rpc.Authentication, rpc.Integrity, rpc.Privacy}
	for _, name := range r.List(protectionKey) {
		if i := slices.IndexFunc(all, func(level rpc.Protection) bool { return strings.EqualFold(level.String(), name) }); i >= 0 {
			levels = append(levels, all[i])
		} else {
			r.Failf(protectionKey, "%q is not authentication, integrity or privacy", name)
		}
	}
	return levels
}

func readRules(r *siteconf.Reader, config *kerberos.Config) *principal.Rules {
	rules, err := principal.ParseRules(cmp.Or(r.Get(rulesKey), "DEFAULT"))
	if err != nil {
		r.Failf(rulesKey, "%v", err)
		return nil
	}
	if rules.MIT = strings.EqualFold(r.Get(mechanismKey), "mit"); !rules.MIT && !strings.EqualFold(cmp.Or(r.Get(mechanismKey), "hadoop"), "hadoop") {
		r.Failf(mechanismKey, "%q is not hadoop or MIT", r.Get(mechanismKey))
	}
	if config == nil {
		// With security off there need be no krb5.conf, and then DEFAULT takes nobody.
		config, _ = kerberos.LoadConfig()
	}
	if config != nil {
		rules.DefaultRealm = config.DefaultRealm
	}
	return rules
}
