package runjob

import (
	"context"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// reviewInterval is how often a job whose copies wait looks whether the hosts
// that are not on its blacklist are still there.
const reviewInterval = 10 * time.Second

// blacklist holds the hosts that could not start a copy. It is in force only
// while another host could take one, or the job would wait for ever.
type blacklist struct {
	hosts   map[string]bool
	inForce bool
	// labels are those of the hosts, and so of the nodes that the job may use.
	labels    []string
	reviewDue time.Time
}

func (b *blacklist) refuses(host string) bool { return b.inForce && b.hosts[host] }

// avoid puts a host on the blacklist, and reports whether another is left.
func (m *am) avoid(ctx context.Context, host string) bool {
	if !m.blacklist.hosts[host] {
		m.blacklist.hosts[host] = true
		m.reviewBlacklist(ctx)
		m.sendBlacklist()
	}
	return m.blacklist.inForce
}

// keepBlacklistUsable is called after each allocate.
func (m *am) keepBlacklistUsable(ctx context.Context) {
	b := &m.blacklist
	if len(b.hosts) == 0 || len(m.waiting) == 0 || time.Now().Before(b.reviewDue) {
		return
	}
	was := b.inForce
	if m.reviewBlacklist(ctx); b.inForce != was {
		m.sendBlacklist()
	}
}

func (m *am) reviewBlacklist(ctx context.Context) {
	b := &m.blacklist
	b.reviewDue = time.Now().Add(reviewInterval)
	// Without a list there is no host to count on, until the next review.
	nodes, _ := m.cluster.Nodes(ctx)
	listed := func(n rmclient.Node) bool {
		host, _, _ := net.SplitHostPort(n.ID)
		return b.hosts[host]
	}
	if i := slices.IndexFunc(nodes, listed); i >= 0 {
		b.labels = nodes[i].Labels
	}
	b.inForce = slices.ContainsFunc(nodes, func(n rmclient.Node) bool {
		return !listed(n) && n.State == "RUNNING" && slices.Equal(n.Labels, b.labels) &&
			n.Capacity[restapi.Memory] >= m.job.MemoryMB && n.Capacity[restapi.VCores] >= int64(m.job.VCores)
	})
}

// sendBlacklist puts all of it in the next allocate call.
func (m *am) sendBlacklist() {
	hosts := slices.Sorted(maps.Keys(m.blacklist.hosts))
	if m.blacklist.inForce {
		m.next.BlacklistRequest = &yarnpb.ResourceBlacklistRequest{BlacklistAdditions: hosts}
	} else {
		m.next.BlacklistRequest = &yarnpb.ResourceBlacklistRequest{BlacklistRemovals: hosts}
	}
}
