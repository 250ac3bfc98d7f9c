package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Headroom returns how much more the application can expect in its own partition, and by borrowing:
// what is free off its blacklist, under every maximum above it, and within its user's limit or else its
// leaf's fair share; and its own placeholders.
func (s *Scheduler) Headroom(id AppID) resource.Vector {
	app, err := s.apps.Known(id)
	if err != nil {
		return resource.Vector{}
	}
	home, leaf := app.home, app.home.parent
	room, unused := headroomUnder(leaf, app, home.waiting), leaf.share.Beyond(leaf.Used())
	if u := home.above; u.user != nil {
		unused = u.userLimit().Beyond(u.heldByUser().Minus(home.waiting))
	}
	if leaf.queue.AllResources {
		room = room.Min(unused)
	}
	room[resource.Memory] = min(room[resource.Memory], unused[resource.Memory])
	for _, p := range s.partitions {
		if p.lends && app.label == "" {
			room = room.Plus(headroomUnder(app.queue.accounts[p.number], app, resource.Vector{}))
		}
	}
	return room.Plus(home.Placeholders)
}

// headroomUnder counts what the application has reserved itself as room.
func headroomUnder(leaf *account, app *app, reserved resource.Vector) resource.Vector {
	p := leaf.part
	room := p.free.Minus(p.withheld)
	for name := range app.blacklist {
		for _, n := range p.sites[name] {
			if !n.countedWithheld && (name == n.Rack || !app.blacklist[n.Rack]) {
				room = room.Minus(n.countedFree)
			}
		}
	}
	for q := leaf; q != nil; q = q.parent {
		if q.capped {
			room = room.Min(q.max.Beyond(promised(q).Minus(reserved)))
		}
	}
	return room
}
