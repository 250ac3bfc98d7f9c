package fairsched

// passesAMLimit checks an AM against the limits on AMs, and bars its shape from
// its leaf if it fails.
func (k *ask) passesAMLimit() bool {
	if k.kind != AMAsk || k.barringAMLimit() == nil && k.amsWaitFor() == nil {
		return true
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

// readmitAMs lets the leaf's waiting AMs try again.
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
	for leaf := range p.amBarred.All() {
		if leaf.barredAMs.has(slot) {
			leaf.readmitAMs()
		}
	}
}
