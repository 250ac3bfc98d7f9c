package outcomes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// player plays one job's client, and holds what outlives an attempt: as under
// MapReduce, tasks that have finished stay so.
type player struct {
	bed *testbed
	job
	record
	app *play.App
	// start is the workload's.
	start time.Time

	// current is the index of a stage, and due is when that became the next to run.
	current int
	due     time.Time
	// waiting holds its tasks that are neither running nor done.
	waiting []*try
}

// try is a task, and what has become of it so far.
type try struct {
	task
	started  bool
	failures int
}

func newPlayer(bed *testbed, j job, start time.Time) *player {
	return &player{bed: bed, job: j, start: start, record: record{submitted: j.submit}}
}

func (p *player) play(ctx context.Context) record {
	if pause(ctx, p.submit) {
		p.beginStage()
		p.endState = p.runAttempts(ctx)
	}
	p.ended = time.Since(p.start)
	if p.endState == unfinished {
		for _, t := range p.waiting {
			p.noteWait(t)
		}
		p.standing = cmp.Or(p.standing, p.standingWithoutAM(context.WithoutCancel(ctx)))
	}
	return p.record
}

func (p *player) runAttempts(ctx context.Context) endState {
	p.app, p.err = p.bed.Submit(ctx, play.AppSpec{
		User: p.user, Queue: p.queue, AM: p.am, Paused: true,
		Edit: func(s *yarnpb.ApplicationSubmissionContext) { s.MaxAppAttempts = new(cmp.Or(p.attempts, 2)) },
	})
	if ctx.Err() != nil {
		p.err = nil
	}
	var last *play.Launch
	// The node says when an AM starts. A client asks for a report far less often.
	for looks := 1; p.err == nil && pause(ctx, heartbeat/10); looks++ {
		if launch := p.app.Launch(); launch != last {
			last = launch
			if endState := newAttempt(p, launch).run(ctx); endState != unfinished {
				return endState
			}
		} else if looks%50 == 0 {
			if report, _ := p.app.Report(ctx); report.GetYarnApplicationState() == yarnpb.YarnApplicationState_FAILED {
				return failed
			}
		}
	}
	return unfinished
}

func (p *player) standingWithoutAM(ctx context.Context) string {
	if p.app == nil {
		return "it was not submitted"
	}
	report, err := p.app.Report(ctx)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s had no AM; it was %s with %d containers: %s", p.app.ID, report.GetYarnApplicationState(),
		report.GetAppResourceUsage().GetNumUsedContainers(), report.GetDiagnostics())
}

func (p *player) beginStage() {
	p.due = time.Now()
	for _, t := range p.stages[p.current].tasks {
		p.waiting = append(p.waiting, &try{task: t})
	}
}

// noteWait counts a large task's wait for its first container.
func (p *player) noteWait(t *try) {
	if p.stages[p.current].large && !t.started {
		p.largeWaits = append(p.largeWaits, time.Since(p.due))
	}
}

// take removes the first waiting task that suits, if there is one.
func (p *player) take(suits func(*try) bool) *try {
	i := slices.IndexFunc(p.waiting, suits)
	if i < 0 {
		return nil
	}
	t := p.waiting[i]
	p.waiting = slices.Delete(p.waiting, i, i+1)
	return t
}

// noteWork counts a container that has ended.
func (p *player) noteWork(size resource.Vector, since time.Time, lost bool) {
	work := float64(size[resource.Memory]) * time.Since(since).Seconds()
	p.work += work
	if lost {
		p.workLost += work
	}
}
