package fairsched

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
)

// A node that fails every container at once is always the emptiest, and would be given
// all new work. So a quick failure makes its node the last resort for a while. Failures
// of several applications, with no success between them, have it passed over for a
// growing time. After each such rest it gets one container on trial.

const (
	// appsToBlame is how many applications must fail on a node for it to be failing.
	appsToBlame = 2
	// mostBlamingApps bounds what a node remembers.
	mostBlamingApps = 8
	// A rest lasts one failure window, and doubles up to mostRestDoublings times.
	mostRestDoublings = 5
	// forgetAfterDoublings is for how long a node that is given nothing stays suspect.
	forgetAfterDoublings = 6
)

// failureBook is what a partition knows about its nodes' failures.
type failureBook struct {
	// suspects counts the nodes that are not sound.
	suspects int
	// blamedBy counts the nodes by how many applications blame them, from one up.
	blamedBy [mostBlamingApps + 1]int
	failing  chain.List[*node]
}

// blameToFail is how many applications must blame a node for it to stand out. What fails on
// most nodes is the jobs, so it counts from the median node.
func (p *partition) blameToFail() int {
	nodes := 0
	for apps := mostBlamingApps; apps > 0; apps-- {
		if nodes += p.failures.blamedBy[apps]; nodes > max(len(p.nodes)/2, 1) {
			return apps + appsToBlame
		}
	}
	return appsToBlame
}

// mostPassedOver is a third of the nodes, or one of two.
func (p *partition) mostPassedOver() int { return max(len(p.nodes)/3, min(len(p.nodes)-1, 1)) }

type failurePhase uint8

const (
	sound failurePhase = iota
	resting
	awaitingTrial
	onTrial
)

// nodeFailures is a node's record since the last container that did well there.
type nodeFailures struct {
	phase failurePhase
	// timer ends the phase.
	timer timer
	// since is the uptime at which the first container that failed was granted.
	since time.Duration
	// A container granted by lastingBefore had outlived the failure window when the phase began.
	lastingBefore time.Duration
	apps          []AppID
	// rests counts the times that it has been passed over.
	rests int
	// inFailing is linked while the node, and not the applications, is to blame.
	inFailing chain.Link[*node]
}

// passedOver reports whether the node is given nothing for its failures.
func (n *node) passedOver() bool {
	return n.failures.inFailing.Linked() && n.failures.phase != awaitingTrial
}

// trust is how far a node can be relied on to run a container. More is better.
type trust uint8

const (
	doubtful trust = iota
	// proven is for a node with a recent failure that also runs a container of some age.
	proven
	trusted
)

// trustFor leaves a trial to tasks, because an AM that fails may fail its job. One failure is
// not worth a task's locality.
func (n *node) trustFor(k *ask) trust {
	f := &n.failures
	if f.phase == sound || k.kind != AMAsk && (f.phase == awaitingTrial || k.rows[n.Host] != nil) {
		return trusted
	}
	if oldest := n.containers.First(); oldest != nil && oldest.grantedAt <= f.lastingBefore && !f.inFailing.Linked() {
		return proven
	}
	return doubtful
}

func (n *node) lastResortFor(k *ask) bool { return n.trustFor(k) < trusted }

func (s *Scheduler) noteSuccess(c *container) {
	if f := &c.node.failures; f.phase != sound && c.grantedAt >= f.since {
		s.clearFailures(c.node)
	}
	s.creditApp(c)
}

func (s *Scheduler) noteFailure(c *container) {
	n, f, window := c.node, &c.node.failures, s.settings.FailureWindow
	if window <= 0 || c.state == started && s.uptime-c.grantedAt > window || !s.blameForApp(c) {
		return
	}
	if f.phase != sound && s.hasSurvivor(n) {
		s.clearFailures(n)
	}
	if f.phase == sound {
		f.since = c.grantedAt
	}
	if id := c.id.Attempt.App; !slices.Contains(f.apps, id) && len(f.apps) < mostBlamingApps {
		n.setBlamingApps(append(f.apps, id))
	}
	book, wasPassedOver := &n.part.failures, n.passedOver() && f.phase == resting
	enough := n.part.blameToFail()
	for other := range book.failing.All() {
		if len(other.failures.apps) < enough {
			other.failures.inFailing.Leave()
			s.touchNode(other)
		}
	}
	if len(f.apps) >= enough && !f.inFailing.Linked() && book.failing.Len() < n.part.mostPassedOver() {
		book.failing.Push(&f.inFailing, n)
	}
	switch {
	case wasPassedOver:
		// The rest of a burst says nothing new.
	case f.inFailing.Linked():
		s.enterPhase(n, resting, doubled(window, min(f.rests, mostRestDoublings)))
		f.rests++
		s.endReservationsOn(n)
		s.takeBackOn(n)
	default:
		s.enterPhase(n, resting, window)
	}
}

func (n *node) setBlamingApps(apps []AppID) {
	blamedBy := &n.part.failures.blamedBy
	blamedBy[len(n.failures.apps)] -= min(len(n.failures.apps), 1)
	blamedBy[len(apps)] += min(len(apps), 1)
	if n.failures.apps = apps; len(apps) < appsToBlame {
		n.failures.inFailing.Leave()
	}
}

func (s *Scheduler) enterPhase(n *node, phase failurePhase, lasts time.Duration) {
	f := &n.failures
	n.part.failures.suspects += oneIf(phase != sound) - oneIf(f.phase != sound)
	f.lastingBefore = s.uptime - s.settings.FailureWindow
	if f.phase = phase; phase == sound {
		s.timers.stop(&f.timer)
	} else {
		s.timers.set(&f.timer, s.now.Add(lasts))
	}
	s.touchNode(n)
}

// noteTrial is called for each container that the node is given.
func (s *Scheduler) noteTrial(n *node) {
	if n.failures.phase == awaitingTrial {
		s.enterPhase(n, onTrial, s.settings.FailureWindow)
	}
}

// reviewFailures ends a phase.
func (s *Scheduler) reviewFailures(n *node) {
	if n.failures.phase == awaitingTrial || s.hasSurvivor(n) {
		s.clearFailures(n)
	} else {
		s.enterPhase(n, awaitingTrial, doubled(s.settings.FailureWindow, forgetAfterDoublings))
	}
}

// hasSurvivor reports whether a container that came no earlier than the node's first
// failure has outlived the failure window.
func (s *Scheduler) hasSurvivor(n *node) bool {
	for c := range n.containers.Backward() {
		if c.grantedAt < n.failures.since {
			break
		}
		if c.state == started && s.uptime-c.grantedAt >= s.settings.FailureWindow {
			return true
		}
	}
	return false
}

// ForgetFailures gives a node a fresh start, as when it has been restarted.
func (s *Scheduler) ForgetFailures(id string) {
	if n := s.nodes[id]; n != nil {
		s.clearFailures(n)
	}
}

func (s *Scheduler) clearFailures(n *node) {
	n.setBlamingApps(nil)
	n.failures.rests = 0
	s.enterPhase(n, sound, 0)
}
