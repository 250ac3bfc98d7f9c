package loopback

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/fairisle/fairisle/internal/auth/machines"
)

// Listen binds an address. If the port is confined, it takes only the address's
// port, and serves this machine alone.
//
// Java takes 0.0.0.0, which Hadoop's defaults have clients and nodes call, for the
// machine's name. So a confined port also answers at that name's addresses, where
// it hangs up on every other machine.
func Listen(ctx context.Context, address string, confined bool) (net.Listener, error) {
	if !confined {
		return new(net.ListenConfig).Listen(ctx, "tcp", address)
	}
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	return listenConfined(ctx, port, namedAddresses(ctx))
}

// namedAddresses is empty on a machine whose name does not resolve.
func namedAddresses(ctx context.Context) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	name, _ := os.Hostname()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip4", name)
	return addresses
}

func listenConfined(ctx context.Context, port string, named []netip.Addr) (net.Listener, error) {
	first, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(Host, port))
	if err != nil {
		return nil, err
	}
	_, port, _ = net.SplitHostPort(first.Addr().String())
	l := &listener{sockets: []net.Listener{first}, arrivals: make(chan arrival)}
	l.closed, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	bound := map[string]bool{Host: true}
	for _, address := range named {
		host := address.Unmap().String()
		if bound[host] {
			continue
		}
		bound[host] = true
		switch socket, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port)); {
		case err == nil:
			l.sockets = append(l.sockets, socket)
		case !errors.Is(err, syscall.EADDRNOTAVAIL): // The name may lead elsewhere, as behind NAT.
			return nil, errors.Join(err, l.Close())
		}
	}
	for _, socket := range l.sockets {
		l.accepting.Go(func() { l.gather(socket) })
	}
	return l, nil
}

// listener accepts this machine's connections to any of its sockets.
type listener struct {
	sockets   []net.Listener
	arrivals  chan arrival
	closed    context.Context
	stop      context.CancelFunc
	accepting sync.WaitGroup
}

type arrival struct {
	conn net.Conn
	err  error
}

func (l *listener) gather(socket net.Listener) {
	for {
		conn, err := socket.Accept()
		if err == nil && !isLocal(machines.Address(conn.RemoteAddr()), machines.Address(conn.LocalAddr())) {
			_ = conn.Close()
			continue
		}
		select {
		case l.arrivals <- arrival{conn, err}:
		case <-l.closed.Done():
			if err == nil {
				_ = conn.Close()
			}
			return
		}
	}
}

// isLocal relies on the kernel, which calls one of its own addresses from that
// same address, and lets no other machine do so.
func isLocal(from, to netip.Addr) bool { return from.IsLoopback() || from == to }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case a := <-l.arrivals:
		return a.conn, a.err
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() (err error) {
	l.stop()
	for _, socket := range l.sockets {
		err = errors.Join(err, socket.Close())
	}
	l.accepting.Wait()
	return err
}

func (l *listener) Addr() net.Addr { return l.sockets[0].Addr() }
