package audit

import (
	"fmt"
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// The invariants. Each violation begins with one of these names.
const (
	Conservation = "Conservation"
	Owned        = "Owned"
	Exact        = "Exact"
	Once         = "Once"
	Prompt       = "Prompt"
	Bounded      = "Bounded"
	Drained      = "Drained"
)

// auditor holds what it has worked out for itself.
type auditor struct {
	*State
	nodes map[string]*nodeSums
	// containers has only those that the ledger names.
	containers map[yarnid.Container]*Container
	victimOf   map[yarnid.Container]uint64
	gatherers  map[int]uint64
	totals     []Totals
	claims     []int
	violations []string
}

type nodeSums struct {
	*Node
	running, held resource.Vector
	reservations  []uint64
	waits         int
}

// Audit returns the violations, sorted. The list is empty, not nil, if there are
// none.
func (b *State) Audit() []string {
	a := &auditor{
		State:      b,
		nodes:      make(map[string]*nodeSums, len(b.Nodes)),
		containers: map[yarnid.Container]*Container{},
		victimOf:   map[yarnid.Container]uint64{},
		gatherers:  map[int]uint64{},
		totals:     make([]Totals, len(b.Accounts)),
		claims:     make([]int, len(b.Asks)),
		violations: []string{},
	}
	sums := make([]nodeSums, len(b.Nodes))
	for i := range b.Nodes {
		sums[i].Node = &b.Nodes[i]
		a.nodes[b.Nodes[i].ID] = &sums[i]
	}
	a.findVictims()
	for i := range b.Reservations {
		a.countReservation(&b.Reservations[i])
	}
	for i := range b.Containers {
		a.countContainer(&b.Containers[i])
	}
	for i := range b.Asks {
		a.countAsk(&b.Asks[i], a.claims[i])
	}
	a.countStalled()
	for i := len(b.Accounts) - 1; i >= 0; i-- {
		a.checkAccount(i)
	}
	for i := range sums {
		a.checkNode(&sums[i])
	}
	for i := range b.Reservations {
		a.checkUsable(&b.Reservations[i])
	}
	a.checkDrained()
	slices.Sort(a.violations)
	return a.violations
}

func (a *auditor) findVictims() {
	for i := range a.Reservations {
		for _, v := range a.Reservations[i].Victims {
			a.containers[v.Container] = nil
		}
	}
	for i := range a.Containers {
		if _, named := a.containers[a.Containers[i].ID]; named {
			a.containers[a.Containers[i].ID] = &a.Containers[i]
		}
	}
}

func (a *auditor) report(invariant, format string, args ...any) {
	a.violations = append(a.violations, invariant+": "+fmt.Sprintf(format, args...))
}

func (a *auditor) show(v resource.Vector) string { return "<" + a.Types.Format(v) + ">" }

func add(to *resource.Vector, amount resource.Vector) { *to = to.Plus(amount) }

func (a *auditor) countContainer(c *Container) {
	n := a.nodes[c.Node]
	if n == nil {
		a.report(Conservation, "%s is on a node that is gone", c.ID)
		return
	}
	add(&n.running, *c.Size)
	t := &a.totals[c.Account]
	add(&t.Allocated, *c.Size)
	t.Containers++
	if c.AM {
		add(&t.AM, *c.Size)
	}
	if c.Ganged {
		add(&t.Ganged, *c.Size)
	}
	if c.Preempting {
		add(&t.Preempting, *c.Size)
	}
	if c.Preempting && !c.Stopping {
		add(&t.Warned, *c.Size)
	}
	if c.Preempting || c.Stopping {
		add(&t.WarnedOrStopping, *c.Size)
	}
	reservation := a.victimOf[c.ID]
	if reservation != 0 {
		add(&t.Victims, *c.Size)
	}
	switch {
	case reservation != c.VictimOf:
		a.report(Once, "%s counts itself in reservation %d, but the ledger has it in %d", c.ID, c.VictimOf, reservation)
	case reservation == 0 && c.Preempting && !c.Stopping && !n.Overcommitted:
		a.report(Prompt, "%s is still warned, with no reservation that needs it", c.ID)
	case a.Accounts[c.Account].Finished && !c.Stopping:
		a.report(Drained, "%s was not told to stop when its application ended", c.ID)
	}
}

func (a *auditor) countAsk(k *Ask, claims int) {
	t := &a.totals[k.Account]
	add(&t.Pending, k.Size.Times(k.Pending))
	t.PendingContainers += k.Pending
	t.Claims += claims
	if k.AM {
		t.AMClaims += claims
	}
	app := a.Accounts[k.Account].App
	switch {
	case k.Pending < 0:
		a.report(Conservation, "an ask of %s has %d pending", app, k.Pending)
	case claims > k.Pending:
		a.report(Owned, "an ask of %s has %d claims for %d pending units", app, claims, k.Pending)
	case claims != k.Claims:
		a.report(Owned, "an ask of %s counts %d claims, but the ledger has %d", app, k.Claims, claims)
	case a.Accounts[k.Account].Finished:
		a.report(Drained, "%s has ended but still has an ask", app)
	}
}

// countStalled finds the applications that have nothing but a live AM, and want a task.
func (a *auditor) countStalled() {
	type standing struct{ containers, pending int }
	apps := map[yarnid.App]standing{}
	for i := range a.Accounts {
		if account, t := &a.Accounts[i], &a.totals[i]; account.IsApp {
			s := apps[account.App]
			if s.containers += t.Containers; !t.Placeholders.IsZero() {
				s.containers++
			}
			s.pending += t.PendingContainers
			apps[account.App] = s
		}
	}
	for i := range a.Containers {
		c := &a.Containers[i]
		if !c.AM || c.Preempting || c.Stopping || c.Growing {
			continue
		}
		if s := apps[c.ID.Attempt.App]; s.containers == 1 && s.pending > 0 {
			add(&a.totals[c.Account].Stalled, *c.Size)
		}
	}
}

// checkAccount compares an account whose children are done, and adds it to its
// parent.
func (a *auditor) checkAccount(i int) {
	account, want := &a.Accounts[i], &a.totals[i]
	got := &account.Totals
	var parent *Totals
	if account.Parent >= 0 {
		parent = &a.totals[account.Parent]
	} else {
		parent = &Totals{}
	}
	for _, f := range [...]struct {
		invariant, name string
		got, want, sum  *resource.Vector
	}{
		{Conservation, "allocated", &got.Allocated, &want.Allocated, &parent.Allocated},
		{Conservation, "AM", &got.AM, &want.AM, &parent.AM},
		{Conservation, "pending", &got.Pending, &want.Pending, &parent.Pending},
		{Once, "placeholder", &got.Placeholders, &want.Placeholders, &parent.Placeholders},
		{Once, "reserved", &got.Reserved, &want.Reserved, &parent.Reserved},
		{Once, "being-preempted", &got.Preempting, &want.Preempting, &parent.Preempting},
		{Once, "warned", &got.Warned, &want.Warned, &parent.Warned},
		{Once, "warned or stopping", &got.WarnedOrStopping, &want.WarnedOrStopping, &parent.WarnedOrStopping},
		{Once, "victim", &got.Victims, &want.Victims, &parent.Victims},
		{Once, "claimed", &got.Claimed, &want.Claimed, &parent.Claimed},
		{Once, "claimed AM", &got.ClaimedAM, &want.ClaimedAM, &parent.ClaimedAM},
		{Once, "waiting", &got.Waiting, &want.Waiting, &parent.Waiting},
		{Once, "stalled", &got.Stalled, &want.Stalled, &parent.Stalled},
		{Once, "gang", &got.Ganged, &want.Ganged, &parent.Ganged},
	} {
		if *f.got != *f.want {
			a.report(f.invariant, "the %s total of %s is %s, but its parts sum to %s", f.name, account.name(), a.show(*f.got), a.show(*f.want))
		}
		add(f.sum, *f.want)
	}
	for _, f := range [...]struct {
		invariant, name string
		got, want       int
		sum             *int
	}{
		{Conservation, "containers", got.Containers, want.Containers, &parent.Containers},
		{Conservation, "pending containers", got.PendingContainers, want.PendingContainers, &parent.PendingContainers},
		{Once, "reservations", got.Reservations, want.Reservations, &parent.Reservations},
		{Once, "wait reservations", got.Waits, want.Waits, &parent.Waits},
		{Once, "claims", got.Claims, want.Claims, &parent.Claims},
		{Once, "claims for AMs", got.AMClaims, want.AMClaims, &parent.AMClaims},
	} {
		if f.got != f.want {
			a.report(f.invariant, "%s counts %d %s, but has %d", account.name(), f.got, f.name, f.want)
		}
		*f.sum += f.want
	}
}

func (a *Account) name() string {
	name := "queue " + a.Queue
	if a.IsApp {
		name = a.App.String()
	}
	if a.Label != "" {
		name += " on label " + a.Label
	}
	return name
}

func (a *auditor) checkNode(n *nodeSums) {
	free := n.Capacity.Minus(n.running).Minus(n.held)
	switch {
	case n.Running != n.running || n.Held != n.held:
		a.report(Conservation, "node %s counts %s running and %s held, but has %s and %s", n.ID, a.show(n.Running), a.show(n.Held), a.show(n.running), a.show(n.held))
	case free.HasNegative() != n.Overcommitted:
		a.report(Conservation, "node %s has %s free, and says overcommitted=%t", n.ID, a.show(free), n.Overcommitted)
	case n.Usable && n.Offered != free:
		a.report(Conservation, "node %s offers %s, but has %s free", n.ID, a.show(n.Offered), a.show(free))
	case !n.Usable && !n.Offered.IsZero():
		a.report(Conservation, "node %s offers %s although it takes no work", n.ID, a.show(n.Offered))
	}
	if !slices.Equal(n.Reservations, n.reservations) {
		a.report(Owned, "node %s carries reservations %v, but the ledger has %v there", n.ID, n.Reservations, n.reservations)
	}
	if n.waits > 1 {
		a.report(Owned, "node %s has %d wait reservations", n.ID, n.waits)
	}
}

func (a *auditor) checkDrained() {
	if slices.ContainsFunc(a.Accounts, func(account Account) bool { return account.IsApp }) {
		return
	}
	if len(a.Reservations) > 0 {
		a.report(Drained, "there is no application, but the ledger has %d reservations", len(a.Reservations))
	}
	for i := range a.Accounts {
		if account := &a.Accounts[i]; account.Totals != (Totals{}) {
			a.report(Drained, "there is no application, but %s has totals that are not zero", account.name())
		}
	}
}
