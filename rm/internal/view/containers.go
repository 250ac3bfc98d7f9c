package view

import (
	"slices"
	"sync"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Container is the published record of a live container. It is kept small: a large
// cluster has hundreds of thousands.
type Container struct {
	ID      yarnid.Container
	Spec    *model.ContainerSpec
	Node    *Node
	Version int32
	State   model.ContainerState
	AM      bool
}

func (ct *Container) report() model.Container {
	return model.Container{
		ID: ct.ID, Node: ct.Node.ID, NodeHTTP: ct.Node.Load().HTTPAddress, Size: ct.Spec.Size, Key: ct.Spec.Key, Label: ct.Spec.Label,
		AM: ct.AM, Version: ct.Version, Created: ct.Spec.Created, State: ct.State, User: ct.Spec.User,
	}
}

// Containers holds the live containers of an application. The writer remembers each one's
// row, so a change needs no look-up. Rows do not move, so a search can let the writer in.
type Containers struct {
	mu   sync.Mutex
	rows []Container
	// vacant is the writer's alone.
	vacant []int32
}

// searchStride is the most rows that a search reads while it keeps the writer out.
const searchStride = 1024

// Add returns the container's row.
func (t *Containers) Add(ct Container) (row int32) {
	if last := len(t.vacant) - 1; last >= 0 {
		row, t.vacant = t.vacant[last], t.vacant[:last]
		t.Set(row, ct)
		return row
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = append(t.rows, ct)
	return int32(len(t.rows) - 1)
}

// Set replaces the record in a row.
func (t *Containers) Set(row int32, ct Container) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows[row] = ct
}

// Remove empties a row.
func (t *Containers) Remove(row int32) {
	t.Set(row, Container{})
	t.vacant = append(t.vacant, row)
}

// search may miss the containers that come or go meanwhile.
func (t *Containers) search(match func(*Container) bool) (found []Container) {
	for start, more := 0, true; more; start += searchStride {
		t.mu.Lock()
		for i := start; i < min(start+searchStride, len(t.rows)); i++ {
			if ct := &t.rows[i]; ct.Spec != nil && match(ct) {
				found = append(found, *ct)
			}
		}
		more = start+searchStride < len(t.rows)
		t.mu.Unlock()
	}
	return found
}

func (a *App) containers(match func(*Container) bool) []Container {
	if a.Live == nil {
		return nil
	}
	return a.Live.Containers.search(match)
}

func reportsByID(containers []Container) []model.Container {
	slices.SortFunc(containers, func(a, b Container) int { return a.ID.Compare(b.ID) })
	reports := make([]model.Container, len(containers))
	for i := range containers {
		reports[i] = containers[i].report()
	}
	return reports
}

// Container returns a live container.
func (r *Reader) Container(user string, id yarnid.Container) (model.Container, error) {
	a, err := r.viewer(user).find(id.Attempt.App)
	if err != nil {
		return model.Container{}, err
	}
	found := a.containers(func(ct *Container) bool { return ct.ID == id })
	if len(found) == 0 {
		return model.Container{}, model.NoContainer(id)
	}
	return found[0].report(), nil
}

// Containers lists, by id, the live containers of an attempt, which include those
// that it kept from earlier ones.
func (r *Reader) Containers(user string, id yarnid.Attempt) ([]model.Container, error) {
	a, err := r.viewer(user).find(id.App)
	if err != nil {
		return nil, err
	}
	at, err := a.attempt(id)
	if err != nil {
		return nil, err
	}
	return reportsByID(a.containers(func(*Container) bool { return !at.State.Ended() })), nil
}

// NodeContainers lists, by id, the live containers on a node that the user may view.
func (r *Reader) NodeContainers(user, id string) []model.Container {
	who, node := r.viewer(user), r.from.Published.Nodes.get(id)
	var found []Container
	for _, a := range r.from.Published.Apps.all() {
		if here := a.containers(func(ct *Container) bool { return ct.Node == node }); len(here) > 0 && who.mayView(a) {
			found = append(found, here...)
		}
	}
	return reportsByID(found)
}
