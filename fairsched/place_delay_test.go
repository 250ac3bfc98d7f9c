package fairsched

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func halfThresholds(s *Settings) {
	s.NodeLocalityThreshold, s.RackLocalityThreshold, s.SkipNodeMultiplier = 0.5, 0.5, 1e6
}

// mapJob asks as MapReduce does: a row for each host that has a replica of a pending map.
type mapJob struct {
	id      AppID
	maps    [][3]string
	hosts   []string
	running int
}

func (j *mapJob) rows() []Ask {
	total := AnyNode(len(j.maps), GB(1))
	rows := []Ask{total, At("/r1", total)}
	counts := map[string]int{}
	for _, replicas := range j.maps {
		for _, host := range slices.Compact(slices.Sorted(slices.Values(replicas[:]))) {
			counts[host]++
		}
	}
	for _, host := range j.hosts {
		row := At(host, total)
		row.Count = counts[host]
		rows = append(rows, row)
	}
	return rows
}

// A delay of half a heartbeat, which is right on an empty cluster, would leave many without.
func TestMapsOnAFullClusterWaitForTheirData(t *testing.T) {
	const nodes, slots, waitingJobs, tasks = 200, 8, 40, 4000
	random := rand.New(rand.NewPCG(1, 2))
	r := NewRig(t, "", halfThresholds)
	for range nodes {
		r.NewNode(slots)
	}
	var jobs []*mapJob
	var running []Grant
	owner, local, granted, busy := map[AppID]*mapJob{}, 0, 0, 0
	for ended := 0; ended < tasks; ended++ {
		for jobs = slices.DeleteFunc(jobs, func(j *mapJob) bool { return len(j.maps) == 0 }); len(jobs) < waitingJobs; {
			j := &mapJob{id: r.NewApp("q")}
			for range 20 + random.IntN(81) {
				j.maps = append(j.maps, [3]string{r.nodeIDs[random.IntN(nodes)], r.nodeIDs[random.IntN(nodes)], r.nodeIDs[random.IntN(nodes)]})
				j.hosts = append(j.hosts, j.maps[len(j.maps)-1][:]...)
			}
			j.hosts = slices.Compact(slices.Sorted(slices.Values(j.hosts)))
			jobs, owner[j.id] = append(jobs, j), j
			require.NoError(t, r.UpdateAsks(j.id, j.rows()))
		}
		r.Advance(r.now.Add(50 * time.Millisecond))
		r.Step()
		for _, j := range jobs {
			grants := r.Start(j.id)
			for _, g := range grants {
				i := slices.IndexFunc(j.maps, func(replicas [3]string) bool { return slices.Contains(replicas[:], g.Node) })
				if ended > nodes*slots/2 {
					local, granted = local+oneIf(i >= 0), granted+1
				}
				j.maps, j.running, running = slices.Delete(j.maps, max(i, 0), max(i, 0)+1), j.running+1, append(running, g)
			}
			if len(grants) > 0 {
				require.NoError(t, r.UpdateAsks(j.id, j.rows()))
			}
		}
		busy += len(running)
		i := random.IntN(len(running))
		r.Exited(running[i].ID)
		j := owner[running[i].ID.Attempt.App]
		if j.running--; j.running+len(j.maps) == 0 {
			r.RemoveApp(j.id)
		}
		running = slices.Delete(running, i, i+1)
	}
	t.Logf("%d of %d maps were local", local, granted)
	assert.GreaterOrEqual(t, float64(local)/float64(granted), 0.99)
	assert.GreaterOrEqual(t, float64(busy)/(tasks*nodes*slots), 0.99, "and the cluster stayed full")
}

func TestOnAnEmptyClusterAnAskWaitsForAPartOfAHeartbeat(t *testing.T) {
	r := NewRig(t, "", halfThresholds)
	for range 20 {
		r.NewNode(4)
	}
	app, total := r.NewApp("q"), AnyNode(1, GB(1))
	require.Empty(t, r.Run(app, total, At("absent", total)))
	r.Pass(300 * time.Millisecond)
	require.Equal(t, ReasonLocalityDelay, r.Why(app)[0].Code)
	r.Pass(200 * time.Millisecond)
	assert.Len(t, r.Start(app), 1)
}

func TestANodeKeepsItsContainersWhenItsRackIsCorrected(t *testing.T) {
	r := NewRig(t, "")
	node, app := r.NewNode(4), r.NewApp("q")
	r.Run(app, AnyNode(1, GB(1)))
	total := AnyNode(1, GB(2))
	inRack := At("/r2", total)
	total.Strict = true
	require.Empty(t, r.Run(app, total, inRack))
	r.SetNodeRack(node, "/r2")
	r.Drain()
	assert.Len(t, r.Start(app), 1)
	assert.Equal(t, resource.Of(3*1024, 2), r.Cluster().Allocated)
}
