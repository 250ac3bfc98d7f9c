package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/rm/internal/store"
)

// Unless a site asks for recovery, Hadoop forgets its applications at a restart. So
// its users do not expect a job to run again, perhaps weeks later, and may have
// submitted it anew. For such a site a restart keeps only what still runs, and what
// still has a client waiting for its first launch.

// longestAbsence is the longest that there may have been no ResourceManager.
func (r *recovery) longestAbsence(state *store.State) time.Duration {
	last := state.Alive
	for _, a := range state.Apps {
		// Release 93e913f stored no time of its own, so these are all that its store has.
		last = slices.MaxFunc([]time.Time{last, a.Started, a.Launched, a.Finished}, time.Time.Compare)
	}
	return r.c.now.Sub(last)
}

// whyNoRelaunch is empty if a restart does not keep the application from a new AM.
func (r *recovery) whyNoRelaunch(a *app) string {
	const unless = "because yarn.resourcemanager.recovery.enabled is not true"
	switch {
	case r.c.opts.Relaunch || !a.interrupted:
		return ""
	case !a.launched.IsZero():
		return fmt.Sprintf("Application %s did not run on through a restart of the ResourceManager. It is not launched again, %s.", a.id, unless)
	case r.absence > r.c.opts.ClientWait:
		return fmt.Sprintf("Application %s had not been launched when the ResourceManager stopped, %s ago. It is not launched now, %s.",
			a.id, r.absence.Round(time.Second), unless)
	}
	return ""
}
