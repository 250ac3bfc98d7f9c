package cluster

import (
	"slices"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func (i *inspector) Containers(user string, id yarnid.Attempt) ([]model.Container, error) {
	who := i.c.access.User(user)
	var all []*container
	var err error
	i.c.mu.do(func() {
		var a *app
		var at *attempt
		if a, at, err = i.c.findAttempt(who, access.View, id); err == nil && !at.State.Ended() {
			all = a.containers.list()
		}
	})

	containers := make([]model.Container, 0, len(all))
	inBatches(i, all, func(ct *container) {
		if ct.app != nil {
			containers = append(containers, ct.report())
		}
	})
	slices.SortFunc(containers, func(a, b model.Container) int { return a.ID.Compare(b.ID) })
	return containers, err
}

func (i *inspector) Container(user string, id yarnid.Container) (model.Container, error) {
	who := i.c.access.User(user)
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	ct, err := i.c.findContainer(who, access.View, id)
	if err != nil {
		return model.Container{}, err
	}
	return ct.report(), nil
}

func (i *inspector) NodeContainers(user, id string) []model.Container {
	who := i.c.access.User(user)
	var all []*container
	i.c.mu.do(func() {
		if n := i.c.nodes.byID[id]; n != nil {
			all = n.containers.list()
		}
	})

	var containers []model.Container
	inBatches(i, all, func(ct *container) {
		if ct.app != nil && ct.node.ID == id && i.mayView(who, ct.app) {
			containers = append(containers, ct.report())
		}
	})
	slices.SortFunc(containers, func(a, b model.Container) int { return a.ID.Compare(b.ID) })
	return containers
}

func (i *inspector) LiveContainer(who access.User, id yarnid.Container) (status model.ContainerStatus, found bool) {
	i.c.lockAndSettle()
	defer i.c.unlock()
	ct, err := i.c.findContainer(who, access.View, id)
	if err != nil {
		return status, false
	}
	status.Container = ct.report()
	if cause, at := i.c.sched.PendingKill(id); cause != nil {
		status.Cause, status.KillAt = new(i.c.words().Cause(cause)), at
	}
	return status, true
}
