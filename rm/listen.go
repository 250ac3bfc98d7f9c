package rm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/loopback"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
)

// Addresses are a ResourceManager's five ports, each as the host:port to which
// it is bound.
type Addresses struct {
	// Client serves job clients, Scheduler ApplicationMasters, Tracker nodes,
	// Admin yarn rmadmin, and Web HTTP.
	Client, Scheduler, Tracker, Admin, Web string
}

// listen binds all the ports or none.
func listen(ctx context.Context, endpoints ...settings.Endpoint) ([]net.Listener, error) {
	var listeners []net.Listener
	for _, endpoint := range endpoints {
		listener, err := loopback.Listen(ctx, endpoint.Listen, endpoint.Confined)
		if err != nil {
			closeAll(listeners)
			return nil, fmt.Errorf("%s: %w", endpoint.Key, err)
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		listener.Close()
	}
}

// webURL is the address of the web port that users are given.
func webURL(scheme string, endpoint settings.Endpoint, listener net.Listener) string {
	host := endpoint.Host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		if name, err := os.Hostname(); err == nil {
			host = name
		}
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return scheme + net.JoinHostPort(host, port)
}

// proxyURL is the base of tracking links: a separate proxy's, or our own.
func proxyURL(scheme, proxy, webURL string) string {
	if proxy == "" {
		return webURL
	}
	return scheme + strings.TrimSuffix(strings.TrimPrefix(proxy, scheme), "/")
}

// serve serves a port in the background, until its server is closed.
func serve(tasks *sync.WaitGroup, log hclog.Logger, listener net.Listener, server func(net.Listener) error) {
	tasks.Go(func() {
		if err := server(listener); err != nil && !errors.Is(err, http.ErrServerClosed) {
			log.Error("a port is no longer served", "address", listener.Addr(), "cause", err)
		}
	})
}
