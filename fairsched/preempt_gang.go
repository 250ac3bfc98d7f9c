package fairsched

// planForGang preempts for every unplaced member, or for none.
func (pn *planner) planForGang(g *gang) bool {
	d := draft{planner: pn, right: pn.Rights().gangEntitlement(g)}
	if d.ground == notOwed || g.preemptionClaims() > 0 || g.unplaced() == 0 || g.tooLarge || g.waitsForUserLimit() || pn.now.Before(g.restUntil) || pn.gangs.BarredFromStarting(g) {
		return false
	}
	if gatherer := pn.gangs.gatherer; g.comesAfter(pn.apps.byID[g.ahead]) || gatherer != nil && g.comesAfter(gatherer.app) {
		return false
	}
	for _, m := range g.everyGroup() {
		for range m.ask.pending {
			if !d.add(m.ask) {
				d.discard()
				return false
			}
		}
	}
	d.commit()
	pn.gangs.Wake()
	return true
}

// comesAfter reports whether the other application is a senior one of the same leaf. Being
// starved is no way past its gang.
func (g *gang) comesAfter(other *app) bool {
	return other != nil && other.home.parent == g.app.home.parent && compareSeniority(other, g.app) < 0
}
