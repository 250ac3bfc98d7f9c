//go:build conformance

package faults

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
)

// Each gang needs 12 of 20 GB. Together they work for longer than the timeout,
// which is hard: if a gang's timer ran while it waited its turn, it would fail.
func TestTwentyGangsTakeTurns(t *testing.T) {
	const gangs, work = 20, 600 * time.Millisecond
	s := newStory(t, setting(0, map[string]int{"a": 1, "b": 1, "c": 1, "d": 1, "small": 1}))
	s.addNodes(5, 4)
	s.always = func(l ledger) {
		owners := map[string]bool{}
		for _, r := range l.ofKind("placeholder") {
			owners[r.Claims[0].Application] = true
		}
		require.LessOrEqual(t, len(owners), 1, "several gangs hold placeholders: %+v", l)
	}

	var finished atomic.Int32
	group, ctx := errgroup.WithContext(s.Context())
	for i := range gangs {
		// Every other gang has a managed AM in place of its sixth member.
		members := 6 - i%2
		spec := play.AppSpec{
			Queue: string("abcd"[i/2%4]), AM: playtest.GB(2).Times(i % 2),
			Tags: []string{fmt.Sprintf("gang:w=%dx2g", members), "gang-style:hard", gangTimeout},
		}
		group.Go(func() error {
			defer finished.Add(1)
			return runJob(ctx, s.Stage, spec, ask(members, 2), work)
		})
	}
	smallJobs := [2]int{} // those that ran in the first half, and in the second
	group.Go(func() error {
		for before := finished.Load(); before < gangs; before = finished.Load() {
			if err := runJob(ctx, s.Stage, play.AppSpec{Queue: "small"}, ask(1, 1), work/4); err != nil {
				return err
			}
			smallJobs[2*before/gangs]++
		}
		return nil
	})
	s.until("all gangs to finish", func(ledger) bool { return finished.Load() == gangs })
	require.NoError(t, group.Wait())
	require.GreaterOrEqual(t, min(smallJobs[0], smallJobs[1]), 3, "small jobs keep running")
	s.drain()
}

// runJob runs an application whose containers have to come all at once.
func runJob(ctx context.Context, stage *play.Stage, spec play.AppSpec, ask play.Ask, work time.Duration) error {
	app, err := stage.Start(ctx, spec)
	if err != nil {
		return err
	}
	app.Ask(ask)
	ticker := time.NewTicker(heartbeat / 2)
	defer ticker.Stop()
	for ; ctx.Err() == nil; <-ticker.C {
		switch state := app.State(); {
		case state.Refusal != nil:
			return fmt.Errorf("%s: %w", app.ID, state.Refusal)
		case len(state.Running) == 0:
		case len(state.Running) != ask.Count:
			return fmt.Errorf("%s runs %d of its %d members", app.ID, len(state.Running), ask.Count)
		case time.Since(state.Running[0].Granted) >= work:
			return app.Finish(ctx)
		}
	}
	return ctx.Err()
}
