package settings

import (
	"cmp"
	"net"
	"slices"

	"github.com/fairisle/fairisle/internal/auth/loopback"
)

// Endpoint is one of the ResourceManager's ports.
type Endpoint struct {
	// Key is the property that sets it.
	Key string
	// Listen is where to bind. Host is the name by which others reach it.
	Listen, Host string
	// Confined keeps the port to this machine.
	Confined bool
}

// endpoint reads an address, under this ResourceManager's id where the site is
// set up for a pair.
func (r reader) endpoint(name, id string) Endpoint {
	key := rm + name
	host, port, _ := net.SplitHostPort(r.Address(key))
	if own := r.Get(key + "." + id); id != "" && own != "" {
		key += "." + id
		if ownHost, ownPort, err := net.SplitHostPort(own); err == nil {
			host, port = ownHost, ownPort
		} else {
			host = own
		}
	} else if id != "" {
		host = cmp.Or(r.Get(rm+"hostname."+id), host)
	}
	if loopback.Confines(r.Conf, rm, rm+name) {
		return Endpoint{Key: key, Listen: net.JoinHostPort(loopback.Host, port), Host: host, Confined: true}
	}
	bindHost := cmp.Or(r.Get(rm+"bind-host."+id), r.Get(rm+"bind-host"), host)
	return Endpoint{Key: key, Listen: net.JoinHostPort(bindHost, port), Host: host}
}

// ownID is empty unless high availability is configured.
func (r reader) ownID() string {
	if !r.Bool(rm + "ha.enabled") {
		return ""
	}
	if id := r.Get(rm + "ha.id"); id != "" {
		return id
	}
	local := slices.DeleteFunc(r.List(rm+"ha.rm-ids"), func(id string) bool {
		return !isLocal(r.endpoint("address", id).Host)
	})
	if len(local) != 1 {
		r.Failf(rm+"ha.id", "must say which of %sha.rm-ids this ResourceManager is: %d of them have this machine's address", rm, len(local))
		return ""
	}
	return local[0]
}

// isLocal reports whether the host is this machine: only then can it be bound.
func isLocal(host string) bool {
	socket, err := net.ListenPacket("udp", net.JoinHostPort(host, "0"))
	if err == nil {
		socket.Close()
	}
	return err == nil
}
