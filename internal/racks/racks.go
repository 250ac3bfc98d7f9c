// Package racks finds the rack of a host, from the site's topology script or
// table.
package racks

import (
	"context"
	"net"
	"path"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/memo"
	"github.com/fairisle/fairisle/internal/siteconf"
)

// Default is the rack of a host about which nothing is known.
const Default = "/default-rack"

const (
	classKey   = "net.topology.node.switch.mapping.impl"
	scriptKey  = "net.topology.script.file.name"
	tableKey   = "net.topology.table.file.name"
	timeoutKey = "fairisle.topology.timeout"

	// A host keeps its rack, as on Hadoop. A failure is kept just long enough
	// that a broken script is not run for every ask.
	answerLife  = 100 * 365 * 24 * time.Hour
	failureLife = 10 * time.Second
)

// source returns a host's rack, or "" if it has none.
type source func(ctx context.Context, host string) (string, error)

// Resolver maps hosts to racks. It is safe for concurrent use.
type Resolver struct {
	// cache is nil at a site without a topology.
	cache *memo.Cache[string]
}

// New returns the site's Resolver. It logs to log what it cannot use.
func New(conf *siteconf.Conf, log hclog.Logger) (*Resolver, error) {
	r := conf.Reader()
	timeout := r.Duration(timeoutKey, time.Millisecond)
	if timeout <= 0 {
		r.Failf(timeoutKey, "it must be above zero")
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	find := chooseSource(conf, log)
	if find == nil {
		return &Resolver{}, nil
	}
	return &Resolver{cache: memo.New(time.Now, func(host string) (string, time.Duration) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		rack, err := find(ctx, host)
		if err != nil {
			log.Warn("cannot find a host's rack", "host", host, "using", Default, "error", err)
			return Default, failureLife
		}
		if rack == "" {
			return Default, answerLife
		}
		return path.Join("/", rack), answerLife
	})}, nil
}

func chooseSource(conf *siteconf.Conf, log hclog.Logger) source {
	class := conf.Get(classKey)
	isTable := strings.HasSuffix(class, ".TableMapping")
	if class != "" && !isTable && !strings.Contains(class, ".ScriptBasedMapping") {
		log.Warn(conf.Errorf(classKey, "%s is not supported; racks come from %s or %s", class, scriptKey, tableKey).Error())
	}
	if name := conf.Get(scriptKey); name != "" && !isTable {
		return script(name).rackOf
	}
	if !isTable && conf.Get(tableKey) == "" {
		return nil
	}
	t, err := readTable(conf.Get(tableKey), log)
	if err != nil {
		log.Warn(conf.Errorf(tableKey, "%w; every node is in %s", err, Default).Error())
		return nil
	}
	return t.rackOf
}

// Resolve returns the host's rack, or Default. The first call for a host may
// take until the time limit.
func (r *Resolver) Resolve(host string) string {
	if r.cache == nil {
		return Default
	}
	return r.cache.Get(host)
}

// address returns the host's IP address, by which Hadoop asks scripts and
// tables, or the name if it does not resolve. Like Java it prefers IPv4.
func address(ctx context.Context, host string) string {
	addresses, err := net.DefaultResolver.LookupIP(ctx, "ip", host)
	if err != nil || len(addresses) == 0 {
		return host
	}
	for _, ip := range addresses {
		if ip.To4() != nil {
			return ip.String()
		}
	}
	return addresses[0].String()
}
