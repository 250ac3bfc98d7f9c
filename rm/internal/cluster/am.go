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

// session is the conversation with a registered AM.
type session struct {
	// last is the last reply, kept for an AM that did not receive it.
	last *Allocation
	// tokens are the nodes for which the AM has a token under tokenKey. One is
	// good until the key rolls or the node registers again.
	tokens   slotSet
	tokenKey int32
	// seen is the last change to a node that the AM was told of.
	seen *nodeChange
}

// needsToken reports whether the AM must be sent a token for the node, and
// takes it that it will be.
func (s *session) needsToken(n *node, key int32) bool {
	if key != s.tokenKey {
		s.tokens, s.tokenKey = nil, key
	}
	return s.tokens.add(n.slot)
}

// AMAddress is what an AM says of itself when it registers.
type AMAddress struct {
	Host        string
	RPCPort     int32
	TrackingURL string
}

// AMRegistration answers an AM's registration.
type AMRegistration struct {
	User, Queue   string
	MaxAllocation resource.Vector
	Submission    *yarnpb.ApplicationSubmissionContext
	// FromPreviousAttempts are the containers of earlier attempts, on the nodes in TokenNodes.
	FromPreviousAttempts []model.Issued
	TokenNodes           []string
}

// appOfAM returns the application of an attempt whose AM may be running.
func (c *Cluster) appOfAM(id yarnid.Attempt) (*app, error) {
	a := c.inState(id, model.AttemptRunning, model.AttemptLaunched, model.AttemptAllocated, model.AttemptFinishing)
	if a == nil {
		return nil, model.Refuse(model.ErrNoAttempt, "Application attempt %s doesn't exist in ApplicationMasterService cache.", id)
	}
	return a, nil
}

// Alive reports whether the attempt's AM may still call.
func (c *Cluster) Alive(id yarnid.Attempt) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.inState(id, model.AttemptFinished); a != nil {
		return a.current().unconfirmed
	}
	_, err := c.appOfAM(id)
	return err == nil
}

// RegisterAM makes the application RUNNING. nodeKey is the id of the key
// with which the caller signs tokens for nodes.
func (c *Cluster) RegisterAM(id yarnid.Attempt, address AMAddress, nodeKey int32) (*AMRegistration, error) {
	// That the application has been launched is stored before its AM sets to
	// work, so that a restart does not take it for one that never ran.
	var launch ticket
	defer func() { c.awaitIfPossible(launch) }()
	c.lock()
	defer c.unlock()
	a, err := c.appOfAM(id)
	if err = cmp.Or(err, model.CheckLength("the AM's host", address.Host, model.MaxPlaceName), checkTrackingURL(address.TrackingURL)); err != nil {
		return nil, err
	}
	at := a.current()
	// An unmanaged AM has no second attempt, so it restarts within its first.
	mayReturn := a.unmanaged && a.keepContainers
	if at.session != nil && !mayReturn {
		return nil, model.Refuse(model.ErrOutOfTurn, "Application Master is already registered : %s", a.id)
	}
	if at.State == model.AttemptAllocated {
		// The AM was quicker than the reply to its own launch.
		c.amLaunched(a)
	}
	at.Host, at.RPCPort, at.OriginalURL = address.Host, address.RPCPort, trackingAddress(address.TrackingURL)
	at.liveness.heard, a.interrupted = c.now, false
	at.session = &session{last: &Allocation{}, seen: c.lastChange}
	c.publisher.note(a)
	a.unsent, a.sent = append(a.sent, a.unsent...), nil
	if at.State == model.AttemptLaunched {
		c.noteLaunch(a)
		c.setAttemptState(a, model.AttemptRunning)
		c.setAppState(a, model.AppRunning)
	}
	if c.journal.failure == nil {
		launch = a.ticket
	}
	return c.amRegistration(a, nodeKey), nil
}

func (c *Cluster) amRegistration(a *app, nodeKey int32) *AMRegistration {
	w := &AMRegistration{User: a.user, Queue: a.queue, MaxAllocation: c.sched.MaxAllocation(a.queue), Submission: a.submission}
	for ct := range a.containers.all() {
		// After a restart of ours, an AM registers again and still knows its own.
		if ct.am || !a.keepContainers || ct.id.Attempt == a.current().ID && !a.unmanaged {
			continue
		}
		w.FromPreviousAttempts = append(w.FromPreviousAttempts, c.issue(ct))
		if a.current().session.needsToken(ct.node, nodeKey) {
			w.TokenNodes = append(w.TokenNodes, ct.node.ID)
		}
	}
	slices.SortFunc(w.FromPreviousAttempts, func(x, y model.Issued) int { return x.ID.Compare(y.ID) })
	return w
}

func trackingAddress(text string) string {
	if text = strings.TrimSpace(text); text != "N/A" {
		return text
	}
	return ""
}

// FinishRequest is what an AM says when it unregisters.
type FinishRequest struct {
	Status                   model.FinalStatus
	Diagnostics, TrackingURL string
}

// FinishAM makes the application FINISHED. A managed AM is left to
// clean up and exit, and its containers are stopped when it has.
func (c *Cluster) FinishAM(id yarnid.Attempt, request FinishRequest) error {
	return c.durably(ofApp(id.App), func() error { return c.finishAM(id, request) })
}

func (c *Cluster) finishAM(id yarnid.Attempt, request FinishRequest) error {
	if c.inState(id, model.AttemptFinishing, model.AttemptFinished) != nil {
		return nil
	}
	a, err := c.registered(id)
	if err = cmp.Or(err, checkTrackingURL(request.TrackingURL)); err != nil {
		return err
	}
	at := a.current()
	at.Diagnostics, at.OriginalURL = c.clip(request.Diagnostics), trackingAddress(request.TrackingURL)
	at.liveness.heard = c.now
	c.setAttemptState(a, model.AttemptFinishing)
	c.conclude(a, model.AppFinished, request.Status, request.Diagnostics)
	for ct := range a.containers.all() {
		// The scheduler has just given their space back.
		if ct.state == model.ContainerAcquired {
			c.drop(ct)
		}
	}
	if a.unmanaged {
		c.amGone(a, 0, "")
	}
	return nil
}

func (c *Cluster) registered(id yarnid.Attempt) (*app, error) {
	a, err := c.appOfAM(id)
	if err == nil && a.current().session == nil {
		return nil, model.Refuse(model.ErrNotRegistered, "AM is not registered for known application attempt: %s or RM had restarted after AM registered. AM should re-register.", id)
	}
	return a, err
}
