package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// Drain decommissions gracefully, without the exclude file, the node with that id
// or each node on that host, and returns their ids. A node takes no new containers,
// and is told to shut down once its work is done or the timeout has passed, which a
// negative one never does. It may then register afresh.
func (svc *AdminService) Drain(user, name string, timeout time.Duration) ([]string, error) {
	return svc.changeNodes(user, name, func(n *node) error {
		svc.c.note(hclog.Info, "draining node", "node", n.ID, "by", user)
		// A drain that the exclude file began stays the file's to end.
		n.drainedByHand = svc.c.hosts.Admits(n.ID, n.Host, n.ip)
		if n.State.Scheduled() {
			svc.c.startDrain(n, svc.c.now, timeout)
		} else {
			svc.c.deactivate(n, model.NodeDecommissioned)
		}
		return nil
	})
}

// CancelDrain undoes Drain for nodes that have not yet left.
func (svc *AdminService) CancelDrain(user, name string) ([]string, error) {
	return svc.changeNodes(user, name, func(n *node) error {
		if !svc.c.hosts.Admits(n.ID, n.Host, n.ip) {
			return fmt.Errorf("%s is barred by the include or exclude file; edit that, and run `fairisle reload --nodes`", n.ID)
		}
		svc.c.note(hclog.Info, "no longer draining node", "node", n.ID, "by", user)
		n.drainedByHand = false
		svc.recommission(n)
		return nil
	})
}

func (svc *AdminService) changeNodes(user, name string, change func(*node) error) (ids []string, err error) {
	if err := svc.c.access.CheckAdmin(user); err != nil {
		return nil, err
	}
	err = svc.c.durably(ofKind(store.KindNode), func() error {
		for id, n := range svc.c.nodes.byID {
			if n.State.Active() && (strings.EqualFold(id, name) || strings.EqualFold(n.Host, name)) {
				ids = append(ids, id)
			}
		}
		if len(ids) == 0 {
			return model.Refuse(model.ErrNotFound, "no node %s is in the cluster", name)
		}
		slices.Sort(ids)
		for _, id := range ids {
			if err := change(svc.c.nodes.byID[id]); err != nil {
				return err
			}
		}
		return nil
	})
	return ids, err
}
