package fairsched

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// steadyCluster is a contended cluster in which nothing ends by itself, and what
// is killed is asked for again.
type steadyCluster struct {
	*Rig
	random *rand.Rand
	// wants is indexed by the priority of the ask.
	wants []steadyWant
	keys  map[ContainerID]AskKey
}

type steadyWant struct {
	app AppID
	row Ask
}

func newSteadyCluster(t *testing.T, seed uint64) *steadyCluster {
	random := rand.New(rand.NewPCG(seed, 1))
	limit := func() string {
		return []string{"", "", "<weight>3</weight>",
			fmt.Sprintf("<maxResources>%d mb, 99 vcores</maxResources>", 1024*(4+random.IntN(8))),
			fmt.Sprintf("<minResources>%d mb, %d vcores</minResources>", 1024*(2+random.IntN(8)), 3*random.IntN(2)),
		}[random.IntN(5)]
	}
	r := NewRig(t, fmt.Sprintf(`<defaultQueueSchedulingPolicy>%s</defaultQueueSchedulingPolicy>
		<defaultFairSharePreemptionThreshold>%v</defaultFairSharePreemptionThreshold>
		<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
		<defaultMinSharePreemptionTimeout>1</defaultMinSharePreemptionTimeout>
		<queue name="a">%s</queue><queue name="b">%s</queue>
		<queue name="p">%s<queue name="x">%s</queue><queue name="y">%s</queue></queue>`,
		[]string{"fair", "drf"}[random.IntN(2)], []float64{0.5, 1}[random.IntN(2)], limit(), limit(), limit(), limit(), limit()),
		func(s *Settings) { s.GracePeriod, s.SkipNodeMultiplier = 2*time.Second, 1e6 })
	for range 1 + random.IntN(3) {
		r.NewNode(8+4*random.Int64N(3), func(n *NodeSpec) { n.Capacity[resource.VCores] = 8 + random.Int64N(10) })
	}
	return &steadyCluster{Rig: r, random: random, keys: map[ContainerID]AskKey{}}
}

func (c *steadyCluster) submit() {
	size := func() resource.Vector { return resource.Of(1024*(1+c.random.Int64N(4)), 1+c.random.Int64N(3)) }
	spec := c.spec([]string{"a", "b", "p.x", "p.y"}[c.random.IntN(4)])
	row := Ask{Location: Anywhere, Size: size(), Count: 1 + c.random.IntN(12)}
	if c.random.IntN(4) == 0 {
		row.Count = 1 + c.random.IntN(4)
		spec.Gang = &gangtag.Gang{Timeout: time.Hour, Groups: []gangtag.Group{{Name: "w", Count: row.Count, Size: row.Size}}}
	}
	if _, err := c.Submit(spec); err != nil {
		require.ErrorContains(c.t, err, "the gang needs")
		return
	}
	require.NoError(c.t, c.StartAttempt(AttemptID{App: spec.ID, Number: 1}, nil))
	for range 1 + c.random.IntN(2) {
		row.Key.Priority = int32(len(c.wants))
		c.wants = append(c.wants, steadyWant{spec.ID, row})
		require.NoError(c.t, c.UpdateAsks(spec.ID, []Ask{row}))
		row.Size = size()
	}
}

// run plays so many ticks, and returns how many containers were warned or killed.
func (c *steadyCluster) run(ticks int) (harmed int) {
	for range ticks {
		c.Advance(c.now.Add(c.settings.UpdateInterval))
		decisions := c.Step()
		require.False(c.t, c.workLeft, "the scheduler does not come to rest")
		for _, want := range c.wants {
			for _, g := range c.Start(want.app) {
				c.keys[g.ID] = g.Key
				c.wants[g.Key.Priority].row.Count--
			}
		}
		for _, d := range decisions {
			harmed += oneIf(d.Kind == Warned || d.Kind == Killed)
			if d.Kind == Killed {
				c.Exited(d.Container)
				want := &c.wants[c.keys[d.Container].Priority]
				want.row.Count++
				require.NoError(c.t, c.UpdateAsks(want.app, []Ask{want.row}))
			}
		}
	}
	return harmed
}

func TestWithSteadyDemandWarningsAndKillsStop(t *testing.T) {
	const seeds = 1000
	contended := 0
	for seed := range uint64(seeds) {
		c, harmed := newSteadyCluster(t, seed), 0
		for range 3 + c.random.IntN(4) {
			c.submit()
			harmed += c.run(1)
		}
		contended += oneIf(harmed+c.run(80) > 0)
		require.Zero(t, c.run(30), "seed %d", seed)
	}
	require.Greater(t, contended, seeds/2)
}
