package view

import (
	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/explain"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// BatchSize is the most records that one question to the writer covers.
const BatchSize = 64

// Live holds the questions whose answers a [Reader] passes on as they are.
type Live interface {
	// Ready reports whether containers can be scheduled, which they cannot while a
	// restart waits for its nodes.
	Ready() bool
	// Metrics returns the state of the whole cluster.
	Metrics() model.Metrics
	// StoreHealth returns the outcome of the latest writes.
	StoreHealth() model.StoreHealth
	// Audits returns what audits have found, without running one.
	Audits() model.Audits
	// Queues returns the tree of queues.
	Queues() *fairsched.QueueView
	// Queue returns a queue, named with or without "root.", and those below it.
	Queue(name string) (*fairsched.QueueView, bool)
	// QueueCounts is keyed by full queue name. A queue that has had no application is absent.
	QueueCounts() map[string]model.Counts
	// MaxAllocation is the largest container of a queue, or of any if queue is empty.
	MaxAllocation(queue string) resource.Vector
	// Allocations returns the allocation file in force, which must not be changed.
	Allocations() *fair.Config
	// Reservations returns the ledger.
	Reservations() []fairsched.ReservationView
	// Node returns the node with the id host:port.
	Node(id string) (model.Node, error)
	// Nodes lists, by id, the nodes in the given states, or all if none is given.
	Nodes(states ...model.NodeState) []model.Node

	// Container returns a live container.
	Container(user string, id yarnid.Container) (model.Container, error)
	// Containers lists, by id, the live containers of an attempt, which include those
	// that it kept from earlier ones.
	Containers(user string, id yarnid.Attempt) ([]model.Container, error)
	// NodeContainers lists, by id, the live containers on a node that the user may view.
	NodeContainers(user, id string) []model.Container

	// Asks returns what an application waits for, and nothing to a user who may not view it.
	Asks(user string, id yarnid.App) []fairsched.Ask
	// Why says what keeps an application and its asks waiting.
	Why(user string, id yarnid.App) ([]explain.Reason, error)
	// Explain is Why with who holds the space, the outlook for preemption and a remedy.
	// It costs more, so it is for answering people.
	Explain(user string, id yarnid.App) ([]explain.Explanation, error)
	// ExplainQueue says why the applications in and below a queue wait.
	ExplainQueue(user, name string) (*explain.Queue, error)
	// Forecast says what a reload would do, and changes nothing. The caller sees to it
	// that the user is an administrator.
	Forecast(queues *fair.Config) *fairsched.Forecast
}

// Writer holds the questions whose answers a [Reader] combines with what is published.
type Writer interface {
	access.Queues
	// Figures fills in a batch of at most BatchSize, less the entries that have no App.
	// It also replaces each App with the record that is current.
	Figures(batch []Figures, shares MemoryShares)
	// Usage returns what each of at most BatchSize applications holds and waits for.
	Usage(apps []yarnid.App) []fairsched.Usage
	// Blacklist returns the hosts and racks that an application's AM refuses.
	Blacklist(id yarnid.App) []string
	// LiveContainer finds a container that has not ended, if the user may view it.
	LiveContainer(who access.User, id yarnid.Container) (model.ContainerStatus, bool)
	// LabelAssignments returns the sorted labels, and the nodes that were given one.
	LabelAssignments() (names []string, labelOf map[string]string)
	// AwaitOutcome returns once an App's Outcome is stored, so that nobody is told of an
	// end which a restart would undo. While the store fails, reports matter more.
	AwaitOutcome(ticket uint64)
}

// Figures are the parts of a live application's report that are not published.
type Figures struct {
	App                          *App
	Progress                     float32
	Diagnostics                  string
	Totals                       model.Totals
	Usage                        fairsched.Usage
	QueuePercent, ClusterPercent float32
}

// MemoryShares remembers queues' fair shares for the length of one listing, since
// the scheduler's view of a queue costs more than that of an application.
type MemoryShares map[string]int64
