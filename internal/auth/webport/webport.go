// Package webport secures the daemons' web ports, and the calls that are made to
// them: HTTPS from Hadoop's key stores, and a [Gate] that says who is calling.
package webport

import (
	"strings"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Daemon says whose web port is meant, and so which keys apply.
type Daemon int

// The daemons that have a web port.
const (
	ResourceManager Daemon = iota
	Node
)

const (
	secureScheme = "https://"
)

// HTTPS reports whether the site's web ports speak it.
func HTTPS(conf *siteconf.Conf) bool {
	return strings.EqualFold(conf.Get(keys.HTTPPolicy), "HTTPS_ONLY")
}

// Scheme begins the URL of every web port of the site.
func Scheme(conf *siteconf.Conf) string {
	if HTTPS(conf) {
		return secureScheme
	}
	return "http://"
}

// SPNEGO reports whether the site's web callers must show a Kerberos ticket.
func SPNEGO(conf *siteconf.Conf) bool {
	return strings.EqualFold(conf.Get(keys.WebAuthentication), "kerberos")
}

// AddressKey names the setting that holds the address of the daemon's web port.
func (d Daemon) AddressKey(conf *siteconf.Conf) keys.Address {
	plain, secure := keys.RMWebAddress, keys.RMHTTPSAddress
	if d == Node {
		plain, secure = keys.NodeWebAddress, keys.NodeHTTPSAddress
	}
	if HTTPS(conf) {
		return secure
	}
	return plain
}

// KeyFiles returns the files that hold the keys of the daemon's web port, by the
// settings that name them.
func (d Daemon) KeyFiles(conf *siteconf.Conf) map[keys.Text]string {
	files := map[keys.Text]string{}
	if _, key := d.spnegoKeys(conf); SPNEGO(conf) {
		files[key] = conf.Get(key)
	}
	// ServerTLS reports a file that cannot be read.
	if ssl, err := conf.LoadFile(serverFile); err == nil && HTTPS(conf) {
		files[keys.KeyStore] = ssl.Get(keys.KeyStore)
	}
	return files
}

// Warnings lists what a Kerberos cluster's web ports leave unprotected.
func Warnings(conf *siteconf.Conf) []string {
	switch {
	case security.Enabled(conf) && !SPNEGO(conf):
		return []string{conf.Errorf(keys.WebAuthentication, "it is not kerberos, so every web caller is %s, who may change nothing, and may read what the ACLs allow that user",
			conf.Get(keys.StaticWebUser)).Error()}
	case SPNEGO(conf) && !HTTPS(conf):
		return []string{conf.Errorf(keys.HTTPPolicy, "it is not HTTPS_ONLY, so whoever can watch the network can copy a web user's cookie, and act as that user").Error()}
	}
	return nil
}
