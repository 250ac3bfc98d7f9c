package explain

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
)

func (w Words) remedy(r *fairsched.Reason) string {
	d := &r.Detail
	switch r.Code {
	case fairsched.ReasonQueueAppLimit:
		return fmt.Sprintf("Raise <maxRunningApps> of queue %s to %d or more.", r.Queue, r.Used+1+int64(d.Ahead))
	case fairsched.ReasonUserAppLimit:
		return fmt.Sprintf("Raise <maxRunningApps> of user %s to %d or more; without one, <userMaxAppsDefault> applies.", d.User, r.Used+1+int64(d.Ahead))
	case fairsched.ReasonQueueMax, fairsched.ReasonAncestorMax:
		return fmt.Sprintf("Raise <maxResources> of queue %s to %s or more.", r.Queue, w.amount(r, w.enough(r)))
	case fairsched.ReasonAMShare:
		if need, share := w.enough(r), d.Share[w.types.Index(r.Resource)]; need <= share {
			hundredths := (need*100 + share - 1) / share
			return fmt.Sprintf("Raise <maxAMShare> of queue %s to %g or more.", r.Queue, float64(hundredths)/100)
		}
		return fmt.Sprintf("Raise <maxAMShare> of queue %s, where -1 lifts the limit, or its share with <weight> or <minResources>.", r.Queue)
	case fairsched.ReasonNoNodes:
		return "Start a NodeManager or an agent whose yarn.resourcemanager.resource-tracker.address is this ResourceManager's."
	case fairsched.ReasonNodesUnhealthy:
		return "Mend what the nodes' health reports name: `fairisle nodes` shows them."
	case fairsched.ReasonNodesDraining:
		return "Add nodes, or take the draining ones back into service."
	case fairsched.ReasonNodesFailing:
		return "Read the logs of a container that failed there. A node is tried again by itself, and at once when its NodeManager or agent restarts."
	case fairsched.ReasonGangTooLarge:
		return "Declare a smaller gang, add nodes, or take members out with `fairisle gang withdraw`."
	case fairsched.ReasonLabel:
		if r.Queue != "" {
			return fmt.Sprintf("Add the label to <accessibleNodeLabels> of queue %s.", r.Queue)
		}
		return "Change a node's label with `yarn rmadmin -replaceLabelsOnNode`, or the application's label expression."
	case fairsched.ReasonNodeTooSmall:
		return "Ask for smaller containers, or raise the yarn.nodemanager.resource.* settings of a node that has more to give."
	case fairsched.ReasonBlacklist:
		return "No setting of the cluster's: the application's ApplicationMaster keeps this blacklist, usually of nodes where its tasks have failed."
	case fairsched.ReasonStrictLocality:
		return "No setting of the cluster's: the application's ApplicationMaster must set relaxLocality, or name other nodes."
	case fairsched.ReasonLocalityDelay:
		return "Lower yarn.scheduler.fair.locality-delay-node-ms and -rack-ms, or the locality thresholds."
	case fairsched.ReasonClusterFull, fairsched.ReasonReserved:
		if d.Share[resource.Memory] >= d.Capacity[resource.Memory] {
			return fmt.Sprintf("Add nodes, or end other work in queue %s: its share is the whole cluster already.", d.Leaf)
		}
		return fmt.Sprintf("Add nodes, or give queue %s a larger share with <weight> or <minResources>.", d.Leaf)
	case fairsched.ReasonGangMismatch:
		return "Raise the size in the application's gang tag."
	}
	return "No setting: it only has to wait."
}

// enough returns the limit at which the ask would fit.
func (w Words) enough(r *fairsched.Reason) int64 { return r.Used + r.Need[w.types.Index(r.Resource)] }
