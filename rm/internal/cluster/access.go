package cluster

import (
	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// caller is a user whose groups were looked up before the lock was taken.
type caller struct {
	name   string
	groups []string
}

// operation is spelt as Hadoop's ApplicationAccessType.
type operation string

const (
	view   operation = "VIEW_APP"
	modify operation = "MODIFY_APP"
)

// caller must be called without the lock.
func (c *Cluster) caller(user string) caller {
	if !c.opts.ACLs {
		return caller{name: user}
	}
	return caller{user, c.opts.Groups(user)}
}

func (c *Cluster) isAdmin(who caller) bool {
	return who.name == c.policy.Operator || c.policy.Admins.Allows(who.name, who.groups)
}

func (c *Cluster) may(who caller, op operation, a *app) bool {
	if !c.opts.ACLs || who.name == a.user || c.isAdmin(who) {
		return true
	}
	list := a.viewers
	if op == modify {
		list = a.modifiers
	}
	if list.Allows(who.name, who.groups) {
		return true
	}
	_, administer := c.sched.QueueAccess(a.queue, who.name, who.groups)
	return administer
}

// find returns an application on which the caller may perform the operation.
func (c *Cluster) find(who caller, op operation, id yarnid.App) (*app, error) {
	a := c.apps[id]
	if a == nil {
		return nil, model.NoApp(id)
	}
	if !c.may(who, op, a) {
		return nil, model.Refuse(model.ErrDenied, "User %s cannot perform operation %s on %s", who.name, op, id)
	}
	return a, nil
}

// MayView returns an error unless the user may view the application.
func (c *Cluster) MayView(user string, id yarnid.App) error {
	who := c.caller(user)
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.find(who, view, id)
	return err
}

// MayAdminister returns an error unless the user is an administrator. As in
// Hadoop, this holds whether or not yarn.acl.enable is set.
func (c *Cluster) MayAdminister(user string) error {
	who := caller{user, c.opts.Groups(user)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isAdmin(who) {
		return model.Refuse(model.ErrDenied, "User %s is not an administrator: see yarn.admin.acl", user)
	}
	return nil
}

// UpdatePolicy changes the settings that can be refreshed. The function is
// called under the lock.
func (c *Cluster) UpdatePolicy(change func(*Policy)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.policy)
}

// QueueAccess says what a user may do in a queue, or would if it existed.
func (c *Cluster) QueueAccess(user, queue string) (submit, administer bool) {
	groups := c.opts.Groups(user)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sched.QueueAccess(queue, user, groups)
}

// QueueRights lists every queue, parents first.
func (c *Cluster) QueueRights(user string) []model.QueueRights {
	groups := c.opts.Groups(user)
	queues := []*fairsched.QueueView{c.Queues()}
	for i := 0; i < len(queues); i++ {
		queues = append(queues, queues[i].Children...)
	}
	rights := make([]model.QueueRights, 0, len(queues))
	inBatches(c, queues, func(q *fairsched.QueueView) bool {
		submit, administer := c.sched.QueueAccess(q.Settings.Name, user, groups)
		rights = append(rights, model.QueueRights{Queue: q.Settings.Name, Submit: submit, Administer: administer})
		return true
	})
	return rights
}
