//go:build conformance

package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

// BenchmarkPreemption plays each workload on fresh ResourceManagers of both kinds,
// as often as -benchtime says. It prints a table of the means, and fails if
// Fairisle misses a target.
func BenchmarkPreemption(b *testing.B) { comparePreemption(b, underFairPolicy) }

// BenchmarkCapacityPolicy is BenchmarkPreemption beside CapacityScheduler.
func BenchmarkCapacityPolicy(b *testing.B) { comparePreemption(b, underCapacityPolicy) }

func comparePreemption(b *testing.B, options func(workload) cluster.Options) {
	var table strings.Builder
	table.WriteString("| Workload | Scheduler | Killed, GB | Delivered, GB | Killed per delivered | Killed in vain | Time to share |\n|---|---|--:|--:|--:|--:|--:|\n")
	for _, w := range workloads() {
		measure := func(kind cluster.Kind) (o outcome) {
			b.Run(w.name+"/"+string(kind), func(b *testing.B) {
				for b.Loop() {
					w.play(b, options(w), kind, &o)
				}
				fmt.Fprintf(&table, "| %s | %s | %s |\n", w.name, kind, o.cells(w))
			})
			return o
		}
		hadoop := measure(cluster.Hadoop)
		judge(b, w, measure(cluster.Fairisle), hadoop)
	}
	fmt.Print(table.String())
}

func judge(b *testing.B, w workload, ours, hadoop outcome) {
	assert.Zero(b, ours.inVain, "%s: containers killed in vain", w.name)
	if !w.cancels {
		assert.Equal(b, ours.plays, ours.reached, "%s: plays that reached the share", w.name)
	}
	if hadoop.reached > 0 && ours.reached > 0 {
		assert.LessOrEqual(b, ours.ratio(), hadoop.ratio(), "%s: memory killed per memory delivered", w.name)
		assert.LessOrEqual(b, ours.meanTime(), hadoop.meanTime()+benchHeartbeat, "%s: time to reach the share", w.name)
	}
}

func (o outcome) ratio() float64 { return float64(o.killedMB) / float64(o.deliveredMB) }

func (o outcome) meanTime() time.Duration { return o.toShare / time.Duration(o.reached) }

func (o outcome) cells(w workload) string {
	ratio, toShare := "-", "-"
	if o.deliveredMB > 0 {
		ratio = fmt.Sprintf("%.2f", o.ratio())
	}
	if o.reached > 0 {
		toShare = fmt.Sprintf("%.1f s", o.meanTime().Seconds())
	}
	if o.reached < o.plays && !w.cancels {
		toShare += fmt.Sprintf(" (%d of %d plays gave up after %s)", o.plays-o.reached, o.plays, giveUp)
	}
	mean := func(total int64) float64 { return float64(total) / float64(o.plays) }
	return fmt.Sprintf("%.3g | %.3g | %s | %.3g | %s", mean(o.killedMB)/gb, mean(o.deliveredMB)/gb, ratio, mean(int64(o.inVain)), toShare)
}
