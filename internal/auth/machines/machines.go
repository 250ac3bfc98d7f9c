// Package machines relates addresses to host names, for the rules that let
// callers in by where they are and for the _HOST in principals.
package machines

import (
	"iter"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
)

// List holds *, ranges such as 10.1.0.0/16, addresses and host names.
type List []string

// Includes reports whether an entry stands for the address. It may look up names.
func (l List) Includes(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return slices.ContainsFunc(l, func(entry string) bool {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			return prefix.Contains(address)
		}
		return entry == "*" || Resolves(entry, address)
	})
}

// Resolves reports whether the address is one of the host's.
func Resolves(host string, address netip.Addr) bool {
	return slices.Contains(addresses(host), address.Unmap().WithZone(""))
}

// addresses returns none for a name that does not resolve.
func addresses(host string) (all []netip.Addr) {
	found, _ := net.LookupIP(host)
	for _, ip := range found {
		address, _ := netip.AddrFromSlice(ip)
		all = append(all, address.Unmap())
	}
	return all
}

// Address returns the IP address of a TCP peer.
func Address(peer net.Addr) netip.Addr {
	tcp, _ := peer.(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap()
}

// Names yields a host as it is written, then its canonical names, in lower case.
// An empty or unspecified host is this machine. Look-ups wait until they are needed.
func Names(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		name := host
		if name == "" || net.ParseIP(name).IsUnspecified() {
			name, _ = os.Hostname() // Without one, nothing matches.
		}
		if !yield(normalize(name)) {
			return
		}
		for _, address := range addresses(name) {
			canonical, _ := net.LookupAddr(address.String())
			for _, other := range canonical {
				// Whoever holds an address can give it any name, so the name has to lead back.
				if Resolves(other, address) && !yield(normalize(other)) {
					return
				}
			}
		}
	}
}

func normalize(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }
