package settings

import (
	"cmp"
	"net"
)

// Endpoint is one of the ResourceManager's ports.
type Endpoint struct {
	// Key is the property that sets it.
	Key string
	// Listen is where to bind. Host is the name by which others reach it.
	Listen, Host string
}

// endpoint reads an address, under this ResourceManager's id where the site is
// set up for a pair.
func (r reader) endpoint(name string) Endpoint {
	key, id := rm+name, r.ownID()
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
	bindHost := cmp.Or(r.Get(rm+"bind-host."+id), r.Get(rm+"bind-host"), host)
	return Endpoint{Key: key, Listen: net.JoinHostPort(bindHost, port), Host: host}
}

// ownID is empty unless high availability is configured.
func (r reader) ownID() string {
	if !r.Bool(rm + "ha.enabled") {
		return ""
	}
	id := r.Get(rm + "ha.id")
	if id == "" {
		r.Failf(rm+"ha.id", "must say which of %sha.rm-ids this ResourceManager is", rm)
	}
	return id
}
