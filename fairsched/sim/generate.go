package sim

import (
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Clusters are small and times short, so that events collide.
const (
	gigabyte    = 1024
	label       = "fast"
	gangTimeout = 8 * time.Second
)

func leafNames() []string { return []string{"root.a", "root.b", "root.p.x", "root.p.y", "root.p.new"} }

func (w *world) randomSettings() fairsched.Settings {
	s := fairsched.DefaultSettings()
	s.Types = append(s.Types, resource.Type{Name: "yarn.io/gpu"})
	s.MaxAllocation = resource.Vector{8 * gigabyte, 4, 2}
	s.Preemption, s.UtilizationThreshold = !w.oneIn(8), oneOf(w, 0, 0, 0.8)
	s.GracePeriod, s.KillTimeout, s.WaitTimeout = oneOf(w, 0, time.Second, 3*time.Second), 4*time.Second, 5*time.Second
	s.ReservableNodes, s.PreemptAMs = oneOf(w, 0.05, 1), !w.oneIn(4)
	s.Pack, s.SizeBasedWeight, s.StepLimit = w.oneIn(6), w.oneIn(8), oneOf(w, 2, 30, 30)
	if w.oneIn(4) {
		s.NodeLocalityDelay, s.RackLocalityDelay = 700*time.Millisecond, 700*time.Millisecond
	}
	return s
}

func (w *world) randomConfig() policy.Config {
	if w.site != nil {
		return w.randomCapacityConfig()
	}
	c := fair.Defaults()
	c.DefaultPolicy = oneOf(w, fair.Fair, fair.DRF)
	c.DefaultUserMaxApps = oneOf(w, 2, policy.UnlimitedApps, policy.UnlimitedApps)
	c.Root.Policy = c.DefaultPolicy
	c.Root.FairShareTimeout, c.Root.FairShareThreshold = oneOf(w, 0, time.Second), oneOf(w, 0.5, 1, 1)
	c.Root.MinShareTimeout = oneOf(w, policy.Never, time.Second)
	add := func(parent *fair.Queue, name string, isParent bool) *fair.Queue {
		q := c.Undeclared(parent, parent.Name+"."+name, isParent)
		if !w.plain || w.oneIn(8) {
			w.vary(q)
		}
		parent.Children = append(parent.Children, q)
		return q
	}
	add(c.Root, "a", false)
	if !w.oneIn(8) {
		add(c.Root, "b", w.oneIn(12))
	}
	p := add(c.Root, "p", true)
	add(p, "x", false)
	add(p, "y", false)
	return c
}

func (w *world) vary(q *fair.Queue) {
	q.Weight, q.MaxAMShare = oneOf(w, 1, 1, 1, 2, 3, 0.5, 0), oneOf(w, 0.5, 0.5, 1, -1)
	switch w.random.IntN(8) {
	case 0, 1:
		q.Max.Amount[resource.Memory] = oneOf[int64](w, 3, 4, 6, 8, 12) * gigabyte
	case 2:
		q.Max = fair.Limit{Relative: true, Percent: [resource.MaxTypes]float64{50, 75, 100}}
	}
	if w.oneIn(4) {
		q.Min.Amount = resource.Of(oneOf[int64](w, 2, 4, 8)*gigabyte, oneOf[int64](w, 0, 2, 6))
	}
	if w.oneIn(8) {
		q.MaxApps = 1 + w.random.IntN(2)
	}
	if !q.IsParent && w.oneIn(6) {
		q.Policy = oneOf(w, fair.FIFO, fair.Fair)
	}
	if w.oneIn(12) {
		q.Labels = nil
	}
	q.Preemptable = q.Preemptable && !w.oneIn(12)
	w.note("queue %s: %s, weight %g, min %v, max %v %v%%, %d apps, AM share %g, preemptable %t, labels %q, timeouts %v %v, threshold %g",
		q.Name, q.Policy, q.Weight, q.Min.Amount[:2], q.Max.Amount[:1], q.Max.Percent[:3], q.MaxApps, q.MaxAMShare,
		q.Preemptable, q.Labels, q.MinShareTimeout, q.FairShareTimeout, q.FairShareThreshold)
}

func (w *world) randomCapacity() resource.Vector {
	size := resource.Vector{oneOf[int64](w, 2, 4, 6, 8, 8, 8) * gigabyte, oneOf[int64](w, 3, 8, 8, 8), oneOf[int64](w, 0, 0, 2)}
	clear(size[len(w.settings.Types):])
	return size
}

func (w *world) randomSize() resource.Vector {
	size := resource.Of(oneOf[int64](w, 1, 1, 1, 1, 2, 2, 3, 4)*gigabyte, oneOf[int64](w, 1, 1, 1, 2))
	if !w.plain && w.oneIn(8) {
		size[2] = 1
	}
	clear(size[len(w.settings.Types):])
	return size
}

func (w *world) randomGang() *gangtag.Gang {
	gang := &gangtag.Gang{Timeout: gangTimeout, Hard: w.oneIn(3)}
	for _, name := range []string{"first", "second"}[:1+w.random.IntN(2)] {
		gang.Groups = append(gang.Groups, gangtag.Group{Name: name, Count: 1 + w.random.IntN(3), Size: w.randomSize()})
	}
	return gang
}
