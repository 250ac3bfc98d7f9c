package fairsched

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// UserView is the state of one user in a leaf, among the nodes with one label.
type UserView struct {
	Usage
	Name, Label string
	Weight      float64
	// Borrowed is the part of Allocated that the limit does not count.
	Borrowed resource.Vector
	// Limit and AMLimit have the weight in them.
	Limit, AMLimit resource.Vector
	// Active is set while the user waits for something, and so counts for the others' limit.
	Active bool
	// As in QueueView, these are the same in every partition.
	PendingApps, ActiveApps int
}

// Users returns the users of a leaf that limits them, by name and then by partition. It walks the
// leaf's applications.
func (s *Scheduler) Users(queueName string) (views []UserView) {
	q := s.queues.Find(queueName)
	if q == nil || q.Users == nil {
		return nil
	}
	active := map[string]int{}
	for _, leaf := range q.accounts {
		for a := range leaf.apps.All() {
			active[a.app.user] += oneIf(a == a.app.home && a.app.running && a.app.served)
		}
	}
	for _, leaf := range q.accounts {
		// In order already, the large views need hardly be moved by the sort below.
		views = slices.Grow(views, len(leaf.users.byName))
		for _, name := range slices.Sorted(maps.Keys(leaf.users.byName)) {
			u := leaf.users.byName[name]
			views = append(views, UserView{
				Usage: u.shownUsage(&s.settings), Name: name, Label: leaf.part.label, Weight: u.user.weight,
				Borrowed: s.settings.shownFor(u.borrowed, u.borrowedCount),
				Limit:    u.userLimit(), AMLimit: u.userAMLimit().Min(leaf.amLimit()), Active: u.user.activity != wantsNothing,
				PendingApps: q.appsBy[name] - active[name], ActiveApps: active[name],
			})
		}
	}
	slices.SortStableFunc(views, func(a, b UserView) int { return cmp.Compare(a.Name, b.Name) })
	return views
}
