package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// session is the conversation with a registered master.
type session struct {
	// last is the last reply, kept for a master that did not receive it.
	last *Allocation
	// tokens are the nodes for which the master has a token under tokenKey. One is
	// good until the key rolls or the node registers again.
	tokens   slotSet
	tokenKey int32
	// seen is the last change to a node that the master was told of.
	seen *nodeChange
}

// needsToken reports whether the master must be sent a token for the node, and
// takes it that it will be.
func (s *session) needsToken(n *node, key int32) bool {
	if key != s.tokenKey {
		s.tokens, s.tokenKey = nil, key
	}
	return s.tokens.add(n.slot)
}

// MasterAddress is what a master says of itself when it registers.
type MasterAddress struct {
	Host        string
	RPCPort     int32
	TrackingURL string
}

// Welcome answers a master's registration.
type Welcome struct {
	User, Queue   string
	MaxAllocation resource.Vector
	Submission    *yarnpb.ApplicationSubmissionContext
	// Kept are the containers of earlier attempts, on the nodes in TokenNodes.
	Kept       []model.Issued
	TokenNodes []string
}

// master returns the application of an attempt whose master may be running.
func (c *Cluster) master(id yarnid.Attempt) (*app, error) {
	a := c.inState(id, model.AttemptRunning, model.AttemptLaunched, model.AttemptAllocated, model.AttemptFinishing)
	if a == nil {
		return nil, model.Refuse(model.ErrNoAttempt, "Application attempt %s doesn't exist in ApplicationMasterService cache.", id)
	}
	return a, nil
}

// Alive reports whether the attempt's master may still call.
func (c *Cluster) Alive(id yarnid.Attempt) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.inState(id, model.AttemptFinished); a != nil {
		return a.current().unconfirmed
	}
	_, err := c.master(id)
	return err == nil
}

// RegisterMaster makes the application RUNNING. nodeKey is the id of the key
// with which the caller signs tokens for nodes.
func (c *Cluster) RegisterMaster(id yarnid.Attempt, address MasterAddress, nodeKey int32) (*Welcome, error) {
	// That the application has been launched is stored before its master sets to
	// work, so that a restart does not take it for one that never ran.
	var launch ticket
	defer func() { c.awaitIfPossible(launch) }()
	c.lock()
	defer c.unlock()
	a, err := c.master(id)
	if err = cmp.Or(err, checkLength("the master's host", address.Host, maxPlaceName), checkTrackingURL(address.TrackingURL)); err != nil {
		return nil, err
	}
	at := a.current()
	// An unmanaged master has no second attempt, so it restarts within its first.
	mayReturn := a.unmanaged && a.keepContainers
	if at.session != nil && !mayReturn {
		return nil, model.Refuse(model.ErrOutOfTurn, "Application Master is already registered : %s", a.id)
	}
	if at.State == model.AttemptAllocated {
		// The master was quicker than the reply to its own launch.
		c.masterLaunched(a)
	}
	at.Host, at.RPCPort, at.OriginalURL = address.Host, address.RPCPort, trackingAddress(address.TrackingURL)
	at.liveness.heard, a.interrupted = c.now, false
	at.session = &session{last: &Allocation{}, seen: c.lastChange}
	a.unsent, a.sent = append(a.sent, a.unsent...), nil
	if at.State == model.AttemptLaunched {
		c.noteLaunch(a)
		c.setAttemptState(a, model.AttemptRunning)
		c.setAppState(a, model.AppRunning)
	}
	if c.journal.failure == nil {
		launch = a.ticket
	}
	return c.welcome(a, nodeKey), nil
}

func (c *Cluster) welcome(a *app, nodeKey int32) *Welcome {
	w := &Welcome{User: a.user, Queue: a.queue, MaxAllocation: c.sched.MaxAllocation(a.queue), Submission: a.submission}
	for ct := range a.containers.all() {
		// After a restart of ours, a master registers again and still knows its own.
		if ct.am || !a.keepContainers || ct.id.Attempt == a.current().ID && !a.unmanaged {
			continue
		}
		w.Kept = append(w.Kept, c.issue(ct))
		if a.current().session.needsToken(ct.node, nodeKey) {
			w.TokenNodes = append(w.TokenNodes, ct.node.ID)
		}
	}
	slices.SortFunc(w.Kept, func(x, y model.Issued) int { return x.ID.Compare(y.ID) })
	return w
}

func trackingAddress(text string) string {
	if text = strings.TrimSpace(text); text != "N/A" {
		return text
	}
	return ""
}

// Farewell is what a master says when it unregisters.
type Farewell struct {
	Status                   model.FinalStatus
	Diagnostics, TrackingURL string
}

// FinishMaster makes the application FINISHED. A managed master is left to
// clean up and exit, and its containers are stopped when it has.
func (c *Cluster) FinishMaster(id yarnid.Attempt, farewell Farewell) error {
	return c.durably(ofApp(id.App), func() error { return c.finishMaster(id, farewell) })
}

func (c *Cluster) finishMaster(id yarnid.Attempt, farewell Farewell) error {
	if c.inState(id, model.AttemptFinishing, model.AttemptFinished) != nil {
		return nil
	}
	a, err := c.registered(id)
	if err = cmp.Or(err, checkTrackingURL(farewell.TrackingURL)); err != nil {
		return err
	}
	at := a.current()
	at.Diagnostics, at.OriginalURL = c.clip(farewell.Diagnostics), trackingAddress(farewell.TrackingURL)
	at.liveness.heard = c.now
	c.setAttemptState(a, model.AttemptFinishing)
	c.conclude(a, model.AppFinished, farewell.Status, farewell.Diagnostics)
	for ct := range a.containers.all() {
		// The scheduler has just given their space back.
		if ct.state == model.ContainerAcquired {
			c.drop(ct)
		}
	}
	if a.unmanaged {
		c.masterGone(a, 0, "")
	}
	return nil
}

func (c *Cluster) registered(id yarnid.Attempt) (*app, error) {
	a, err := c.master(id)
	if err == nil && a.current().session == nil {
		return nil, model.Refuse(model.ErrNotRegistered, "AM is not registered for known application attempt: %s or RM had restarted after AM registered. AM should re-register.", id)
	}
	return a, err
}
