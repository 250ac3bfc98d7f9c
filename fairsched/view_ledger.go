package fairsched

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// Reservations returns the ledger, oldest first. No list in it is nil.
func (s *Scheduler) Reservations() []ReservationView {
	views := make([]ReservationView, 0, s.ledger.all.Len())
	for r := range s.ledger.all.All() {
		view := r.view()
		if s.settings.MemoryOnly {
			view.showVCores()
		}
		views = append(views, view)
	}
	return views
}

func (r *reservation) dueAt() time.Time {
	if r.kind == Placeholder {
		return r.group.gang.timer.at
	}
	return r.deadline
}

func (r *reservation) view() ReservationView {
	view := ReservationView{
		ID: r.id, Kind: r.kind, Deadline: r.dueAt(),
		Size: r.size.Plus(r.elsewhere), Held: r.held, TopUp: r.topUp, Served: r.served,
		Victims: make([]VictimView, len(r.victims)), Claims: []ClaimView{},
	}
	if r.under != nil {
		view.Queue, view.Room = r.under.queue.Name, r.claims[0].ask.roomUnderLimits()
	}
	if r.node != nil {
		view.Node = r.node.ID
	}
	for i, v := range r.victims {
		view.Victims[i] = VictimView{Container: v.id, Node: v.node, Size: v.size, State: v.state()}
		if v.elsewhere() && v.container == nil {
			view.Served = view.Served.Plus(v.size)
		}
	}
	if r.kind == Placeholder {
		view.Claims = append(view.Claims, ClaimView{App: r.group.gang.app.id, Size: r.size, Count: 1})
	}
	var asks []*ask
	for _, c := range r.claims {
		i := slices.Index(asks, c.ask)
		if i < 0 {
			i, asks = len(asks), append(asks, c.ask)
			view.Claims = append(view.Claims, ClaimView{App: c.ask.account.app.id, Size: c.ask.size})
		}
		view.Claims[i].Count++
	}
	return view
}

// showVCores gives each container its one vcore, so that the sums still hold.
func (v *ReservationView) showVCores() {
	for i := range v.Claims {
		v.Claims[i].Size[resource.VCores] = 1
	}
	if v.Kind != Preemption {
		v.Size[resource.VCores], v.Held[resource.VCores] = 1, int64(oneIf(v.Held == v.Size))
	}
	for i := range v.Victims {
		victim := &v.Victims[i]
		victim.Size[resource.VCores] = 1
		v.Size[resource.VCores]++
		if victim.State == VictimReleased && victim.Node == v.Node {
			v.Held[resource.VCores]++
		} else if victim.State == VictimReleased {
			v.Served[resource.VCores]++
		}
	}
}
