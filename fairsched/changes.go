package fairsched

import "github.com/fairisle/fairisle/fairsched/internal/chain"

// Changes is told which views are out of date, so that an owner can keep a copy of
// them for readers without going through all of them. It may call views.
type Changes interface {
	// AppChanged is called for an application whose Usage may have changed.
	AppChanged(id AppID)
	// NodeChanged is called for a node that has joined, or whose view may have changed.
	NodeChanged(id string)
	// QueueChanged is called for a queue that is new, or whose QueueState may have changed.
	// That names its children, so the parent of a queue that is removed has changed.
	QueueChanged(name string)
}

// changeLog holds each thing at most once, so it is bounded even if nobody takes it.
type changeLog struct {
	apps   chain.List[*app]
	nodes  chain.List[*node]
	queues chain.List[*queue]
}

// TakeChanges reports what has changed since the last call. It is meaningful after a Step.
func (s *Scheduler) TakeChanges(to Changes) {
	for app := range s.changes.apps.All() {
		app.inChangeLog.Leave()
		to.AppChanged(app.id)
	}
	for n := range s.changes.nodes.All() {
		n.inChangeLog.Leave()
		to.NodeChanged(n.ID)
	}
	for q := range s.changes.queues.All() {
		q.inChangeLog.Leave()
		to.QueueChanged(q.Name)
	}
}

func (l *changeLog) noteNode(n *node) {
	if !n.inChangeLog.Linked() {
		l.nodes.Push(&n.inChangeLog, n)
	}
}

func (l *changeLog) noteQueue(q *queue) {
	if !q.inChangeLog.Linked() {
		l.queues.Push(&q.inChangeLog, q)
	}
}

func (l *changeLog) noteAccount(a *account) {
	if a.app == nil {
		l.noteQueue(a.queue)
	} else if !a.app.inChangeLog.Linked() {
		l.apps.Push(&a.app.inChangeLog, a.app)
	}
}

func (*changeLog) forgetApp(a *app)     { a.inChangeLog.Leave() }
func (*changeLog) forgetNode(n *node)   { n.inChangeLog.Leave() }
func (*changeLog) forgetQueue(q *queue) { q.inChangeLog.Leave() }
