package cluster

import (
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func (a *app) acl() *access.App {
	return &access.App{ID: a.id, Owner: a.user, Queue: a.queue, Viewers: a.viewers, Modifiers: a.modifiers}
}

// find returns an application on which the user may perform the operation.
func (c *Cluster) find(who access.User, op access.Operation, id yarnid.App) (*app, error) {
	a := c.apps.byID[id]
	if a == nil {
		return nil, model.NoApp(id)
	}
	if err := c.access.Check(who, op, a.acl(), c.sched); err != nil {
		return nil, err
	}
	return a, nil
}

func (c *Cluster) findContainer(who access.User, op access.Operation, id yarnid.Container) (*container, error) {
	a, err := c.find(who, op, id.Attempt.App)
	if err != nil {
		return nil, err
	}
	if a.live == nil || a.containers.get(id) == nil {
		return nil, model.NoContainer(id)
	}
	return a.containers.get(id), nil
}
