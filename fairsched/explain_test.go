package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// crowded returns a node of 12 GB that queue a fills, and an application in queue
// b that asks for more.
func crowded(t *testing.T, allocations string, want Ask, tweaks ...func(*Settings)) (r *rig, hog, late AppID) {
	r = newRig(t, allocations, tweaks...)
	r.node(12)
	hog = r.app("a")
	r.run(hog, anywhere(12, gb(1)))
	late = r.app("b")
	r.run(late, want)
	return r, hog, late
}

func TestExplainSaysWhyNothingIsPreempted(t *testing.T) {
	for name, c := range map[string]struct {
		allocations string
		size        int64
		tweak       func(*Settings)
		want        string
	}{
		"off":        {preempting, 1, func(s *Settings) { s.Preemption = false }, "Preemption is off: yarn.scheduler.fair.preemption is false."},
		"no timeout": {"", 1, nil, "None: the application holds 0 GB against a fair share of 6 GB, but queue root.b has no <fairSharePreemptionTimeout>."},
		"no timeout for the minimum": {`<queue name="b"><minResources>2048 mb, 1 vcores</minResources></queue>`, 1, nil,
			"None: queue root.b is below its minimum, but has no <minSharePreemptionTimeout>."},
		"gate":       {preempting, 1, func(s *Settings) { s.UtilizationThreshold = 1 }, "None while the cluster is 100% used"},
		"protected":  {preempting + `<queue name="a"><allowPreemptionFrom>false</allowPreemptionFrom></queue>`, 1, nil, "None for now: it is starved, but no node"},
		"over share": {preempting, 7, nil, "None for now: it is starved, but no node"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _, late := crowded(t, c.allocations, anywhere(1, gb(c.size)), func(s *Settings) {
				if c.tweak != nil {
					c.tweak(s)
				}
			})
			e := r.Explain(late)[0]
			assert.Contains(t, e.Preemption, c.want)
			assert.Zero(t, e.PreemptionAt)
			r.pass(time.Minute)
			assert.Empty(t, r.decided(Warned), "and so it turns out")
		})
	}
}

func TestExplainNamesTheTimesAtWhichPreemptionThenActs(t *testing.T) {
	r, hog, late := crowded(t, `<defaultFairSharePreemptionTimeout>30</defaultFairSharePreemptionTimeout>`, anywhere(1, gb(1)))
	r.pass(10 * time.Second)
	e := r.Explain(late)[0]
	assert.Equal(t, "It starts in 20s, when the <fairSharePreemptionTimeout> of queue root.b runs out; victims then have 15s to leave.", e.Preemption)
	assert.Equal(t, []Holder{{Queue: "root.a", App: hog, User: "u", Used: gb(1).Times(12), Share: resource.Of(6*1024, 0)}}, e.Holders)

	r.pass(e.PreemptionAt.Sub(r.now) - time.Millisecond)
	require.Empty(t, r.decided(Warned))
	r.pass(time.Millisecond)
	require.Len(t, r.decided(Warned), 1)

	e = r.Explain(late)[0]
	assert.Equal(t, "Under way: the victims have been warned, and the first is killed in 15s.", e.Preemption)
	cause, at := r.Doom(r.decided(Warned)[0].Container)
	assert.Equal(t, e.PreemptionAt, at)
	r.pass(at.Sub(r.now))
	require.Len(t, r.decided(Killed), 1)
	assert.Equal(t, cause, r.decided(Killed)[0].Cause)
	assert.Equal(t, late, cause.For)
	assert.Contains(t, cause.Choice, "It had run for 30s when it was warned, and its application holds 12 GB against a fair share of 6 GB.")
}

func TestTheRemedyWorksAndLessWouldNot(t *testing.T) {
	for _, c := range []struct {
		remedy, before, tooLittle, enough string
		file                              func(string) string
	}{
		{"Raise <maxResources> of queue root.a to 6 GB or more.", "4096", "6143", "6144",
			func(v string) string {
				return `<queue name="a"><maxAMShare>-1</maxAMShare><maxResources>` + v + ` mb, 9 vcores</maxResources></queue>`
			}},
		{"Raise <maxAMShare> of queue root.a to 0.5 or more.", "0.34", "0.49", "0.5",
			func(v string) string { return `<queue name="a"><maxAMShare>` + v + `</maxAMShare></queue>` }},
		{"Raise <maxRunningApps> of queue root.a to 3 or more.", "1", "2", "3",
			func(v string) string { return `<queue name="a"><maxRunningApps>` + v + `</maxRunningApps></queue>` }},
		{"Raise <maxRunningApps> of user u to 3 or more; without one, <userMaxAppsDefault> applies.", "1", "2", "3",
			func(v string) string { return `<user name="u"><maxRunningApps>` + v + `</maxRunningApps></user>` }},
	} {
		t.Run(c.remedy, func(t *testing.T) {
			r := newRig(t, c.file(c.before))
			r.node(12)
			first := r.app("a", master(gb(2)))
			r.app("a", master(gb(2)))
			last := r.app("a", master(gb(2)))
			e := r.Explain(last)[0]
			assert.Equal(t, c.remedy, e.Remedy)
			assert.Equal(t, first, e.Holders[0].App)
			r.Reload(parse(t, c.file(c.tooLittle)))
			r.step()
			assert.Zero(t, r.usedGB(last))
			r.Reload(parse(t, c.file(c.enough)))
			r.step()
			assert.Positive(t, r.usedGB(last))
		})
	}
}

func TestNoLargerShareIsAdvisedToAQueueThatHasEverything(t *testing.T) {
	r := newRig(t, preempting)
	r.node(4)
	alone := r.app("a")
	r.run(alone, anywhere(5, gb(1)))
	e := r.Explain(alone)[0]
	assert.Equal(t, "Add nodes, or end other work in queue root.a: its share is the whole cluster already.", e.Remedy)
	assert.Equal(t, "None: the application holds 4 GB against a fair share of 4 GB, and is starved only below 100% of that (<fairSharePreemptionThreshold>).", e.Preemption)
	r.app("b")
	assert.Equal(t, "Add nodes, or give queue root.a a larger share with <weight> or <minResources>.", r.Explain(alone)[0].Remedy)
}

func TestExplainQueueGroupsItsApplicationsByCause(t *testing.T) {
	r := newRig(t, `<queue name="p"><queue name="a"><maxRunningApps>1</maxRunningApps></queue><queue name="b"/></queue>`)
	r.node(4)
	full := r.app("p.b")
	r.run(full, anywhere(5, gb(1)))
	r.app("p.a")
	held := r.app("p.a")
	r.app("p.a")
	r.run(r.app("elsewhere"), anywhere(1, gb(1)))

	e, found := r.ExplainQueue("p")
	require.True(t, found)
	assert.Equal(t, 3, e.Waiting)
	require.Len(t, e.Causes, 2)
	assert.Equal(t, QueueCause{r.Explain(held)[0], 2, held}, e.Causes[0])
	assert.Equal(t, QueueCause{r.Explain(full)[0], 1, full}, e.Causes[1])
	_, found = r.ExplainQueue("none")
	assert.False(t, found)
}
