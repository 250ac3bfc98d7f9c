//go:build conformance

package capacity

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
)

var users = []string{"ann", "bob", "cy", "dee"}

// grow has one job ask for tasks while no other does, and then withdraw what it did not get.
func (tw *twins) grow(t *testing.T, j *job, count int) {
	for on := range tw.sides {
		tw.ask(t, j, on, count)
	}
	agree(t, "the containers", func() []string {
		tw.collect(t)
		// A user without a task is served whatever the limit.
		if mine := len(j.tasks(ours)); len(j.tasks(hadoop)) == mine+1 && mine > 0 && tw.atUserLimit(j, tw.sides[hadoop].tree(t)) {
			tw.ask(t, j, hadoop, 0)
			tw.releaseLast(t, j, hadoop)
		} else if len(j.tasks(hadoop)) == 0 && mine == 1 && tw.isOnlyTaskOfUser(j) && tw.hadoopHasRoom(t, j) {
			tw.ask(t, j, ours, 0)
			tw.releaseLast(t, j, ours)
		}
		return tw.placementDifferences()
	})
	t.Logf("it gets %d of %d tasks", len(j.tasks(ours)), count)
	for on, s := range tw.sides {
		tw.ask(t, j, on, 0)
		s.settle(t)
	}
}

func (tw *twins) isOnlyTaskOfUser(j *job) bool {
	for _, other := range tw.jobs {
		if other != j && other.user == j.user && other.queue == j.queue && other.label == j.label && len(other.tasks(ours)) > 0 {
			return false
		}
	}
	return true
}

// hadoopHasRoom reports whether all that Fairisle has granted is within Hadoop's maximums.
func (tw *twins) hadoopHasRoom(t *testing.T, j *job) bool {
	for _, q := range tw.sides[hadoop].tree(t).all()[1:] {
		var total amount
		for _, leaf := range q.all() {
			used, _ := tw.usersOf(leaf.QueuePath, j.label)
			for _, one := range used {
				total = total.plus(one)
			}
		}
		if _, most := q.bounds(j.label); total[0] > most[0] || tw.dominant && total[1] > most[1] {
			return false
		}
	}
	return true
}

// playLimits starts jobs one after the other, and each takes what the limits leave it.
func (tw *twins) playLimits(t *testing.T, g *generator) {
	for range 7 {
		j := &job{
			user: pick(g, users...), queue: pick(g, g.targets...),
			am: resource.Of(pick[int64](g, gb, gb, 2*gb, 3*gb), 1), task: resource.Of(pick[int64](g, gb, gb, 1500, 3*gb), pick[int64](g, 1, 1, 2, 4)),
		}
		if g.labelled && g.IntN(3) == 0 {
			j.label = exclusive
		}
		tw.updateHadoop(t)
		if isRunning(tw.start(t, j)) {
			tw.grow(t, j, pick(g, 2, 5, 40, 40))
		}
	}
}

// playOrder fills the cluster, and then frees one container at a time for jobs that all want more.
func (tw *twins) playOrder(t *testing.T, g *generator) {
	small := resource.Of(gb, 1)
	for range 5 {
		j := &job{user: pick(g, users...), queue: pick(g, g.leaves[:min(3, len(g.leaves))]...), priority: g.Int32N(3), am: small, task: small}
		if isRunning(tw.start(t, j)) {
			tw.grow(t, j, 1+g.IntN(4))
		}
	}
	rivals := tw.jobs
	holder := &job{user: "player", queue: g.leaves[len(g.leaves)-1], am: small, task: small}
	require.True(t, isRunning(tw.start(t, holder)))
	tw.grow(t, holder, 100)
	for _, j := range rivals {
		count := 20 + g.IntN(20)
		for on := range tw.sides {
			tw.ask(t, j, on, count)
		}
	}
	tree := tw.sides[hadoop].tree(t)
	for turn := range 12 {
		tw.releaseLast(t, holder, ours)
		for _, j := range rivals {
			// A request for no place keeps its user active, but makes Hadoop pass the user over as Fairisle does.
			j.apps[hadoop].Ask(play.Ask{Size: j.task, Count: j.apps[hadoop].State().Pending, Strict: tw.atUserLimit(j, tree)})
			tw.sides[hadoop].call(t, j.apps[hadoop])
		}
		tw.releaseLast(t, holder, hadoop)
		agree(t, "the containers", func() []string {
			tw.collect(t)
			return tw.placementDifferences()
		})
		var counts []int
		for _, j := range rivals {
			counts = append(counts, len(j.tasks(ours)))
		}
		t.Logf("after turn %d the jobs have %v tasks", turn, counts)
	}
}
