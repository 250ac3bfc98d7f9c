package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// Journal keeps the store in step with the state. Commands only mark what they
// changed. Whoever then needs that to be durable writes all that is marked,
// outside the lock, while those who come later gather the next batch. So one
// write serves many callers, and a store that fails costs no memory.
type Journal struct {
	c *Cluster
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
func (j *Journal) mark() *marks {
	if !j.marked.any {
		j.marked.any = true
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
	return &j.marked
}

func (j *Journal) saveApp(a *app) {
	j.mark().apps[a], a.ticket = struct{}{}, j.batch
	j.c.publisher.note(a)
}

func (j *Journal) saveAttempt(a *app, at *attempt) {
	j.mark().attempts[at], a.ticket = a, j.batch
	j.c.publisher.note(a)
}

func (j *Journal) saveGang(a *app) {
	j.mark().gangs[a], a.ticket = struct{}{}, j.batch
}

func (j *Journal) saveNode(id string) { j.mark().nodes[id] = struct{}{} }

func (j *Journal) saveLabels() { j.mark().labels = true }

func (j *Journal) launchOnceStored(am model.Issued) {
	m := j.mark()
	m.launches = append(m.launches, am)
}

// failing reports whether the store as a whole failed the last write.
func (j *Journal) failing() bool { return j.failure != nil }

func (j *Journal) health() model.StoreHealth {
	health := model.StoreHealth{Failures: j.failures, HeldBack: len(j.held.causes)}
	if j.failure != nil {
		health.Err = fmt.Errorf("%w: %w", model.ErrStore, j.failure)
	}
	return health
}

func (j *Journal) eraseAttempt(at *attempt) {
	m := j.mark()
	at.erased, m.deleted = true, append(m.deleted, store.AttemptKey(at.ID))
}

func (j *Journal) eraseApp(a *app) {
	for _, at := range a.attempts {
		j.eraseAttempt(at)
	}
	m := j.mark()
	if a.gang {
		m.deleted = append(m.deleted, store.GangKey(a.id))
	}
	a.erased, m.deleted = true, append(m.deleted, store.AppKey(a.id))
}

// latest is a ticket for everything that has been marked so far.
func (j *Journal) latest() ticket {
	j.c.mu.Lock()
	defer j.c.mu.Unlock()
	if j.marked.any {
		return j.batch
	}
	return j.batch - 1
}

// Flush returns once all that has happened is durable. Of the records that are
// held back, it answers for those given to Keep.
func (j *Journal) Flush() error {
	return j.awaitSubjects(j.latest(), ofKind(store.KindDelegationKey, store.KindDelegationToken, store.KindDelegationSequence))
}

// await returns once a batch is durable, but for what is held back, and writes it
// unless another caller already has. It must be called without the lock.
func (j *Journal) await(t ticket) error {
	if uint64(t) <= j.durable.Load() {
		return nil
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	if uint64(t) <= j.durable.Load() {
		return nil
	}
	number, taken, batch := j.takeBatch()
	unwritten, err := j.write(batch)
	j.written(number, &taken, unwritten, err)
	if err != nil {
		return fmt.Errorf("%w: %w", model.ErrStore, err)
	}
	return nil
}

// write returns an error only if the store as a whole fails.
func (j *Journal) write(batch *store.Batch) (store.Unwritten, error) {
	records, err := batch.Encode(j.c.info.Types)
	unencoded, _ := errors.AsType[store.Unwritten](err)
	if len(records) == 0 {
		return unencoded, nil
	}
	err = j.c.opts.Store.Write(records)
	unwritten, isPart := errors.AsType[store.Unwritten](err)
	if !isPart {
		return unencoded, err
	}
	maps.Copy(unwritten, unencoded)
	return unwritten, nil
}

// awaitIfPossible is await for a caller that goes on even if the store fails,
// which written has then logged.
func (j *Journal) awaitIfPossible(t ticket) { _ = j.await(t) }

func (j *Journal) takeBatch() (ticket, marks, *store.Batch) {
	j.c.mu.Lock()
	defer j.c.mu.Unlock()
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
			b.Attempts = append(b.Attempts, j.attemptRecord(a, at))
		}
	}
	for a := range m.gangs {
		if state, ok := j.c.sched.GangState(a.id); ok && !a.state.Ended() {
			b.Gangs[a.id] = store.Gang(state)
		}
	}
	for id := range m.nodes {
		b.Nodes[id] = j.c.nodes.byID[id].record()
	}
	if m.alive {
		b.Alive = j.aliveNoted
	}
	if m.labels {
		b.Labels = j.c.labels.Record()
	}
	return number, m, b
}

// written starts the AMs that waited for a batch, or marks it again.
func (j *Journal) written(number ticket, taken *marks, unwritten store.Unwritten, err error) {
	j.c.lock()
	defer j.c.unlock()
	j.c.publisher.noteStatus()
	switch {
	case err != nil && j.failure == nil:
		j.c.note(hclog.Error, "STATE CANNOT BE STORED: submissions are refused and no AM is started until it can", "cause", err)
	case err == nil && j.failure != nil:
		j.c.note(hclog.Info, "state is being stored again")
	}
	if err != nil || len(unwritten) > 0 {
		j.failures++
	}
	if j.failure = err; err != nil {
		j.mark().add(taken)
		return
	}
	j.holdBack(taken, unwritten)
	j.durable.Store(uint64(number))
	for _, launch := range taken.launches {
		if j.c.apps.inState(launch.ID.Attempt, model.AttemptAllocated) != nil {
			j.c.outbox.launches = append(j.c.outbox.launches, launch)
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
func (j *Journal) keepStored(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.wake:
		}
		// written has logged the error, and has marked the batch again.
		if j.await(j.latest()) != nil {
			select {
			case <-ctx.Done():
			case <-time.After(retryPause):
			}
		}
	}
}

// SaveAMRMKeys returns once the keys of the AMs' tokens are durable.
func (j *Journal) SaveAMRMKeys(keys token.Keys) error {
	j.c.mu.do(func() { j.mark().keys = &keys })
	return j.awaitSubjects(j.latest(), ofKind(store.KindAMRMKeys))
}

// Keep notes records of another part's for the store. Flush waits for them.
func (j *Journal) Keep(records ...store.Record) {
	j.c.mu.Lock()
	defer j.c.mu.Unlock()
	j.keep(records...)
}

func (j *Journal) keep(records ...store.Record) {
	m := j.mark()
	if m.encoded == nil {
		m.encoded = map[store.Key][]byte{}
	}
	for _, record := range records {
		m.encoded[record.Key] = record.Value
	}
}

// aliveInterval is how exactly the length of an absence is known.
const aliveInterval = time.Minute

// noteAlive stores the time, for as long as an application may need it.
func (j *Journal) noteAlive() {
	root, _ := j.c.counts.Of("root")
	if !j.c.opts.Relaunch && root.Pending > 0 && j.c.now.Sub(j.aliveNoted) >= aliveInterval {
		j.mark().alive, j.aliveNoted = true, j.c.now
	}
}
