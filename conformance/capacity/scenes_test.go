//go:build conformance

package capacity

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// testScenes plays what generated cases steer clear of, and says what each side must do.
func testScenes(t *testing.T, tw *twins) {
	t.Run("a difference in figures shows", func(t *testing.T) { testComparisonCanFail(t, tw) })
	t.Run("a user at the limit", func(t *testing.T) {
		tw.load(t, below("at", "@.user-limit-factor=0.1"))
		// A tenth of 61 GB is rounded up to 7 GB, of which the AM has one.
		tw.expectTasks(t, tw.run(t, "ann", "at", 1), 20, 7, 6)
	})
	t.Run("a user whose AM is above the limit", func(t *testing.T) {
		tw.load(t, below("above", "@.user-limit-factor=0.01"))
		tw.expectTasks(t, tw.run(t, "ann", "above", 2), 20, 0, 1)
	})
	t.Run("a user whose AM cannot start", func(t *testing.T) {
		tw.load(t, below("held", "@.minimum-user-limit-percent=10"))
		j := tw.run(t, "ann", "held", 2)
		for _, user := range []string{"bob", "cy"} {
			tw.expectFates(t, newJob(user, "held", 8), waits+"root.held", waits+"root.held")
		}
		tw.expectTasks(t, j, 20, 20, 20)
	})
	t.Run("a user's first AM", func(t *testing.T) {
		tw.load(t, below("newcomer", "@.user-limit-factor=0.1"))
		tw.run(t, "ann", "newcomer", 1)
		// A user's AM limit is 1 GB, and the queue's is 7 GB.
		tw.expectFates(t, newJob("bob", "newcomer", 2), waits+"root.newcomer", runs+"root.newcomer")
	})
	t.Run("a label in a leaf of flexible auto-creation", func(t *testing.T) {
		const file = "@.accessible-node-labels.x.capacity=100 @.auto-queue-creation-v2.enabled=true "
		for name, c := range map[string]struct{ template, fate string }{
			"plain":     {"", waits},
			"templated": {"@.auto-queue-creation-v2.template.accessible-node-labels.x.capacity=1w", runs},
		} {
			t.Run(name, func(t *testing.T) {
				tw.load(t, below(name, file+c.template))
				j := newJob("ann", "root."+name+".new", 1)
				j.label = exclusive
				assert.Equal(t, c.fate+"root."+name+".new", tw.start(t, j))
			})
		}
	})
	t.Run("a guarantee above the maximum", func(t *testing.T) {
		tw.load(t, below("cut", "@.maximum-capacity=20 @.user-limit-factor=0.1"))
		// The user limit is a tenth of the guarantee: 7 GB as written, and 2 GB once it is cut.
		tw.expectTasks(t, tw.run(t, "ann", "cut", 1), 20, 7, 1)
	})
	t.Run("the AM limit after a sibling has grown", func(t *testing.T) {
		tw.load(t, keys("", "root.queues=small,large root.small.capacity=10 root.large.capacity=90 root.small.user-limit-factor=10"))
		tw.run(t, "ann", "small", 1)
		tw.expectTasks(t, tw.run(t, "bob", "large", 1), 45, 45, 45)
		// A tenth of what the queue could have was 7 GB, and is 2 GB now.
		tw.expectFates(t, newJob("cy", "small", 3), runs+"root.small", waits+"root.small")
	})
	t.Run("an unmanaged AM", func(t *testing.T) {
		tw.load(t, below("unmanaged", "@.maximum-am-resource-percent=0.03"))
		tw.submit(t, &job{user: "ann", queue: "unmanaged"})
		tw.run(t, "bob", "unmanaged", 1)
		// The limit is 2 GB.
		tw.expectFates(t, newJob("cy", "unmanaged", 1), waits+"root.unmanaged", runs+"root.unmanaged")
	})
	t.Run("a label for which the queue has no key", func(t *testing.T) {
		tw.load(t, keys("", "root.queues=keyed,bare root.keyed.capacity=50 root.bare.capacity=50 root.keyed.accessible-node-labels.x.capacity=100"))
		j := newJob("ann", "bare", 1)
		j.label = exclusive
		assert.Equal(t, waits+"root.bare", tw.start(t, j), "its maximum there is zero")
	})
	t.Run("a label for which the queue has only a maximum", func(t *testing.T) {
		tw.load(t, keys("accessible-node-labels.x", "root.queues=owner,guest root.owner.capacity=50 root.guest.capacity=50 root.owner.@.capacity=100 root.guest.@.maximum-capacity=20"))
		j := newJob("ann", "guest", 1)
		j.label = exclusive
		require.Equal(t, runs+"root.guest", tw.start(t, j))
		tw.expectTasks(t, j, 20, 4, 4)
	})
	t.Run("an idle leaf of legacy auto-creation", func(t *testing.T) {
		tw.load(t, below("made", "@.auto-create-child-queue.enabled=true @.leaf-queue-template.capacity=60 queue-mappings=u:%user:@.%user"))
		tw.kill(t, tw.run(t, "ann", "default", 1))
		tw.submit(t, newJob("bob", "default", 1))
		for on, want := range []float64{hadoop: 0, ours: 60} {
			assert.InDelta(t, want, tw.sides[on].figures(t)["rest root.made.bob capacity"], 0.001)
		}
	})
	// This one comes last, because its node stays.
	t.Run("loans on a non-exclusive label", func(t *testing.T) { testLoans(t, tw) })
}

func testLoans(t *testing.T, tw *twins) {
	tw.load(t, keys("root.borrower", "root.queues=lender,borrower root.lender.capacity=95 root.lender.accessible-node-labels.y.capacity=100 "+
		"@.capacity=5 @.maximum-capacity=10 @.user-limit-factor=100"))
	for _, s := range tw.sides {
		s.addPartition(t, "y", false, resource.Of(20*gb, 20))
	}
	j := tw.run(t, "ann", "borrower", 1)
	// A tenth of the unlabelled node holds the AM and five tasks, and a tenth of the labelled one two more.
	tw.expectTasks(t, j, 40, 25, 7)
	assert.Equal(t, `map[[1024 1] on "":5 [1024 1] on "y":20]`, tw.holding(j, hadoop))
	assert.Equal(t, `map[[1024 1] on "":5 [1024 1] on "y":2]`, tw.holding(j, ours))
}

func testComparisonCanFail(t *testing.T, tw *twins) {
	const file = "@.queues=a,b @.a.capacity=40 @.b.capacity=60 "
	tw.load(t, below("unlike", file))
	require.NoError(t, tw.sides[ours].refresh(t, below("unlike", file+"@.a.capacity=40.01 @.b.capacity=59.99")))
	agree(t, "differences that do not show", func() []string {
		found := fmt.Sprint(figureDifferences(tw.sides[hadoop].figures(t), tw.sides[ours].figures(t)))
		wanted := []string{"rest root.unlike.a capacity:", "rpc root.unlike.a capacity:", "jmx root.unlike.a GuaranteedCapacity: Hadoop 0.4,"}
		return slices.DeleteFunc(wanted, func(key string) bool { return strings.Contains(found, key) })
	})
}

func newJob(user, queue string, amGB int64) *job {
	return &job{user: user, queue: queue, am: resource.Of(amGB*gb, 1), task: resource.Of(gb, 1)}
}

func (tw *twins) run(t *testing.T, user, queue string, amGB int64) *job {
	j := newJob(user, queue, amGB)
	require.Contains(t, tw.start(t, j), runs)
	return j
}

func (tw *twins) expectFates(t *testing.T, j *job, onHadoop, onFairisle string) {
	tw.submit(t, j)
	assert.Equal(t, [2]string{onHadoop, onFairisle}, tw.fates(t, j))
}

func (tw *twins) expectTasks(t *testing.T, j *job, asked, onHadoop, onFairisle int) {
	for on := range tw.sides {
		tw.ask(t, j, on, asked)
	}
	// Hadoop lends only after missed offers, so it gets heartbeats for as long as the count grows.
	for had, still := -1, 0; still < len(tw.sides[hadoop].nodes); still++ {
		tw.collect(t)
		if has := len(j.tasks(hadoop)); has != had {
			had, still = has, -1
		}
	}
	assert.Equal(t, [2]int{onHadoop, onFairisle}, [2]int{len(j.tasks(hadoop)), len(j.tasks(ours))}, "tasks on Hadoop and on Fairisle")
}
