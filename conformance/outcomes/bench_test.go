//go:build conformance

package outcomes

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

var (
	seedFlag = flag.Uint64("seed", 1, "the seed of the workloads")
	rmFlag   = flag.String("rm", "hadoop,hadoop-assignmultiple,fairisle", "the ResourceManagers to play against, with commas between them")
)

func chosenContenders(b *testing.B) (chosen []contender) {
	all := []contender{
		{name: "hadoop", kind: cluster.Hadoop},
		{name: "hadoop-assignmultiple", kind: cluster.Hadoop, site: cluster.Site{"yarn.scheduler.fair.assignmultiple": "true"}},
		fairisle(),
	}
	for name := range strings.SplitSeq(*rmFlag, ",") {
		i := slices.IndexFunc(all, func(c contender) bool { return c.name == name })
		require.GreaterOrEqual(b, i, 0, "-rm: %q is none of %s", name, flag.Lookup("rm").DefValue)
		chosen = append(chosen, all[i])
	}
	return chosen
}

// BenchmarkOutcomes prints one table. It fails if Fairisle leaves a job unfinished.
//
// A workload is played against all its ResourceManagers at once. They mostly wait,
// and whatever else the machine does then disturbs each of them alike.
func BenchmarkOutcomes(b *testing.B) {
	contenders, table, leftByFairisle := chosenContenders(b), tableHead, 0
	for _, w := range workloads(*seedFlag) {
		b.Run(w.name, func(b *testing.B) {
			var beds []*testbed
			for _, c := range contenders {
				beds = append(beds, newTestbed(b, &w, c))
			}
			outcomes := make([]outcome, len(beds))
			var plays sync.WaitGroup
			for i, bed := range beds {
				plays.Go(func() { outcomes[i] = bed.play(b.Context()) })
			}
			plays.Wait()
			for i, c := range contenders {
				require.NoError(b, outcomes[i].total().err, c.name)
				table += fmt.Sprintf("| %s | %s | %s |\n", w.name, c.name, outcomes[i].cells())
				if at := slices.IndexFunc(outcomes[i].jobs, func(r record) bool { return r.endState == unfinished }); at >= 0 {
					b.Logf("%s: the first unfinished job is number %d: %s", c.name, at+1, outcomes[i].jobs[at].standing)
				}
				if c.kind == cluster.Fairisle {
					leftByFairisle += outcomes[i].count(unfinished)
				}
			}
		})
	}
	fmt.Printf("\n%s\n", table)
	assert.Zero(b, leftByFairisle, "jobs that Fairisle left unfinished")
}
