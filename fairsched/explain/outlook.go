package explain

import (
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched"
)

func (w Words) outlook(o *fairsched.Outlook, d *fairsched.Detail) string {
	switch o.Kind {
	case fairsched.VictimsWarned:
		return fmt.Sprintf("Under way: the victims have been warned, and the first is killed in %s.", wholeSeconds(o.In))
	case fairsched.VictimsStopping:
		return "Under way: the victims have been told to stop, and their nodes have yet to confirm it."
	case fairsched.DeadlockWillEnd:
		return "ApplicationMasters that wait for a task leave room for none. They are preempted for one application at a time, the oldest first."
	case fairsched.DeadlockCannotEnd:
		return "None: no container that can end would make room, and no ApplicationMaster that may be preempted would either."
	case fairsched.NoneForGrowth:
		return "Nothing is preempted to let a container grow."
	case fairsched.NoneForLoan:
		return fmt.Sprintf("None: it can only borrow the nodes of the label %q, and nothing is preempted for that.", d.Label)
	case fairsched.GangNeedsMore:
		return "There are victims for the next member, but a gang preempts only when there are enough for all of it."
	case fairsched.StartsNow:
		return "It is about to start."
	case fairsched.StartsInLeaf:
		return "It is about to start, from other applications of its own queue."
	}
	return w.under(d.Settings).outlook(o, d)
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }
