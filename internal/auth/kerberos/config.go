// Package kerberos gives a process its Kerberos identity, and runs GSS-API's
// Kerberos mechanism (RFC 4121) between two of them.
//
// An [Identity] holds tickets, from a keytab or from the cache that kinit wrote.
// An [Acceptor] checks the tickets of others. Each ends up with a [Context], which
// signs and encrypts. Messages, ciphers and the calls to the KDC are gokrb5's. That
// library has no acceptor's reply and no encrypted tokens, so those are here.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

const defaultConfig = "/etc/krb5.conf"

// aesTypes are the ciphers that sessions may use, best first. The older ones
// are broken, and have token formats of their own.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
	etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// Config is what krb5.conf says. It never changes.
type Config struct {
	// DefaultRealm is empty if the files name none.
	DefaultRealm string

	files   string
	profile profile
	skew    time.Duration
}

// LoadConfig reads the files that $KRB5_CONFIG lists, or else /etc/krb5.conf.
func LoadConfig() (*Config, error) {
	c := &Config{files: cmp.Or(os.Getenv("KRB5_CONFIG"), defaultConfig), profile: profile{}, skew: 5 * time.Minute}
	found := false
	for _, path := range filepath.SplitList(c.files) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := c.profile.read(path, 0); err != nil {
			return nil, err
		}
		found = true
	}
	if !found {
		return nil, fmt.Errorf("there is no Kerberos configuration at %s; $KRB5_CONFIG can name another file", c.files)
	}
	c.DefaultRealm = c.setting("default_realm")
	if text := c.setting("clockskew"); text != "" {
		if _, err := strconv.Atoi(text); err == nil {
			text += "s"
		}
		var err error
		if c.skew, err = time.ParseDuration(strings.ReplaceAll(text, " ", "")); err != nil || c.skew <= 0 {
			return nil, fmt.Errorf("%s: clockskew %q is not a time such as 300 or 5m", c.files, c.setting("clockskew"))
		}
	}
	return c, nil
}

func (c *Config) setting(name string) string { return c.profile.first("libdefaults", name) }

// RealmOf returns the realm that [domain_realm] gives a host, or else the default one.
func (c *Config) RealmOf(host string) string {
	for rest, more := strings.ToLower(host), true; more; {
		if realm := c.profile.first("domain_realm", rest); realm != "" {
			return realm
		}
		_, rest, more = strings.Cut(rest, ".")
		if realm := c.profile.first("domain_realm", "."+rest); realm != "" {
			return realm
		}
	}
	return c.DefaultRealm
}

// library returns the settings in gokrb5's form. Each user gets its own, since
// the library shuffles the list of KDCs in place.
func (c *Config) library() *config.Config {
	lib := config.New()
	d := &lib.LibDefaults
	d.DefaultRealm, d.Clockskew = c.DefaultRealm, c.skew
	d.DefaultTktEnctypeIDs, d.DefaultTGSEnctypeIDs = aesTypes, aesTypes
	lookUp := cmp.Or(c.setting("dns_lookup_kdc"), c.setting("dns_fallback"))
	d.DNSLookupKDC = !slices.Contains([]string{"false", "no", "n", "off", "0", "nil"}, strings.ToLower(lookUp))
	// TCP first: the library cuts off a datagram at 4 KB, which Active Directory's tickets exceed.
	if d.UDPPreferenceLimit = 2; c.setting("udp_preference_limit") == "1" {
		d.UDPPreferenceLimit = 1 // TCP only.
	}
	for key, values := range c.profile {
		switch {
		case key.section == "domain_realm":
			lib.DomainRealm[strings.ToLower(key.name)] = values[0]
		case key.section == "realms" && key.name == "kdc" && !strings.Contains(key.group, " "):
			realm := config.Realm{Realm: key.group}
			for _, kdc := range values {
				realm.KDC = append(realm.KDC, kdcAddress(kdc))
			}
			lib.Realms = append(lib.Realms, realm)
		}
	}
	return lib
}

func kdcAddress(kdc string) string {
	kdc, _, _ = strings.Cut(strings.ReplaceAll(kdc, "\t", " "), " ")
	kdc = strings.TrimPrefix(strings.TrimPrefix(kdc, "tcp/"), "udp/")
	if _, _, err := net.SplitHostPort(kdc); err != nil {
		return net.JoinHostPort(strings.Trim(kdc, "[]"), "88")
	}
	return kdc
}
