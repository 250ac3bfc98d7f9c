package cluster

import "strings"

// Absolute gives an address the scheme of the site's web ports, unless it has one
// or is empty.
func (c *Cluster) Absolute(address string) string {
	if address == "" || strings.Contains(address, "://") {
		return address
	}
	scheme, _, _ := strings.Cut(c.opts.WebURL, "//")
	return scheme + "//" + strings.TrimPrefix(address, "//")
}
