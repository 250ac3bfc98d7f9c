package view

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
)

// SetQueue has read fill in the state of the queue with a full name. It drops the queue
// if read finds none, and the children that the queue no longer has.
func (s *Sums) SetQueue(name string, read func(string, *fairsched.QueueState) bool) {
	var before []string
	if old := s.queues.rows[name]; old != nil {
		before = old.value.Children
	}
	state := s.queues.overwrite(name)
	if !read(name, state) {
		state.Children = before
		s.removeQueue(name)
		return
	}
	// A list of children is never changed, so one at the same address is the same.
	if len(before) == 0 || len(before) == len(state.Children) && &before[0] == &state.Children[0] {
		return
	}
	kept := make(map[string]bool, len(state.Children))
	for _, child := range state.Children {
		kept[child] = true
	}
	for _, child := range before {
		if !kept[child] {
			s.removeQueue(child)
		}
	}
}

func (s *Sums) removeQueue(name string) {
	if q := s.queues.rows[name]; q != nil {
		delete(s.queues.rows, name)
		for _, child := range q.value.Children {
			s.removeQueue(child)
		}
	}
}

// ownView returns a queue without what depends on its children or on the free space, or nil.
func (t *Totals) ownView(name string) *fairsched.QueueView {
	t.mu.Lock()
	defer t.mu.Unlock()
	if q := t.sums.queues.rows[name]; q != nil {
		return q.value.View(nil, nil)
	}
	return nil
}

// queueAccess is the scheduler's rule: a right to a queue holds for all below it, whether
// or not they exist, and who may administer may submit.
func (t *Totals) queueAccess(name, user string, groups []string) (submit, administer bool) {
	name = fullName(name) + "."
	for end := range len(name) {
		if name[end] != '.' {
			continue
		}
		q := t.ownView(name[:end])
		if q == nil {
			break
		}
		administer = administer || q.Settings.Administer.Allows(user, groups)
		submit = submit || administer || q.Settings.Submit.Allows(user, groups)
	}
	return submit, administer
}

func fullName(name string) string {
	if name == "root" || strings.HasPrefix(name, "root.") {
		return name
	}
	return "root." + name
}

// Queues returns the tree of queues.
func (r *Reader) Queues() *fairsched.QueueView {
	root, _ := r.Queue("root")
	return root
}

// Queue returns a queue, named with or without "root.", and those below it.
func (r *Reader) Queue(name string) (*fairsched.QueueView, bool) {
	t := &r.from.Published.Totals
	t.mu.Lock()
	rows, free := t.sums.queues.snapshot(), slices.Clone(t.sums.Free)
	t.mu.Unlock()
	var viewOf func(q *fairsched.QueueState) *fairsched.QueueView
	viewOf = func(q *fairsched.QueueState) *fairsched.QueueView {
		var children []*fairsched.QueueView
		for _, child := range q.Children {
			children = append(children, viewOf(&rows[child].value))
		}
		return q.View(children, free)
	}
	if q := rows[fullName(name)]; q != nil {
		return viewOf(&q.value), true
	}
	return nil, false
}
