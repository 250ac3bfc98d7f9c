// Package racks finds the rack of a host, from the site's topology script or
// table.
package racks

import (
	"cmp"
	"context"
	"net"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/memo"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Default is the rack of a host about which nothing is known.
const Default = "/default-rack"

const (

	// A host keeps its rack, as on Hadoop. A failure is kept just long enough
	// that a broken script is not run for every node of a host.
	answerLife  = 100 * 365 * 24 * time.Hour
	failureLife = 10 * time.Second

	// maxLookUps bounds the scripts that run at once. After a restart every node
	// registers within a second.
	maxLookUps = 16
	// tries is how often a look-up is made before its caller gets Default.
	tries = 3
)

// source returns a host's rack, or "" if it has none.
type source func(ctx context.Context, host string) (string, error)

// Resolver maps hosts to racks. It is safe for concurrent use.
type Resolver struct {
	// cache is nil at a site without a topology.
	cache   *memo.Cache[string]
	find    source
	timeout time.Duration
	running chan struct{}
	failed  atomic.Bool
	log     hclog.Logger
}

// New returns the site's Resolver. It logs to log what it cannot use.
func New(conf *siteconf.Conf, log hclog.Logger) (*Resolver, error) {
	reader := conf.Reader()
	r := &Resolver{timeout: reader.PositiveDuration(keys.TopologyTimeout), running: make(chan struct{}, maxLookUps), log: log}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	if r.find = chooseSource(conf, log); r.find != nil {
		r.cache = memo.New(time.Now, r.lookUp)
	}
	return r, nil
}

func (r *Resolver) lookUp(host string) (rack string, life time.Duration) {
	// The time limit begins with the host's turn, so that a queue fails no look-up.
	r.running <- struct{}{}
	defer func() { <-r.running }()
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	rack, err := r.find(ctx, host)
	for try := 1; try < tries && err != nil && ctx.Err() == nil; try++ {
		rack, err = r.find(ctx, host)
	}
	if err != nil {
		r.failed.Store(true)
		r.log.Warn("cannot find a host's rack, and will try again", "host", host, "using", Default, "error", err)
		return Default, failureLife
	}
	return path.Join("/", cmp.Or(rack, Default)), answerLife
}

// HasFailed reports whether any host was ever given Default for want of an answer.
func (r *Resolver) HasFailed() bool { return r.failed.Load() }

func chooseSource(conf *siteconf.Conf, log hclog.Logger) source {
	class := conf.Get(keys.TopologyMapping)
	isTable := strings.HasSuffix(class, ".TableMapping")
	if class != "" && !isTable && !strings.Contains(class, ".ScriptBasedMapping") {
		log.Warn(conf.Errorf(keys.TopologyMapping, "%s is not supported; racks come from %s or %s", class, keys.TopologyScript, keys.TopologyTable).Error())
	}
	if name := conf.Get(keys.TopologyScript); name != "" && !isTable {
		return script(name).rackOf
	}
	if !isTable && conf.Get(keys.TopologyTable) == "" {
		return nil
	}
	t, err := readTable(conf.Get(keys.TopologyTable), log)
	if err != nil {
		log.Warn(conf.Errorf(keys.TopologyTable, "%w; every node is in %s", err, Default).Error())
		return nil
	}
	return t.rackOf
}

// Resolve returns the host's rack, or Default. The first call for a host waits
// its turn, and may then take until the time limit.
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
