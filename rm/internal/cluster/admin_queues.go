package cluster

import (
	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// Reload replaces the queues.
func (svc *AdminService) Reload(queues policy.Config) {
	svc.c.lock()
	defer svc.c.unlock()
	svc.reload(queues)
}

func (svc *AdminService) reload(queues policy.Config) {
	svc.c.allocations = queues
	svc.c.publisher.noteStatus()
	svc.c.sched.Retune(schedconf.WithQueues(svc.c.opts.Scheduler, queues))
	if postponed := svc.c.sched.Reload(svc.c.placement.over(queues)); len(postponed) > 0 {
		svc.c.note(hclog.Warn, "these queues have applications, and turn from leaf to parent or back only once they are empty", "queues", postponed)
	}
	svc.c.settle()
	svc.c.sampler.restart()
}

// ReloadAndStore replaces the queues, and returns once the properties that they were read from are
// durable. Calls must take turns.
func (svc *AdminService) ReloadAndStore(queues policy.Config, properties store.SchedulerConf) error {
	record := properties.Record()
	return svc.c.durably(ofKind(store.KindSchedulerConf), func() error {
		svc.reload(queues)
		svc.c.journal.keep(record)
		return nil
	})
}

// Reconfigure replaces the queues and the largest container, both or neither.
func (svc *AdminService) Reconfigure(queues policy.Config, maxAllocation resource.Vector) error {
	svc.c.lock()
	defer svc.c.unlock()
	if err := svc.c.sched.SetMaxAllocation(maxAllocation); err != nil {
		return err
	}
	svc.reload(queues)
	return nil
}

// UpdatePolicy changes the settings that can be refreshed. The function is
// called under the lock.
func (svc *AdminService) UpdatePolicy(change func(*Policy)) {
	svc.c.lock()
	defer svc.c.unlock()
	change(&svc.c.policy)
	svc.c.publisher.noteStatus()
	svc.c.access.SetAdmins(svc.c.policy.Operator, svc.c.policy.Admins)
}
