package cluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/cluster/timers"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// heldBack is the part of the journal that a working store has refused. It waits
// apart, with every later change to the same subjects, so that the rest is written
// as if it were not there.
type heldBack struct {
	marks  marks
	causes store.Unwritten
	retry  timers.Timer
}

// heldBackPause is long because a try may cost the store's connection.
const heldBackPause = 10 * time.Second

func newHeldBack() heldBack { return heldBack{marks: newMarks(), causes: store.Unwritten{}} }

// filter keeps the held subjects out of a batch, or puts them all in if it is a retry.
func (h *heldBack) filter(batch *marks) {
	if batch.retry {
		batch.add(&h.marks)
		h.marks = newMarks()
	} else if len(h.causes) > 0 {
		h.take(batch)
	}
}

// holdBack follows a write that has stored all but the unwritten.
func (j *Journal) holdBack(batch *marks, unwritten store.Unwritten) {
	h := &j.held
	for subject, cause := range unwritten {
		if h.causes[subject] == nil {
			j.c.note(hclog.Error, "A RECORD CANNOT BE STORED: it is tried again, and the others are not held up", "record", subject, "cause", cause)
		}
	}
	if batch.retry {
		clear(h.causes)
	}
	if len(unwritten) == 0 {
		return
	}
	maps.Copy(h.causes, unwritten)
	h.take(batch)
	if !h.retry.IsSet() {
		j.c.timers.Set(&h.retry, j.c.now.Add(heldBackPause), func() { j.mark().retry = true })
	}
}

// take moves the held subjects' marks out of a batch.
func (h *heldBack) take(from *marks) {
	held := func(key store.Key) bool { return h.causes[key.Subject()] != nil }
	heldApp := func(a *app) bool { return held(store.AppKey(a.id)) }
	m := marks{
		apps:     moveIf(from.apps, func(a *app, _ struct{}) bool { return heldApp(a) }),
		attempts: moveIf(from.attempts, func(_ *attempt, a *app) bool { return heldApp(a) }),
		gangs:    moveIf(from.gangs, func(a *app, _ struct{}) bool { return heldApp(a) }),
		nodes:    moveIf(from.nodes, func(id string, _ struct{}) bool { return held(store.Key{Kind: store.KindNode, Name: id}) }),
		encoded:  moveIf(from.encoded, func(key store.Key, _ []byte) bool { return held(key) }),
	}
	m.deleted, from.deleted = partition(from.deleted, held)
	m.launches, from.launches = partition(from.launches, func(l model.Issued) bool { return held(store.AttemptKey(l.ID.Attempt)) })
	if held(store.Key{Kind: store.KindLabels}) {
		m.labels, from.labels = from.labels, false
	}
	if held(store.Key{Kind: store.KindAlive}) {
		m.alive, from.alive = from.alive, false
	}
	if held(store.Key{Kind: store.KindAMRMKeys}) {
		m.keys, from.keys = from.keys, nil
	}
	m.add(&h.marks)
	h.marks = m
}

func moveIf[K comparable, V any](from map[K]V, chosen func(K, V) bool) map[K]V {
	moved := map[K]V{}
	for key, value := range from {
		if chosen(key, value) {
			moved[key] = value
			delete(from, key)
		}
	}
	return moved
}

func partition[T any](all []T, chosen func(T) bool) (yes, no []T) {
	for _, item := range all {
		if chosen(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

// subjects picks the records that a caller needs to be durable.
type subjects func(store.Key) bool

func ofApp(id yarnid.App) subjects {
	return func(subject store.Key) bool { return subject == store.AppKey(id) }
}

func ofKind(kinds ...store.Kind) subjects {
	return func(subject store.Key) bool { return slices.Contains(kinds, subject.Kind) }
}

// awaitSubjects is await for a caller who must not be told that a record which is
// held back is durable.
func (j *Journal) awaitSubjects(t ticket, needed subjects) error {
	if err := j.await(t); err != nil {
		return err
	}
	j.c.mu.Lock()
	defer j.c.mu.Unlock()
	for subject, cause := range j.held.causes {
		if needed(subject) {
			return fmt.Errorf("%w: %w", model.ErrStore, cause)
		}
	}
	return nil
}
