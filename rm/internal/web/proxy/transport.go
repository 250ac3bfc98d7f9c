package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const maxRedirects = 10

// follower follows the redirects that stay on an AM's own server, as Hadoop's
// proxy does: the browser could not. Any other is handed back unfollowed.
type follower struct{ next http.RoundTripper }

func newTransport(host string, trust *tls.Config, timeout time.Duration) http.RoundTripper {
	// No Proxy from the environment: the AM must see this host's address.
	return follower{&http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			dialer := net.Dialer{Timeout: timeout, LocalAddr: sourceAddress(ctx, host), Control: refuseLinkLocal}
			return dialer.DialContext(ctx, network, address)
		},
		TLSClientConfig:        trust,
		ResponseHeaderTimeout:  timeout,
		TLSHandshakeTimeout:    timeout,
		IdleConnTimeout:        30 * time.Second,
		MaxIdleConns:           100,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}}
}

// refuseLinkLocal keeps a tracking address from leading to the service at which a
// cloud hands this machine its credentials. No AM has such an address.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || to.Addr().Unmap().IsLinkLocalUnicast() {
		return errors.New("the proxy does not connect to link-local addresses")
	}
	return nil
}

// sourceAddress picks, on a machine with several addresses, the one that
// AmIpFilter admits. It is nil where host is not an address of this machine, as
// behind a load balancer.
func sourceAddress(ctx context.Context, host string) net.Addr {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip4", host)
	for _, address := range addresses {
		source := netip.AddrPortFrom(address.Unmap(), 0)
		if source.Addr().IsUnspecified() {
			break
		}
		if probe, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(source)); err == nil {
			_ = probe.Close()
			return net.TCPAddrFromAddrPort(source)
		}
	}
	return nil
}

func (f follower) RoundTrip(r *http.Request) (*http.Response, error) {
	for range maxRedirects {
		reply, err := f.next.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		to := redirectOf(reply)
		if to == nil || r.Method == http.MethodPut || !sameServer(to, r.URL) || strings.HasPrefix(to.Path, Prefix) {
			return reply, nil
		}
		_ = reply.Body.Close()
		r = r.Clone(r.Context())
		r.URL, r.Body, r.ContentLength = to, nil, 0
	}
	return nil, errors.New("its redirects do not end")
}

// redirectOf returns where a reply redirects to, or nil.
func redirectOf(reply *http.Response) *url.URL {
	to, err := reply.Location()
	if err != nil || reply.StatusCode/100 != 3 {
		return nil
	}
	return to
}

func sameServer(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// relocate mends a redirect that the browser is left to follow.
func relocate(reply *http.Response) error {
	to := redirectOf(reply)
	switch {
	case to == nil:
	case strings.HasPrefix(to.Path, redirectPrefix):
		return errors.New("its AmIpFilter does not know this host as the proxy; " +
			"yarn.resourcemanager.webapp.address (or .https.address), or yarn.web-proxy.address if set, must resolve on its node to the address that this host connects from")
	case sameServer(to, reply.Request.URL) && strings.HasPrefix(to.Path, Prefix):
		// The AM wrote the proxy's path after its own address.
		reply.Header.Set("Location", to.RequestURI())
	default:
		reply.Header.Set("Location", to.String())
	}
	return nil
}
