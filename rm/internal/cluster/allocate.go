package cluster

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// AllocateCall is an AM's heartbeat.
type AllocateCall struct {
	Attempt yarnid.Attempt
	// ResponseID is that of the last reply that the AM received.
	ResponseID  int32
	Progress    float32
	TrackingURL string

	Asks                         []fairsched.Ask
	Release                      []yarnid.Container
	Resizes                      []Resize
	Blacklist, BlacklistRemovals []string
	// NodeKey is the id of the key with which the caller signs tokens for nodes.
	NodeKey int32
}

// Allocation answers an AllocateCall. It must not be changed.
type Allocation struct {
	ResponseID int32
	User       string
	Priority   int32
	Headroom   resource.Vector
	NodeCount  int

	// FromPreviousAttempts are containers of earlier attempts that turned up late.
	Granted, FromPreviousAttempts []model.Issued
	// TokenNodes are the nodes for which the AM needs a new token.
	TokenNodes []string
	Completed  []Completion
	// Warned will be preempted unless they are released or reprieved.
	Warned         []yarnid.Container
	Resized        []Resized
	ResizeRefusals []ResizeRefusal
	ChangedNodes   []model.Node

	// readers counts those who have been given it and are not Done.
	readers atomic.Int32
}

// nextResponseID wraps as Hadoop's does.
func nextResponseID(id int32) int32 { return (id + 1) & math.MaxInt32 }

// Allocate applies an AM's changes, all or none, and returns its news. What
// it asks for and fits is granted in the same reply.
func (c *Cluster) Allocate(call *AllocateCall) (*Allocation, error) {
	c.lock()
	defer c.unlock()
	a, err := c.registered(call.Attempt)
	if err != nil {
		return nil, err
	}
	at := a.current()
	last := at.session.last
	if at.State == model.AttemptFinishing {
		// Its heartbeat thread may run on for a moment, and would take an error
		// for a failure. This does not put off the attempt's expiry.
		return &Allocation{ResponseID: nextResponseID(call.ResponseID), Priority: a.priority}, nil
	}
	at.liveness.heard = c.now
	if call.ResponseID != last.ResponseID {
		if nextResponseID(call.ResponseID) == last.ResponseID {
			return last.lend(), nil
		}
		// AMRMClientUtils parses this text.
		return nil, model.Refuse(model.ErrOutOfTurn, "Invalid responseId in AllocateRequest from application attempt: %s, expect responseId to be %d but get %d",
			at.ID, last.ResponseID, call.ResponseID)
	}
	if err := c.applyChanges(a, call); err != nil {
		return nil, err
	}
	refusals := c.resizeAll(a, call.Resizes)
	c.settle()
	if _, err := c.registered(call.Attempt); err != nil {
		return nil, err
	}
	reply := c.allocateResponse(a, call.NodeKey)
	reply.ResponseID, reply.ResizeRefusals = nextResponseID(call.ResponseID), refusals
	at.session.last = reply
	return reply.lend(), nil
}

const releasedByApp = "Container released by application"

func (c *Cluster) applyChanges(a *app, call *AllocateCall) error {
	if err := c.checkChanges(a, call); err != nil {
		return err
	}
	if len(call.Asks) > 0 {
		if err := c.sched.UpdateAsks(a.id, call.Asks); err != nil {
			return err
		}
	}
	if len(call.Blacklist)+len(call.BlacklistRemovals) > 0 {
		if err := c.sched.UpdateBlacklist(a.id, call.Blacklist, call.BlacklistRemovals); err != nil {
			return err
		}
	}
	for _, id := range call.Release {
		if ct := a.containers.get(id); ct != nil {
			c.release(ct, releasedByApp)
		} else {
			c.releaseUnseen(id)
		}
	}
	a.progress = 0
	if call.Progress > 0 { // and so not NaN
		a.progress = min(call.Progress, 1)
	}
	if url := trackingAddress(call.TrackingURL); url != "" && url != a.current().OriginalURL {
		a.current().OriginalURL = url
		c.publisher.note(a)
	}
	return nil
}

func (c *Cluster) checkChanges(a *app, call *AllocateCall) error {
	if slices.Contains(call.Blacklist, fairsched.Anywhere) {
		return model.Refuse(model.ErrBlacklist, "Cannot add * to the blacklist!")
	}
	for _, name := range call.Blacklist {
		if err := model.CheckLength("a name for the blacklist", name, model.MaxPlaceName); err != nil {
			return model.Refuse(model.ErrBlacklist, "%v", err)
		}
	}
	if err := checkTrackingURL(call.TrackingURL); err != nil {
		return err
	}
	for _, id := range call.Release {
		if id.Attempt.App != a.id || id == a.current().Container {
			return model.Refuse(model.ErrRelease, "Cannot release container %s: it is not a task of %s", id, a.id)
		}
	}
	for i := range call.Asks {
		// An ask can be cancelled even if its label has been removed since.
		if ask := &call.Asks[i]; ask.Count > 0 {
			if err := c.checkLabel(ask.Label); err != nil {
				return err
			}
		}
	}
	return c.checkAskLimit(a, call)
}

func (c *Cluster) allocateResponse(a *app, nodeKey int32) *Allocation {
	s := a.current().session
	c.collected = c.sched.AppendCollected(c.collected[:0], a.id)
	grants := c.collected
	room := s.last
	if room.readers.Load() > 0 {
		room = &Allocation{}
	}
	reply := &Allocation{
		User:                 a.user,
		Priority:             a.priority,
		NodeCount:            c.nodesIn[model.NodeRunning] + c.nodesIn[model.NodeDecommissioning],
		Granted:              refill(room.Granted, len(grants)),
		Completed:            refill(room.Completed, len(a.unsent)),
		FromPreviousAttempts: c.takeLateRecovered(a),
		Resized:              c.takeResized(a),
		ChangedNodes:         c.changedNodes(s),
	}
	for _, done := range a.sent {
		if c.acknowledgeExit(done.container) {
			a.spares.put(done.container)
		}
	}
	offerToken := func(n *node) {
		if s.needsToken(n, nodeKey) {
			reply.TokenNodes = append(reply.TokenNodes, n.ID)
		}
	}
	for i := range grants {
		ct := c.track(a, &grants[i], c.now)
		reply.Granted[i] = c.issue(ct)
		offerToken(ct.node)
	}
	for i := range reply.Resized {
		offerToken(c.nodes[reply.Resized[i].Node])
	}
	for i := range reply.FromPreviousAttempts {
		offerToken(c.nodes[reply.FromPreviousAttempts[i].Node])
	}
	for i, done := range a.unsent {
		reply.Completed[i] = Completion{done.container.id, done.exit, done.diagnostics}
	}
	clear(a.sent)
	a.sent, a.unsent = a.unsent, a.sent[:0]
	reply.Headroom = c.sched.Headroom(a.id)
	reply.Warned = c.sched.Warned(a.id)
	return reply
}

// nodeChange is a link in the list of nodes whose state has changed. Each
// AM keeps its place in the list, so a change costs the same however many
// AMs there are, and the links that all have passed become garbage.
type nodeChange struct {
	node *node
	// registered marks no change of state, but that tokens for the node are void.
	registered bool
	next       *nodeChange
}

func (c *Cluster) announce(change *nodeChange) { c.lastChange.next, c.lastChange = change, change }

// changedNodes returns each node that has changed since the AM's last
// call, as it is now.
func (c *Cluster) changedNodes(s *session) (nodes []model.Node) {
	if s.seen.next == nil {
		return nil
	}
	position := map[string]int{}
	for ; s.seen.next != nil; s.seen = s.seen.next {
		n := s.seen.next.node
		if s.seen.next.registered {
			s.tokens.remove(n.slot)
			continue
		}
		if i, listed := position[n.ID]; listed {
			nodes[i] = n.report(c.sched)
			continue
		}
		position[n.ID] = len(nodes)
		nodes = append(nodes, n.report(c.sched))
	}
	return nodes
}
