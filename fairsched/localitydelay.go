package fairsched

import "time"

// localityDelay is how long an ask has waited for the nodes that it prefers.
//
// Hadoop counts the offers that the ask has declined, and makes one at each
// heartbeat of a node with room [FSAppAttempt]. So an ask waits for a part of one
// heartbeat on an empty cluster, and for many containers' ends on a full one.
// Placement here does not follow heartbeats, so the same count is kept on purpose:
// one offer when a node has gained room and the ask's turn comes, and one for each heartbeat's time that it stays
// free.
type localityDelay struct {
	since time.Time
	// missed counts the declined offers, of nodes that stay free up to countedAt.
	missed    float64
	countedAt time.Time
	// gains is the partition's count when the ask last declined.
	gains uint64
	timer timer
}

func (d *localityDelay) restart(now time.Time) { d.since, d.countedAt, d.missed = now, now, 0 }

// delayStage is how far an ask may go, and what must pass before that widens.
type delayStage struct {
	reach  reach
	until  time.Time
	offers float64
}

func (s *Scheduler) stageOf(k *ask) delayStage {
	c, nodes := &s.settings, float64(len(k.account.part.nodes))
	stage := delayStage{until: k.delay.since}
	lasts := func(r reach, delay time.Duration, threshold float64) bool {
		stage = delayStage{r, stage.until.Add(delay), stage.offers + threshold*nodes}
		return s.now.Before(stage.until) || k.delay.missed < stage.offers
	}
	if len(k.hosts) > 0 && lasts(onHost, c.NodeLocalityDelay, c.NodeLocalityThreshold) ||
		len(k.racks) > 0 && lasts(inRack, c.RackLocalityDelay, c.RackLocalityThreshold) {
		return stage
	}
	return delayStage{reach: offRack}
}

// currentReach returns how far the ask may go now.
func (s *Scheduler) currentReach(k *ask) reach {
	if len(k.rows) == 0 {
		return offRack
	}
	return s.stageOf(k).reach
}

// widensAt returns when the stage ends if the nodes that have room keep it.
func (s *Scheduler) widensAt(k *ask, stage delayStage) time.Time {
	offers := stage.offers - k.delay.missed
	if offers <= 0 {
		return stage.until
	}
	beats := offers / float64(max(k.account.part.index.countRoom(k.size), 1))
	if at := s.now.Add(time.Duration(beats*float64(s.settings.HeartbeatInterval)) + time.Millisecond); at.After(stage.until) {
		return at
	}
	return stage.until
}

func (s *Scheduler) countsOffers() bool {
	return s.settings.NodeLocalityThreshold > 0 || s.settings.RackLocalityThreshold > 0
}

// decline notes that the ask's turn has come and that it has taken no node with room. It
// reports whether the ask may go further now, and otherwise has it looked at again when it may.
func (s *Scheduler) decline(k *ask) (widened bool) {
	d, p, before := &k.delay, k.account.part, s.currentReach(k)
	if d.gains != p.gains {
		d.gains = p.gains
		d.missed++
	}
	stage := s.stageOf(k)
	if stage.reach == before && before < offRack && !d.timer.armed() {
		d.countedAt = s.now
		s.timers.set(&d.timer, earlier(s.widensAt(k, stage), s.now.Add(s.settings.HeartbeatInterval)))
	}
	return stage.reach != before
}

func (s *Scheduler) continueDelay(k *ask) {
	beats := float64(s.now.Sub(k.delay.countedAt)) / float64(s.settings.HeartbeatInterval)
	k.delay.missed += beats * float64(k.account.part.index.countRoom(k.size))
	k.unpark()
}
