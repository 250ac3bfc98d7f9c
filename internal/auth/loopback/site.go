// Package loopback keeps a cluster without security to its own machine, until the
// site names a host. Hadoop's default is every interface, where anyone could run
// code and read logs.
package loopback

import (
	"net"
	"strings"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Host is where a confined port listens.
const Host = "127.0.0.1"

// Confines reports whether a port that would listen on every interface is kept to
// this machine. hostKey and bindHostKey are the daemon's, and addressKey sets the port.
func Confines(conf *siteconf.Conf, hostKey, bindHostKey keys.Text, addressKey keys.Address) bool {
	if !isWildcard(conf, addressKey) || conf.IsSet(bindHostKey) {
		return false
	}
	// A site that has itself written 0.0.0.0 means it.
	if (conf.IsSet(addressKey) || conf.IsSet(hostKey)) && isWildcard(withHost(conf, hostKey), addressKey) {
		return false
	}
	return onOneMachine(conf)
}

// onOneMachine reports whether security is off, and no setting opens the
// ResourceManager to other machines or sends nodes to one.
func onOneMachine(conf *siteconf.Conf) bool {
	if security.Enabled(conf) || conf.Bool(keys.HAEnabled) {
		return false
	}
	if host := strings.Trim(conf.Get(keys.RMBindHost), "[]"); host != "" && !security.OnLoopback(net.JoinHostPort(host, "0")) {
		return false
	}
	r := withHost(conf, keys.RMHostname).Reader()
	for _, key := range []keys.Address{keys.RMAddress, keys.RMSchedulerAddress, keys.RMTrackerAddress, keys.RMAdminAddress, keys.RMWebAddress, keys.RMHTTPSAddress} {
		if !security.OnLoopback(r.Address(key)) {
			return false
		}
	}
	return true
}

// withHost gives the daemon's host name the default Host.
func withHost(conf *siteconf.Conf, hostKey keys.Text) *siteconf.Conf {
	if conf.IsSet(hostKey) {
		return conf
	}
	return conf.With(map[string]string{hostKey.Name(): Host})
}

func isWildcard(conf *siteconf.Conf, addressKey keys.Address) bool {
	host, _, _ := net.SplitHostPort(conf.Reader().Address(addressKey))
	return net.ParseIP(host).IsUnspecified()
}
