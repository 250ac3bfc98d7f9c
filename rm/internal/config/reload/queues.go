package reload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

// installer puts queues in force, or refuses them.
type installer func(policy.Config) error

// loadInitialQueues is for a cluster that has yet to be made, so no rule about changes applies.
func (s *Site) loadInitialQueues(conf *siteconf.Conf) error {
	if s.queuesStored {
		return nil
	}
	accept := func(policy.Config) error { return nil }
	if s.policy == schedconf.Capacity {
		return s.loadCapacity(conf, nil, accept)
	}
	err := s.loadAllocations(accept)
	if err == nil && s.allocations.source.URI == "" {
		s.warnOfNoFile()
	}
	return err
}

func (s *Site) queuesInForce() policy.Config {
	if s.queuesStored {
		return nil
	}
	if s.policy == schedconf.Capacity {
		return s.capacity.config
	}
	return s.allocations.config
}

// RefreshQueues reads the policy's file and the largest container size. Its
// error names the line and the cause.
func (s *Site) RefreshQueues(c *cluster.Cluster) error {
	if s.queuesStored {
		return fmt.Errorf("the queues are kept in the store, because %s is %s; change them with yarn schedulerconf", keys.QueueStoreClass, s.conf.Get(keys.QueueStoreClass))
	}
	return s.refresh(func(conf *siteconf.Conf) error { return s.refreshQueues(conf, c) })
}

func (s *Site) refreshQueues(conf *siteconf.Conf, c *cluster.Cluster) error {
	if err := s.checkSamePolicy(conf); err != nil {
		return err
	}
	maxAllocation, err := s.readMaxAllocation(conf)
	if err != nil {
		return err
	}
	install := func(queues policy.Config) error { return c.Admin().Reconfigure(queues, maxAllocation) }
	if s.policy == schedconf.Capacity {
		err = s.loadCapacity(conf, s.capacity.config, install)
	} else {
		err = s.loadAllocations(install)
	}
	if err == nil {
		s.maxAllocation = maxAllocation
	}
	return err
}

func (s *Site) checkSamePolicy(conf *siteconf.Conf) error {
	choice, err := schedconf.Choose(conf)
	if err == nil && choice.Policy != s.policy {
		return fmt.Errorf("the queue policy in force is %s's, and only a restart can change it; the files now choose %s, because %s", s.policy, choice.Policy, choice.Why())
	}
	return err
}

// readMaxAllocation holds it to the types and the minimum that the daemon started with.
func (s *Site) readMaxAllocation(conf *siteconf.Conf) (resource.Vector, error) {
	sizes, err := restypes.Load(conf)
	if err != nil {
		return sizes.Maximum, err
	}
	if !slices.Equal(sizes.Types, s.types) {
		return sizes.Maximum, errors.New("the resource types have changed, which needs a restart")
	}
	for i, t := range s.types {
		if sizes.Maximum[i] < s.minAllocation[i] {
			return sizes.Maximum, fmt.Errorf("the maximum allocation of %s is below the minimum in force, %d, which only a restart can lower", t.Name, s.minAllocation[i])
		}
	}
	return sizes.Maximum, nil
}

// Watch polls the policy's file until ctx ends. The interval is that of the allocation
// file, and zero is never.
func (s *Site) Watch(ctx context.Context, c *cluster.Cluster, interval time.Duration) {
	for !s.queuesStored {
		if s.policy == schedconf.Capacity {
			interval = s.capacityPollInterval()
		} else if interval == 0 {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			s.Poll(c)
		}
	}
}

// Poll applies the policy's file if it is watched and has changed.
func (s *Site) Poll(c *cluster.Cluster) {
	if s.policy == schedconf.Capacity {
		s.pollCapacity(c)
	} else {
		s.pollAllocations(c)
	}
}

// QueuesStale reports whether the last poll left an earlier file in force, because
// the present one is bad or gone.
func (s *Site) QueuesStale() bool { return s.stale.Load() }
