package cluster

import (
	"runtime"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// The memory of containers that are gone is bounded by number, and does not
// survive a restart. Preemptions are kept apart, so that a stream of short tasks
// does not push them out.
const (
	maxEndings     = 20000
	maxPreemptions = 2000
	// maxEndingText bounds the diagnostics of each.
	maxEndingText = 500
)

// recent keeps the last so many values.
type recent[T any] struct {
	values []T
	newest int
	// added counts all values ever. Number n, while it is kept, is at n % len(values).
	added int
}

func (r *recent[T]) add(value T, limit int) {
	r.added++
	if len(r.values) < limit {
		// All the room is taken at once: growing to it would make five times as much garbage.
		r.values = slices.Grow(r.values, limit-len(r.values))
		r.values, r.newest = append(r.values, value), len(r.values)
		return
	}
	r.newest = (r.newest + 1) % limit
	r.values[r.newest] = value
}

// matching copies at most limit values, newest first.
func (r *recent[T]) matching(limit int, match func(*T) bool) (found []T) {
	for i := 0; i < len(r.values) && len(found) < limit; i++ {
		if value := &r.values[(r.newest-i+len(r.values))%len(r.values)]; match(value) {
			found = append(found, *value)
		}
	}
	return found
}

// recall is matching for a caller without the lock, which it takes for one batch at
// a time. It leaves out what is added, or pushed out, meanwhile.
func recall[T any](c *Cluster, r *recent[T], limit int, match func(*T) bool) (found []T) {
	var next int
	c.locked(func() { next = r.added - 1 })
	batch := make([]T, 0, batchSize)
	for more := true; more && len(found) < limit; runtime.Gosched() {
		c.locked(func() {
			oldest := r.added - len(r.values)
			for last := max(oldest, next-recallStride+1); next >= last && len(batch) < batchSize; next-- {
				if value := &r.values[next%len(r.values)]; match(value) {
					batch = append(batch, *value)
				}
			}
			more = next >= oldest
		})
		found, batch = append(found, batch[:min(len(batch), limit-len(found))]...), batch[:0]
	}
	return found
}

// recallStride bounds the values that recall looks at in one batch.
const recallStride = 16 * batchSize

// endings is what is remembered of containers that are gone.
type endings struct {
	all       recent[model.Ending]
	preempted recent[model.Preemption]
}

// noteEnding is called while the container still has its application.
func (c *Cluster) noteEnding(ct *container) {
	ending := model.Ending{Container: ct.view(), Ended: c.now, Exit: yarn.ExitAborted, Diagnostics: "Stopped at the end of its application's attempt"}
	ending.State = model.ContainerGone
	c.endings.all.add(ending, maxEndings)
}

// noteExit completes the record that noteEnding has just made.
func (c *Cluster) noteExit(id yarnid.Container, exit int32, diagnostics string) {
	all := &c.endings.all
	if len(all.values) == 0 || all.values[all.newest].ID != id {
		return
	}
	if len(diagnostics) > maxEndingText {
		// The concatenation copies, so the whole text is not kept alive.
		diagnostics = "..." + strings.ToValidUTF8(diagnostics[len(diagnostics)-maxEndingText:], "")
	}
	all.values[all.newest].Exit, all.values[all.newest].Diagnostics = exit, diagnostics
}

func (c *Cluster) notePreemption(ct *container, d *fairsched.Decision) {
	p := model.Preemption{Container: ct.view(), Queue: ct.app.queue, AppName: ct.app.name, Killed: c.now, KillCause: *d.Cause}
	p.State = model.ContainerGone
	c.endings.preempted.add(p, maxPreemptions)
}

// Preemptions lists at most limit recent preemptions, newest first, of the
// application if one is given. It leaves out what the user may not view.
func (c *Cluster) Preemptions(user string, app *yarnid.App, limit int) []model.Preemption {
	who := c.caller(user)
	return recall(c, &c.endings.preempted, limit, func(p *model.Preemption) bool {
		return (app == nil || *app == p.ID.Attempt.App) && c.mayRecall(who, &p.Container)
	})
}

// mayRecall also answers for a container whose application has been forgotten.
func (c *Cluster) mayRecall(who caller, ct *model.Container) bool {
	if a := c.apps[ct.ID.Attempt.App]; a != nil {
		return c.may(who, view, a)
	}
	return !c.opts.ACLs || who.name == ct.User || c.isAdmin(who)
}

// Endings lists, by id, the containers of an application that are gone and still
// remembered. Its AMs always are, though perhaps without their exit status.
func (c *Cluster) Endings(user string, id yarnid.App) ([]model.Ending, error) {
	ams, err := c.endedAMs(c.caller(user), id)
	if err != nil {
		return nil, err
	}
	ended := append(recall(c, &c.endings.all, maxEndings, func(e *model.Ending) bool { return e.ID.Attempt.App == id }), ams...)
	slices.SortStableFunc(ended, func(a, b model.Ending) int { return a.ID.Compare(b.ID) })
	return slices.CompactFunc(ended, func(a, b model.Ending) bool { return a.ID == b.ID }), nil
}

func (c *Cluster) endedAMs(who caller, id yarnid.App) (ended []model.Ending, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a, err := c.find(who, view, id)
	if err != nil {
		return nil, err
	}
	for _, at := range a.attempts {
		if at.Node != "" && at.State.Ended() {
			ended = append(ended, model.Ending{Ended: at.Finished, Exit: at.exit, Container: model.Container{
				ID: at.Container, Node: at.Node, NodeHTTP: at.NodeHTTP, Size: at.size, AM: true, Created: at.Started, State: model.ContainerGone, User: a.user,
			}})
		}
	}
	return ended, nil
}
