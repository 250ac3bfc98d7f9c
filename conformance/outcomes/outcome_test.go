package outcomes

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

type endState int

const (
	unfinished endState = iota
	succeeded
	failed
)

// record is what became of one job.
type record struct {
	endState endState
	// err is a submission's, which spoils the measurement.
	err error
	// standing says where an unfinished job was at the bound.
	standing string
	// These are from the workload's start. An unfinished job ends at the bound.
	submitted, ended time.Duration
	largeWaits       []time.Duration
	// work is the memory times the seconds of all its containers.
	work, workLost  float64
	maps, localMaps int
}

// outcome is what became of a workload.
type outcome struct {
	bound time.Duration
	jobs  []record
}

func (o outcome) count(f endState) (n int) {
	for _, r := range o.jobs {
		if r.endState == f {
			n++
		}
	}
	return n
}

// total adds up the jobs, and has the time at which the last one ended.
func (o outcome) total() (sum record) {
	for _, r := range o.jobs {
		sum.err, sum.ended = errors.Join(sum.err, r.err), max(sum.ended, r.ended)
		sum.largeWaits = append(sum.largeWaits, r.largeWaits...)
		sum.work, sum.workLost = sum.work+r.work, sum.workLost+r.workLost
		sum.maps, sum.localMaps = sum.maps+r.maps, sum.localMaps+r.localMaps
	}
	return sum
}

const tableHead = "| Workload | ResourceManager | All jobs end, s | Mean job, s | Wait of large asks, mean / longest, s | Work lost | Maps on a host with their data | Jobs failed |\n" +
	"|---|---|--:|--:|--:|--:|--:|--:|\n"

// cells is a row of the table, from its third column on.
func (o outcome) cells() string {
	sum := o.total()
	end, atLeast := fmt.Sprintf("%.1f", sum.ended.Seconds()), ""
	if left := o.count(unfinished); left > 0 {
		end, atLeast = fmt.Sprintf("not in %.0f: %d of %d left", o.bound.Seconds(), left, len(o.jobs)), "≥ "
	}
	// A job that failed early would flatter the mean.
	var elapsed []time.Duration
	for _, r := range o.jobs {
		if r.endState != failed {
			elapsed = append(elapsed, max(r.ended-r.submitted, 0))
		}
	}
	meanJob, waits := "-", "-"
	if len(elapsed) > 0 {
		meanJob = fmt.Sprintf("%s%.1f", atLeast, mean(elapsed))
	}
	if len(sum.largeWaits) > 0 {
		waits = fmt.Sprintf("%s%.1f / %.1f", atLeast, mean(sum.largeWaits), slices.Max(sum.largeWaits).Seconds())
	}
	return strings.Join([]string{
		end, meanJob, waits, percent(sum.workLost, sum.work), percent(float64(sum.localMaps), float64(sum.maps)),
		fmt.Sprintf("%d of %d", o.count(failed), len(o.jobs)),
	}, " | ")
}

// mean is in seconds.
func mean(times []time.Duration) float64 {
	var sum time.Duration
	for _, t := range times {
		sum += t
	}
	return sum.Seconds() / float64(len(times))
}

func percent(part, whole float64) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*part/whole)
}
