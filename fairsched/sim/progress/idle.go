package progress

import (
	"slices"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// demandNoIdleSpace looks for a node with room for a job that waits and may use it.
func (w *world) demandNoIdleSpace(p *picture) {
	for _, j := range w.live {
		size := j.waitsFor()
		for _, n := range w.nodes {
			if j.waits() && size.FitsIn(p.free[n.ID]) && p.mayAsk(j) && p.withinLimits(j, size) && !p.isDelayed(j, n) {
				w.fail(NoIdleSpace, "job %d waits for <%s>, and %s has <%s> free", j.id.App.Seq, w.settings.Types.Format(size), n.ID, w.settings.Types.Format(p.free[n.ID]))
				return
			}
		}
	}
}

func (p *picture) withinLimits(j *job, size resource.Vector) bool {
	leaf := p.queues[j.queue]
	firstAM := leaf.ams.IsZero() && p.bounds == nil
	for q := leaf; q != nil; q = q.parent {
		if !size.FitsIn(q.max.Beyond(q.used.Plus(q.claimed).Plus(q.reserved))) {
			return false
		}
		whole := q.max
		if q.parent == nil {
			whole = p.capacity()
		}
		firstAM = firstAM && fitsInPart(q.ams.Plus(size), leaf.settings.MaxAMShare, whole)
	}
	return j.hasAM || firstAM || p.withinAMShare(leaf, size)
}

// isDelayed reports whether a locality delay, or for an AM a reservation that waits for
// AMs to end, may be what keeps the job off the node.
func (p *picture) isDelayed(j *job, n fairsched.NodeSpec) bool {
	if j.hasAM {
		host := j.stages[j.stage].host
		return (p.settings.NodeLocalityThreshold > 0 || p.bounds != nil) && host != "" && host != n.Host
	}
	return p.amsWait(j) || slices.ContainsFunc(p.ledger, func(r fairsched.ReservationView) bool { return r.Kind == fairsched.Wait && r.Node == n.ID })
}

// amsWait reports whether another job gathers room under a limit of the job's queues.
func (p *picture) amsWait(j *job) bool {
	return slices.ContainsFunc(p.ledger, func(r fairsched.ReservationView) bool {
		return r.Queue != "" && contains(r.Queue, j.queue) && r.Claims[0].App != j.id.App
	})
}
