package rm

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/fairisle/fairisle/rm/internal/settings"
)

// Addresses are a ResourceManager's five ports, each as the host:port to which
// it is bound.
type Addresses struct {
	// Client serves job clients, Scheduler application masters, Tracker nodes,
	// Admin yarn rmadmin, and Web HTTP.
	Client, Scheduler, Tracker, Admin, Web string
}

type listeners struct {
	client, scheduler, tracker, admin, web net.Listener
}

// listen binds all five ports or none.
func listen(ctx context.Context, s *settings.Settings) (*listeners, error) {
	l := &listeners{}
	for _, port := range []struct {
		listener *net.Listener
		settings.Endpoint
	}{{&l.client, s.Client}, {&l.scheduler, s.Scheduler}, {&l.tracker, s.Tracker}, {&l.admin, s.Admin}, {&l.web, s.Web}} {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", port.Listen)
		if err != nil {
			l.close()
			return nil, fmt.Errorf("%s: %w", port.Key, err)
		}
		*port.listener = listener
	}
	return l, nil
}

func (l *listeners) close() {
	for _, listener := range []net.Listener{l.client, l.scheduler, l.tracker, l.admin, l.web} {
		if listener != nil {
			listener.Close()
		}
	}
}

func (l *listeners) addresses() Addresses {
	return Addresses{
		Client: l.client.Addr().String(), Scheduler: l.scheduler.Addr().String(), Tracker: l.tracker.Addr().String(),
		Admin: l.admin.Addr().String(), Web: l.web.Addr().String(),
	}
}

// webURL is the address of the web port that users are given.
func webURL(endpoint settings.Endpoint, listener net.Listener) string {
	host := endpoint.Host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		if name, err := os.Hostname(); err == nil {
			host = name
		}
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return "http://" + net.JoinHostPort(host, port)
}

// proxyURL is the base of tracking links: a separate proxy's, or our own.
func proxyURL(proxy, webURL string) string {
	if proxy == "" {
		return webURL
	}
	return "http://" + strings.TrimSuffix(strings.TrimPrefix(proxy, "http://"), "/")
}
