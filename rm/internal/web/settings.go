package web

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"time"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/inflight"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/hadoop"
)

type settings struct {
	rest   hadoop.Settings
	sites  caller.Sites
	budget *inflight.Budget
	// scheme and trust are for reaching AMs and the other ResourceManager.
	scheme                 string
	trust                  *tls.Config
	hostname, proxyHost    string
	proxyTimeout, passLife time.Duration
	sandbox                bool
}

func readSettings(conf *siteconf.Conf) (settings, error) {
	r := conf.Reader()
	s := settings{rest: hadoop.Settings{
		Submissions:  r.Bool("yarn.webapp.enable-rest-app-submissions"),
		OnlyViewable: r.Bool("yarn.webapp.filter-entity-list-by-user"),
		LoginUser:    siteconf.UserName(),
		FoldTags:     r.Bool("yarn.resourcemanager.application-tag-based-placement.force-lowercase"),
	}}
	s.budget = inflight.New(int(r.Int64(inflight.Key)))
	trust, err := webport.ClientTLS(conf)
	s.scheme, s.trust = webport.Scheme(conf), trust

	s.hostname, _ = os.Hostname()
	webHost := hostOf(r.Get(webport.ResourceManager.AddressKey(conf)))
	s.proxyHost = cmp.Or(hostOf(r.Get("yarn.web-proxy.address")), webHost)
	if r.Bool("yarn.resourcemanager.proxy.timeout.enabled") {
		s.proxyTimeout = r.Duration("yarn.resourcemanager.proxy.connection.timeout", time.Millisecond)
	}
	s.sandbox, s.passLife = r.Bool("fairisle.proxy.sandbox"), r.PositiveDuration("hadoop.http.authentication.token.validity", time.Second)

	s.sites.OwnNames = []string{s.hostname, webHost, s.proxyHost, r.Get("yarn.resourcemanager.hostname")}
	if r.Bool("yarn.resourcemanager.webapp.cross-origin.enabled") || r.Bool("hadoop.http.cross-origin.enabled") {
		const key = "hadoop.http.cross-origin.allowed-origins"
		for _, entry := range r.List(key) {
			pattern, err := caller.OriginPattern(entry)
			if err != nil {
				r.Failf(key, "%v", err)
			}
			s.sites.Readers = append(s.sites.Readers, pattern)
		}
	}
	return s, errors.Join(err, r.Err())
}

// hostOf takes an address with or without a port.
func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}
