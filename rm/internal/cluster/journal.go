package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// journal keeps the store in step with the state. Commands only mark what they
// changed. Whoever then needs that to be durable writes all that is marked,
// outside the lock, while those who come later gather the next batch. So one
// write serves many callers, and a store that fails costs no memory.
type journal struct {
	// writing is held across a write. It is taken before the cluster's lock.
	writing sync.Mutex
	// durable is the number of the last batch that was written.
	durable atomic.Uint64
	// wake tells Run that something is marked.
	wake chan struct{}

	// The rest is under the cluster's lock.
	batch  ticket
	marked marks
	// failure is that of the last write, if the store as a whole has failed it.
	failure  error
	failures int
	held     heldBack
	// aliveNoted is when the ResourceManager last stored that it runs.
	aliveNoted time.Time
}

// ticket is the number of the batch that holds a change. Zero is always durable.
type ticket uint64

// marks is what has changed since the last batch was taken.
type marks struct {
	apps     map[*app]struct{}
	attempts map[*attempt]*app
	gangs    map[*app]struct{}
	nodes    map[string]struct{}
	labels   bool
	alive    bool
	keys     *token.Keys
	deleted  []store.Key
	encoded  map[store.Key][]byte
	// launches wait for their attempts' records. Otherwise a restart could start
	// a second AM for the same attempt.
	launches []model.Issued
	// retry adds what has been held back.
	retry bool
	any   bool
}

func newMarks() marks {
	return marks{apps: map[*app]struct{}{}, attempts: map[*attempt]*app{}, gangs: map[*app]struct{}{}, nodes: map[string]struct{}{}}
}

// mark returns the marks for the caller to add to.
func (c *Cluster) mark() *marks {
	j := &c.journal
	if !j.marked.any {
		j.marked.any = true
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
	return &j.marked
}

func (c *Cluster) saveApp(a *app) {
	c.mark().apps[a], a.ticket = struct{}{}, c.journal.batch
	c.publisher.note(a)
}

func (c *Cluster) saveAttempt(a *app, at *attempt) {
	c.mark().attempts[at], a.ticket = a, c.journal.batch
	c.publisher.note(a)
}

func (c *Cluster) saveGang(a *app) {
	c.mark().gangs[a], a.ticket = struct{}{}, c.journal.batch
}

func (c *Cluster) eraseAttempt(at *attempt) {
	m := c.mark()
	at.erased, m.deleted = true, append(m.deleted, store.AttemptKey(at.ID))
}

func (c *Cluster) eraseApp(a *app) {
	for _, at := range a.attempts {
		c.eraseAttempt(at)
	}
	m := c.mark()
	if a.gang {
		m.deleted = append(m.deleted, store.GangKey(a.id))
	}
	a.erased, m.deleted = true, append(m.deleted, store.AppKey(a.id))
}

// latest is a ticket for everything that has been marked so far.
func (c *Cluster) latest() ticket {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.journal.marked.any {
		return c.journal.batch
	}
	return c.journal.batch - 1
}

// Flush returns once all that has happened is durable. Of the records that are
// held back, it answers for those given to Keep.
func (c *Cluster) Flush() error {
	return c.awaitSubjects(c.latest(), ofKind(store.KindDelegationKey, store.KindDelegationToken, store.KindDelegationSequence))
}

// await returns once a batch is durable, but for what is held back, and writes it
// unless another caller already has. It must be called without the lock.
func (c *Cluster) await(t ticket) error {
	j := &c.journal
	if uint64(t) <= j.durable.Load() {
		return nil
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	if uint64(t) <= j.durable.Load() {
		return nil
	}
	number, taken, batch := c.takeBatch()
	unwritten, err := c.write(batch)
	c.written(number, &taken, unwritten, err)
	if err != nil {
		return fmt.Errorf("%w: %w", model.ErrStore, err)
	}
	return nil
}

// write returns an error only if the store as a whole fails.
func (c *Cluster) write(batch *store.Batch) (store.Unwritten, error) {
	records, err := batch.Encode(c.info.Types)
	unencoded, _ := errors.AsType[store.Unwritten](err)
	if len(records) == 0 {
		return unencoded, nil
	}
	err = c.opts.Store.Write(records)
	unwritten, isPart := errors.AsType[store.Unwritten](err)
	if !isPart {
		return unencoded, err
	}
	maps.Copy(unwritten, unencoded)
	return unwritten, nil
}

// awaitIfPossible is await for a caller that goes on even if the store fails,
// which written has then logged.
func (c *Cluster) awaitIfPossible(t ticket) { _ = c.await(t) }

func (c *Cluster) takeBatch() (ticket, marks, *store.Batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	j := &c.journal
	number, m := j.batch, j.marked
	j.batch, j.marked = j.batch+1, newMarks()
	j.held.filter(&m)

	b := &store.Batch{Deleted: m.deleted, AMRMKeys: m.keys, Encoded: m.encoded, Gangs: map[yarnid.App]store.Gang{}, Nodes: map[string]*store.Node{}}
	for a := range m.apps {
		if !a.erased {
			b.Apps = append(b.Apps, a.record())
		}
	}
	for at, a := range m.attempts {
		if !at.erased {
			b.Attempts = append(b.Attempts, c.attemptRecord(a, at))
		}
	}
	for a := range m.gangs {
		if state, ok := c.sched.GangState(a.id); ok && !a.state.Ended() {
			b.Gangs[a.id] = store.Gang(state)
		}
	}
	for id := range m.nodes {
		b.Nodes[id] = c.nodes[id].record()
	}
	if m.alive {
		b.Alive = j.aliveNoted
	}
	if m.labels {
		b.Labels = &store.Labels{Known: slices.Sorted(maps.Keys(c.labels.known)), Assigned: maps.Clone(c.labels.assigned)}
	}
	return number, m, b
}

// written starts the AMs that waited for a batch, or marks it again.
func (c *Cluster) written(number ticket, taken *marks, unwritten store.Unwritten, err error) {
	c.lock()
	defer c.unlock()
	j := &c.journal
	switch {
	case err != nil && j.failure == nil:
		c.note(hclog.Error, "STATE CANNOT BE STORED: submissions are refused and no AM is started until it can", "cause", err)
	case err == nil && j.failure != nil:
		c.note(hclog.Info, "state is being stored again")
	}
	if err != nil || len(unwritten) > 0 {
		j.failures++
	}
	if j.failure = err; err != nil {
		c.mark().add(taken)
		return
	}
	c.holdBack(taken, unwritten)
	j.durable.Store(uint64(number))
	for _, launch := range taken.launches {
		if c.inState(launch.ID.Attempt, model.AttemptAllocated) != nil {
			c.outbox.launches = append(c.outbox.launches, launch)
		}
	}
}

// add puts back older marks, less those of records that have since been erased.
func (m *marks) add(older *marks) {
	maps.Copy(m.apps, older.apps)
	maps.Copy(m.attempts, older.attempts)
	maps.Copy(m.gangs, older.gangs)
	maps.Copy(m.nodes, older.nodes)
	maps.DeleteFunc(m.apps, func(a *app, _ struct{}) bool { return a.erased })
	m.labels, m.alive, m.retry = m.labels || older.labels, m.alive || older.alive, m.retry || older.retry
	if m.keys == nil {
		m.keys = older.keys
	}
	if older.encoded != nil {
		maps.Copy(older.encoded, m.encoded)
		m.encoded = older.encoded
	}
	m.deleted = append(older.deleted, m.deleted...)
	m.launches = append(older.launches, m.launches...)
}

// retryPause is the time between tries of a store that fails.
const retryPause = time.Second

// keepStored writes the changes that no caller waits for.
func (c *Cluster) keepStored(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.journal.wake:
		}
		// written has logged the error, and has marked the batch again.
		if c.await(c.latest()) != nil {
			select {
			case <-ctx.Done():
			case <-time.After(retryPause):
			}
		}
	}
}

// SaveAMRMKeys returns once the keys of the AMs' tokens are durable.
func (c *Cluster) SaveAMRMKeys(keys token.Keys) error {
	c.mu.do(func() { c.mark().keys = &keys })
	return c.awaitSubjects(c.latest(), ofKind(store.KindAMRMKeys))
}

// durably runs a command on an application, on labels or on nodes, and returns once
// the changes to those are stored. If they cannot be, they still hold until a
// restart, and are tried again.
func (c *Cluster) durably(about subjects, command func() error) error {
	err := func() error {
		c.lock()
		defer c.unlock()
		return command()
	}()
	if err != nil {
		return err
	}
	if err := c.awaitSubjects(c.latest(), about); err != nil {
		return fmt.Errorf("%w: %w", model.ErrNotDurable, err)
	}
	return nil
}

// AwaitStored is for a caller who finds that a change to an application has already
// been made. It fails as that change did, for as long as a restart would undo it.
func (c *Cluster) AwaitStored(id yarnid.App) error {
	var last ticket
	c.mu.do(func() {
		if a := c.apps[id]; a != nil {
			last = a.ticket
		}
	})
	if err := c.awaitSubjects(last, ofApp(id)); err != nil {
		return fmt.Errorf("%w: %w", model.ErrNotDurable, err)
	}
	return nil
}
