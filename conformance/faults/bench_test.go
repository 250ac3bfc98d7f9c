//go:build conformance

package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

// BenchmarkPreemption plays each workload once on a fresh ResourceManager of each
// kind, prints a table, and fails if Fairisle misses a target.
func BenchmarkPreemption(b *testing.B) {
	var table strings.Builder
	table.WriteString("| Workload | Scheduler | Killed, GB | Delivered, GB | Killed per delivered | Killed in vain | Time to share |\n|---|---|--:|--:|--:|--:|--:|\n")
	for _, w := range workloads() {
		outcomes := map[cluster.Kind]outcome{}
		for _, kind := range []cluster.Kind{cluster.Hadoop, cluster.Fairisle} {
			b.Run(w.name+"/"+string(kind), func(b *testing.B) {
				for b.Loop() {
					outcomes[kind] = w.play(b, kind)
				}
				fmt.Fprintf(&table, "| %s | %s | %s |\n", w.name, kind, outcomes[kind].cells(w))
			})
		}
		if ours, played := outcomes[cluster.Fairisle]; played {
			judge(b, w, ours, outcomes[cluster.Hadoop])
		}
	}
	fmt.Print(table.String())
}

func judge(b *testing.B, w workload, ours, hadoop outcome) {
	assert.Zero(b, ours.inVain, "%s: containers killed in vain", w.name)
	if !w.cancels {
		assert.Positive(b, ours.toShare, "%s: the share was not reached", w.name)
	}
	if hadoop.toShare > 0 {
		assert.LessOrEqual(b, ours.ratio(), hadoop.ratio(), "%s: memory killed per memory delivered", w.name)
		assert.LessOrEqual(b, ours.toShare, hadoop.toShare+benchHeartbeat, "%s: time to reach the share", w.name)
	}
}

func (o outcome) ratio() float64 { return float64(o.killedMB) / float64(o.deliveredMB) }

func (o outcome) cells(w workload) string {
	ratio, toShare := "-", "-"
	if o.deliveredMB > 0 {
		ratio = fmt.Sprintf("%.2f", o.ratio())
	}
	if o.toShare > 0 {
		toShare = fmt.Sprintf("%.1f s", o.toShare.Seconds())
	} else if !w.cancels {
		toShare = fmt.Sprintf("not in %.0f s", giveUp.Seconds())
	}
	return fmt.Sprintf("%d | %d | %s | %d | %s", o.killedMB/gb, o.deliveredMB/gb, ratio, o.inVain, toShare)
}
