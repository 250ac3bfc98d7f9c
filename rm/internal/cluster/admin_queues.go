package cluster

import (
	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Reload replaces the queues.
func (svc *AdminService) Reload(queues *fair.Config) {
	svc.c.lock()
	defer svc.c.unlock()
	svc.reload(queues)
}

func (svc *AdminService) reload(queues *fair.Config) {
	svc.c.allocations = queues
	svc.c.publisher.noteStatus()
	if postponed := svc.c.sched.Reload(queues); len(postponed) > 0 {
		svc.c.note(hclog.Warn, "these queues have applications, and turn from leaf to parent or back only once they are empty", "queues", postponed)
	}
	svc.c.settle()
	svc.c.sampler.restart()
}

// Reconfigure replaces the queues and the largest container, both or neither.
func (svc *AdminService) Reconfigure(queues *fair.Config, maxAllocation resource.Vector) error {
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
