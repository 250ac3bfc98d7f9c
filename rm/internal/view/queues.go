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
	name = t.resolve(name) + "."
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

// resolve returns the full name for what a client calls a queue, which need not exist.
func (t *Totals) resolve(name string) string {
	if full, found := t.withShortName(name); found {
		return full
	}
	return fullName(name)
}

// withShortName finds the one queue whose name ends in this part, if the policy lets that stand for it.
func (t *Totals) withShortName(name string) (full string, found bool) {
	if name == "root" || strings.Contains(name, ".") || !t.ownView("root").Settings.ShortNames {
		return "", false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	suffix := "." + name
	for candidate := range t.sums.queues.rows {
		if strings.HasSuffix(candidate, suffix) {
			if found {
				return "", false
			}
			full, found = candidate, true
		}
	}
	return full, found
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

// Queue returns a queue, named as a client may, and those below it.
func (r *Reader) Queue(name string) (*fairsched.QueueView, bool) {
	t := &r.from.Published.Totals
	name = t.resolve(name)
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
	if q := rows[name]; q != nil {
		return viewOf(&q.value), true
	}
	return nil, false
}
