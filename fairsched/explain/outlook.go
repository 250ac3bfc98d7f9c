package explain

import (
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched"
)

func (w Words) outlook(o *fairsched.Outlook, leaf string) string {
	in := (o.In + time.Second - 1).Truncate(time.Second)
	switch o.Kind {
	case fairsched.VictimsWarned:
		return fmt.Sprintf("Under way: the victims have been warned, and the first is killed in %s.", in)
	case fairsched.VictimsStopping:
		return "Under way: the victims have been told to stop, and their nodes have yet to confirm it."
	case fairsched.DeadlockWillEnd:
		return "ApplicationMasters that wait for a task leave room for none. They are preempted for one application at a time, the oldest first."
	case fairsched.DeadlockCannotEnd:
		return "None: no container that can end would make room, and no ApplicationMaster that may be preempted would either."
	case fairsched.PreemptionOff:
		return "Preemption is off: yarn.scheduler.fair.preemption is false."
	case fairsched.NoneForGrowth:
		return "Nothing is preempted to let a container grow."
	case fairsched.NoMinimumTimeout:
		return fmt.Sprintf("None: queue %s is below its minimum, but has no <minSharePreemptionTimeout>.", leaf)
	case fairsched.NoShareTimeout:
		return fmt.Sprintf("None: the application %s, but queue %s has no <fairSharePreemptionTimeout>.", w.standing(o.App), leaf)
	case fairsched.NotStarved:
		return fmt.Sprintf("None: the application %s, and is starved only below %.4g%% of that (<fairSharePreemptionThreshold>).", w.standing(o.App), 100*o.Threshold)
	case fairsched.ClusterNotBusy:
		return fmt.Sprintf("None while the cluster is %.0f%% used: yarn.scheduler.fair.preemption.cluster-utilization-threshold is %g.", 100*o.Utilisation, o.Threshold)
	case fairsched.BeyondShare:
		return fmt.Sprintf("None: the application %s and its queue %s, so what it asks for would take them past their share.", w.standing(o.App), w.standing(o.Leaf))
	case fairsched.NoVictims:
		return "None for now: it is starved, but no node that it may use has enough that may be taken. " +
			"A queue gives only while it is above its share, and not at all if its <allowPreemptionFrom> is false."
	case fairsched.StartsLater:
		timeout := "<minSharePreemptionTimeout>"
		if o.ForFairShare {
			timeout = "<fairSharePreemptionTimeout>"
		}
		return fmt.Sprintf("It starts in %s, when the %s of queue %s runs out; victims then have %s to leave.", in, timeout, leaf, o.GracePeriod)
	case fairsched.GangNeedsMore:
		return "There are victims for the next member, but a gang preempts only when there are enough for all of it."
	case fairsched.StartsNow:
		return "It is about to start."
	}
	return ""
}
