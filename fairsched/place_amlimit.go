package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/internal/chain"
)

// passesAMLimit checks an AM against the limits on AMs, and bars its shape from
// its leaf if it fails.
func (k *ask) passesAMLimit() bool {
	if k.kind != AMAsk || k.barringQueueAMLimit() == nil && k.queuesAMsWaitFor() == nil {
		return k.kind != AMAsk || k.passesUserAMLimit()
	}
	// A shared slot cannot be barred without barring its other shapes.
	if leaf, p := k.account.parent, k.account.part; len(p.shapes.slots[k.shape.slot]) == 1 {
		leaf.barredAMs.add(k.shape.slot)
		p.amBarred.Push(&leaf.inAMBarred, leaf)
		if others := k.otherAMs(leaf); !leaf.withinAMShare(k.size, others) && k.size.FitsIn(leaf.highestAMLimit().Beyond(others)) {
			p.amShort.Push(&leaf.inAMShort, leaf)
		}
		leaf.touch()
	}
	return false
}

func (k *ask) passesUserAMLimit() bool {
	if !k.overUserAMLimit() && k.usersAMsWaitFor() == nil {
		return true
	}
	if u, p := k.account.above, k.account.part; len(p.shapes.slots[k.shape.slot]) == 1 && !u.barredAMs.has(k.shape.slot) {
		users := u.parent.users
		users.amsBarred, users.amLimit = true, u.queue.Users.AMLimit(users.amBasis(), 1)
		u.barredAMs.add(k.shape.slot)
		p.userAMBarred.Push(&u.inAMBarred, u)
		u.touch()
	}
	return false
}

// readmitUsersAMs is for the users of the leaves whose limit for them has risen.
func (p *partition) readmitUsersAMs() {
	p.usersToReadmit = false
	for u := range p.userAMBarred.All() {
		if !u.parent.users.amsBarred {
			u.readmitAMs()
		}
	}
}

// readmitAMs lets the leaf's or the user's waiting AMs try again.
func (a *account) readmitAMs() {
	if a.inAMBarred.Linked() {
		a.inAMBarred.Leave()
		a.inAMShort.Leave()
		a.barredAMs = shapeSet{}
		a.touch()
	}
}

// readmitAMs does so in every leaf, since a first AM may wait for the end of any
// other.
func (p *partition) readmitAMs() {
	for leaf := range p.amBarred.All() {
		leaf.readmitAMs()
	}
}

// unbarSlot forgets what was barred under a slot that has gained a new shape.
func (p *partition) unbarSlot(slot int) {
	for _, list := range [...]*chain.List[*account]{&p.amBarred, &p.userAMBarred} {
		for a := range list.All() {
			if a.barredAMs.has(slot) {
				a.readmitAMs()
			}
		}
	}
}

// readmitAllAMs is for when the limits themselves have changed.
func (p *partition) readmitAllAMs() {
	p.readmitAMs()
	for u := range p.userAMBarred.All() {
		u.readmitAMs()
	}
}
