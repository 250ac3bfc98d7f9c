package simulate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkBusyHours plays about 50,000 tasks in 50 queues on a full cluster.
func BenchmarkBusyHours(b *testing.B) {
	random, jobs := rand.New(rand.NewPCG(1, 0)), &strings.Builder{}
	for i := range 1000 {
		fmt.Fprintf(jobs, "j%d,%ds,q%d,1g,%d,%dg,%ds\n", i, random.IntN(8640), random.IntN(50), 1+random.IntN(100), 1<<random.IntN(4), 30+random.IntN(1500))
	}
	r := request(b, 64, preempting, columns+jobs.String())
	r.Nodes = 250
	setup, err := Load(r)
	require.NoError(b, err)
	for b.Loop() {
		_, err := setup.Run(b.Context())
		require.NoError(b, err)
	}
}
