package outcomes

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// These are MapReduce's defaults.
const failuresPerTask, failuresPerHost = 4, 3

// attempt plays one AM. It calls allocate once a heartbeat, and ignores warnings.
type attempt struct {
	*player
	launch  *play.Launch
	running map[yarnid.Container]*run
	// heard counts the completed containers that it has dealt with.
	heard        int
	hostFailures map[string]int
	// mustAsk is set when the ResourceManager cannot know what is wanted now.
	mustAsk, gaveUp bool
	// asked holds the hosts and racks that it has named.
	asked map[string]bool
}

// run is a task in a container.
type run struct {
	*try
	play.Container
	end *time.Timer
}

func newAttempt(p *player, launch *play.Launch) *attempt {
	return &attempt{
		player: p, launch: launch, mustAsk: true,
		running: map[yarnid.Container]*run{}, hostFailures: map[string]int{}, asked: map[string]bool{},
	}
}

// run returns unfinished if the AM was killed, or ctx has ended.
func (a *attempt) run(ctx context.Context) endState {
	began := time.Now()
	endState := a.work(ctx)
	killed := endState == unfinished && ctx.Err() == nil
	if killed {
		a.launch.Node.Exit(a.launch.Container, 1) // It may have been turned away before its node was told.
	}
	if ctx.Err() != nil {
		a.standing = fmt.Sprintf("%s was in stage %d, with %d tasks waiting and %d running",
			a.launch.Container.Attempt, a.current+1, len(a.waiting), len(a.running))
	}
	a.noteWork(a.am, began, killed)
	for _, r := range a.running {
		a.drop(r, killed)
	}
	return endState
}

func (a *attempt) work(ctx context.Context) endState {
	if a.app.Register(ctx) != nil {
		return unfinished
	}
	for slices.Contains(a.launch.Node.Running(), a.launch.Container) {
		switch {
		case a.gaveUp:
			return a.finish(ctx, yarnpb.FinalApplicationStatus_APP_FAILED, failed)
		case a.current == len(a.stages):
			return a.finish(ctx, yarnpb.FinalApplicationStatus_APP_SUCCEEDED, succeeded)
		case a.mustAsk:
			a.ask()
		}
		// A call fails once the attempt is over, and then the node soon ends the AM.
		if _, err := a.app.Allocate(ctx); err == nil {
			a.hear(a.app.State())
		}
		if a.current < len(a.stages) && !pause(ctx, heartbeat) {
			break
		}
	}
	return unfinished
}

func (a *attempt) finish(ctx context.Context, status yarnpb.FinalApplicationStatus, result endState) endState {
	if a.app.FinishAs(ctx, status, "") != nil {
		return unfinished
	}
	return result
}

// ask says what the stage still wants, with a row for each host and rack that has data for it.
func (a *attempt) ask() {
	preferred := map[string]int{}
	for place := range a.asked {
		preferred[place] = 0
	}
	for _, t := range a.waiting {
		for _, place := range a.placesOf(t) {
			preferred[place]++
			a.asked[place] = true
		}
	}
	a.app.Ask(play.Ask{Priority: int32(a.current + 1), Size: a.stages[a.current].size, Count: len(a.waiting), Preferred: preferred})
	a.mustAsk = false
}

func (a *attempt) placesOf(t *try) []string {
	places := slices.Clone(t.replicas)
	for _, host := range t.replicas {
		if rack := a.bed.racks[host]; !slices.Contains(places, rack) {
			places = append(places, rack)
		}
	}
	return places
}

func (a *attempt) hear(state play.State) {
	a.assign(slices.DeleteFunc(state.Running, func(c play.Container) bool { return a.running[c.ID] != nil }))
	for _, c := range state.Completed[a.heard:] {
		if r := a.running[c.ID]; r != nil {
			a.ended(r, c.Exit)
		} else {
			a.mustAsk = true // It came and went in one reply.
		}
	}
	a.heard = len(state.Completed)
	if len(a.waiting)+len(a.running) == 0 {
		if a.current++; a.current < len(a.stages) {
			a.beginStage()
			a.asked, a.mustAsk = map[string]bool{}, true
		}
	}
}

// assign follows MapReduce: first every container that can get a task with data on its
// host, then on its rack, and then the rest.
func (a *attempt) assign(fresh []play.Container) {
	for _, suits := range []func(t *try, host string) bool{
		func(t *try, host string) bool { return slices.Contains(t.replicas, host) },
		func(t *try, host string) bool { return slices.Contains(a.placesOf(t), a.bed.racks[host]) },
		func(*try, string) bool { return true },
	} {
		fresh = slices.DeleteFunc(fresh, func(c play.Container) bool {
			node := a.bed.nodes[c.Node]
			t := a.take(func(t *try) bool { return suits(t, node.Host) })
			if t != nil {
				a.begin(t, c, node)
			}
			return t != nil
		})
	}
}

func (a *attempt) begin(t *try, c play.Container, node *play.Node) {
	a.noteWait(t)
	t.started = true
	a.running[c.ID] = &run{t, c, time.AfterFunc(t.duration, func() { node.Exit(c.ID, 0) })}
	if len(t.replicas) > 0 {
		a.maps++
		if slices.Contains(t.replicas, node.Host) {
			a.localMaps++
		}
		a.mustAsk = true // Its other replicas are no longer wanted.
	}
}

func (a *attempt) ended(r *run, exit int32) {
	if exit == 0 {
		delete(a.running, r.ID)
		r.end.Stop()
		a.noteWork(r.Size, r.Granted, false)
		return
	}
	a.drop(r, true)
	if exit == yarn.ExitPreempted || exit == yarn.ExitAborted {
		return
	}
	host := a.bed.nodes[r.Node].Host
	if a.hostFailures[host]++; a.hostFailures[host] == failuresPerHost {
		a.app.Blacklist(host)
	}
	r.failures++
	a.gaveUp = a.gaveUp || r.failures == failuresPerTask
}

// drop makes a running task wait again. If its container is still there, the
// ResourceManager stops it along with the attempt.
func (a *attempt) drop(r *run, lost bool) {
	delete(a.running, r.ID)
	r.end.Stop()
	a.noteWork(r.Size, r.Granted, lost)
	a.waiting, a.mustAsk = append(a.waiting, r.try), true
}
