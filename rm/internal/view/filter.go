package view

import (
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// matchesSubmission reads only fields that never change.
func matchesSubmission(f *model.Filter, a *model.App) bool {
	hasTag := func(tag string) bool { return containsFold(a.Tags, tag) }
	return (len(f.Users) == 0 || slices.Contains(f.Users, a.User)) &&
		(len(f.Types) == 0 || containsFold(f.Types, a.Type)) &&
		(len(f.Tags) == 0 || slices.ContainsFunc(f.Tags, hasTag)) &&
		(f.Name == "" || f.Name == a.Name) &&
		within(a.Started, f.StartedFrom, f.StartedTo)
}

func matchesState(f *model.Filter, a *model.App) bool {
	holdsApp := func(queue string) bool {
		return isBelow(a.Queue, queue) || isBelow(strings.TrimPrefix(a.Queue, "root."), queue)
	}
	return (len(f.States) == 0 || slices.Contains(f.States, a.State)) &&
		(f.FinalStatus == "" || f.FinalStatus == a.FinalStatus) &&
		(len(f.Queues) == 0 || slices.ContainsFunc(f.Queues, holdsApp)) &&
		within(a.Finished, f.FinishedFrom, f.FinishedTo)
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, text) })
}

func isBelow(queue, ancestor string) bool {
	rest, ok := strings.CutPrefix(queue, ancestor)
	return ok && (rest == "" || rest[0] == '.')
}

// within compares in milliseconds, as callers see times.
func within(t, from, to time.Time) bool {
	millis := model.Millis(t)
	return (from.IsZero() || millis >= from.UnixMilli()) && (to.IsZero() || millis <= to.UnixMilli())
}
