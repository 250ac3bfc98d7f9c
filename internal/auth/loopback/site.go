// Package loopback keeps a cluster without security to its own machine, until the
// site names a host. Hadoop's default is every interface, where anyone could run
// code and read logs.
package loopback

import (
	"net"
	"strings"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Host is where a confined port listens.
const Host = "127.0.0.1"

const rm = "yarn.resourcemanager."

// Confines reports whether a port that would listen on every interface is kept to
// this machine. daemon begins the daemon's keys, and addressKey sets the port.
func Confines(conf *siteconf.Conf, daemon, addressKey string) bool {
	if !isWildcard(conf, addressKey) || conf.IsSet(daemon+"bind-host") {
		return false
	}
	// A site that has itself written 0.0.0.0 means it.
	if (conf.IsSet(addressKey) || conf.IsSet(daemon+"hostname")) && isWildcard(withHost(conf, daemon), addressKey) {
		return false
	}
	return onOneMachine(conf)
}

// onOneMachine reports whether security is off, and no setting opens the
// ResourceManager to other machines or sends nodes to one.
func onOneMachine(conf *siteconf.Conf) bool {
	if security.Enabled(conf) || conf.Bool(rm+"ha.enabled") {
		return false
	}
	if host := strings.Trim(conf.Get(rm+"bind-host"), "[]"); host != "" && !security.OnLoopback(net.JoinHostPort(host, "0")) {
		return false
	}
	r := withHost(conf, rm).Reader()
	for _, port := range []string{"", "scheduler.", "resource-tracker.", "admin.", "webapp.", "webapp.https."} {
		if !security.OnLoopback(r.Address(rm + port + "address")) {
			return false
		}
	}
	return true
}

// withHost gives the daemon's host name the default Host.
func withHost(conf *siteconf.Conf, daemon string) *siteconf.Conf {
	if conf.IsSet(daemon + "hostname") {
		return conf
	}
	return conf.With(map[string]string{daemon + "hostname": Host})
}

func isWildcard(conf *siteconf.Conf, addressKey string) bool {
	host, _, _ := net.SplitHostPort(conf.Reader().Address(addressKey))
	return net.ParseIP(host).IsUnspecified()
}
