package play

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Container is a container as its AM sees it.
type Container struct {
	ID        yarnid.Container
	Node      string // host:port
	Size      resource.Vector
	Priority  int32
	RequestID int64
	Granted   time.Time
	Released  bool
	// Warned is set once any PreemptionMessage has named it. CapacityScheduler does not repeat
	// the message in each reply.
	Warned bool
	// The rest is set once it has completed.
	Ended       time.Time
	Exit        int32
	Diagnostics string
}

// State is what an AM knows. Its own container is not in it.
type State struct {
	// Running is in the order of ids, and includes what is released but not yet
	// reported complete. Completed is in the order of the reports.
	Running, Completed []Container
	// Warned is the latest PreemptionMessage.
	Warned []yarnid.Container
	// Pending is the sum of the asks' counts.
	Pending int
	// Surplus counts grants that no ask wanted any more. They are released at
	// once, and appear in no list.
	Surplus  int
	Headroom resource.Vector
	// Calls counts the answered calls, and Refusal is the latest refusal of one
	// that the AM made by itself.
	Calls   int
	Refusal error
}

// Preempted returns those of Completed that were preempted.
func (s State) Preempted() []Container {
	return slices.DeleteFunc(slices.Clone(s.Completed), func(c Container) bool { return c.Exit != yarn.ExitPreempted })
}

// Total adds up the sizes of containers.
func Total(containers []Container) (sum resource.Vector) {
	for _, c := range containers {
		sum = sum.Plus(c.Size)
	}
	return sum
}

// book is an AM's record of its asks and containers.
type book struct {
	asks             map[askKey]*Ask
	changed          []askKey
	releases         []*yarnpb.ContainerId
	releasing        map[yarnid.Container]bool // released, and not yet reported complete
	blacklist        []string
	blacklistChanged bool
	// resynced is set after a restart of the ResourceManager, which may then repeat completions.
	resynced bool

	// seen has every container that was ever granted, and whether it has ended.
	seen           map[yarnid.Container]bool
	live           map[yarnid.Container]*Container
	completed      []Container
	warned         []yarnid.Container
	headroom       resource.Vector
	surplus, calls int
	refusal        error
}

func newBook() book {
	return book{
		asks: map[askKey]*Ask{}, releasing: map[yarnid.Container]bool{},
		seen: map[yarnid.Container]bool{}, live: map[yarnid.Container]*Container{},
	}
}

// State returns a copy of what the AM knows.
func (a *App) State() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := &a.book
	s := State{
		Completed: slices.Clone(b.completed), Warned: slices.Clone(b.warned),
		Surplus: b.surplus, Headroom: b.headroom, Calls: b.calls, Refusal: b.refusal,
	}
	for _, c := range b.live {
		s.Running = append(s.Running, *c)
	}
	slices.SortFunc(s.Running, func(x, y Container) int { return x.ID.Compare(y.ID) })
	for _, ask := range b.asks {
		s.Pending += ask.Count
	}
	return s
}

// restart begins the book of a later attempt.
func (a *App) restart(kept []*yarnpb.Container) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.book = newBook()
	a.add(kept)
}

func keyOf(c *yarnpb.Container) askKey {
	return askKey{c.GetPriority().GetPriority(), c.GetAllocationRequestId()}
}

// claim sets grants against the asks, and returns those that are still wanted.
func (a *App) claim(grants []*yarnpb.Container) (wanted []*yarnpb.Container) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := &a.book
	for _, c := range grants {
		id, ask := yarnconv.Container(c.Id), b.asks[keyOf(c)]
		switch _, twice := b.seen[id]; {
		case twice:
			a.stage.fault("%s was granted twice", id)
			continue
		case ask == nil:
			a.stage.fault("%s has a priority and request id that were never asked for: %v", id, keyOf(c))
		case ask.Count == 0:
			b.surplus++
			b.release(id)
		default:
			ask.Count--
			wanted = append(wanted, c)
		}
		b.seen[id] = false
	}
	return wanted
}

// replace gives back a container that its node would not start, and asks again.
func (b *book) replace(c *yarnpb.Container) {
	b.release(yarnconv.Container(c.Id))
	b.asks[keyOf(c)].Count++
	b.resend(keyOf(c))
}

func (a *App) record(started []*yarnpb.Container, response *yarnpb.AllocateResponse) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := &a.book
	a.add(started)
	for _, status := range response.CompletedContainerStatuses {
		a.complete(status)
	}
	b.warned = nil
	for _, c := range slices.Concat(response.GetPreempt().GetStrictContract().GetContainer(), response.GetPreempt().GetContract().GetContainer()) {
		b.warned = append(b.warned, yarnconv.Container(c.Id))
	}
	slices.SortFunc(b.warned, yarnid.Container.Compare)
	b.warned = slices.Compact(b.warned)
	for _, id := range b.warned {
		if c := b.live[id]; c != nil {
			c.Warned = true
		}
	}
	b.headroom, _ = yarnconv.Resource(a.stage.options.Types, response.Limit) // Hadoop's may be negative.
	b.calls++
}

// add and complete need the lock.
func (a *App) add(containers []*yarnpb.Container) {
	for _, c := range containers {
		id := yarnconv.Container(c.Id)
		size, err := yarnconv.Resource(a.stage.options.Types, c.Resource)
		if err != nil {
			a.stage.fault("size of %s: %w", id, err)
		}
		a.book.live[id] = &Container{
			ID: id, Node: yarnconv.Node(c.NodeId), Size: size, Priority: keyOf(c).priority, RequestID: keyOf(c).id, Granted: time.Now(),
		}
	}
}

func (a *App) complete(status *yarnpb.ContainerStatus) {
	b, id := &a.book, yarnconv.Container(status.ContainerId)
	if b.seen[id] && !b.resynced {
		a.stage.fault("%s was reported complete twice", id)
	}
	b.seen[id] = true
	delete(b.releasing, id)
	c := b.live[id]
	if c == nil {
		return
	}
	delete(b.live, id)
	c.Ended, c.Exit, c.Diagnostics = time.Now(), status.GetExitStatus(), status.GetDiagnostics()
	b.completed = append(b.completed, *c)
	key := askKey{c.Priority, c.RequestID}
	if ask := b.asks[key]; ask != nil && !c.Released && (c.Exit == yarn.ExitPreempted || c.Exit == yarn.ExitAborted) {
		ask.Count++
		b.resend(key)
	}
}
