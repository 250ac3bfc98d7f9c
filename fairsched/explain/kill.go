package explain

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched"
)

// Cause says for whom a container is preempted, and why that one.
type Cause struct {
	// For and ForQueue are zero if the cause is that its node has shrunk.
	For      fairsched.AppID
	ForQueue string
	// Message is the container's diagnostics. Choice says why no other was taken.
	Message, Choice string
}

// Decision returns the diagnostics of a container that is killed or of a gang that has
// failed. Other decisions have none.
func (w Words) Decision(d fairsched.Decision) string {
	switch {
	case d.Cause != nil:
		return w.Cause(d.Cause).Message
	case d.Failure != nil:
		return fmt.Sprintf("The gang was not complete within its timeout of %s, and its style is hard: %s.", d.Failure.Timeout, w.message(&d.Failure.Reason))
	}
	return ""
}

// Cause words why a container is preempted.
func (w Words) Cause(c *fairsched.KillCause) Cause {
	cause := Cause{For: c.For, ForQueue: c.ForQueue}
	switch c.Ground {
	case fairsched.NodeShrank:
		cause.Message = fmt.Sprintf("Preempted because node %s was resized to %s while it ran %s.", c.Node, w.types.Format(c.Capacity), w.types.Format(c.Running))
		cause.Choice = "On a node that has shrunk, no more containers are killed than must be. Tasks go before ApplicationMasters, and the youngest first."
	case fairsched.Deadlock:
		cause.Message = fmt.Sprintf("Preempted for %s in queue %s, to end a deadlock: for %s, ApplicationMasters that wait for a task have left room for none.",
			c.For, c.ForQueue, c.Age)
		cause.Choice = "In a deadlock, ApplicationMasters that have another attempt go first, and of those the ones that have run least."
	default:
		cause.Message = fmt.Sprintf("Preempted for %s in queue %s, %s", c.For, c.ForQueue, w.under(c.Settings).cause(c))
		cause.Choice = w.choice(c)
	}
	return cause
}

func (w Words) choice(c *fairsched.KillCause) string {
	text := fmt.Sprintf("Taking it was the cheapest way to make room for %s on the %s compared. %s",
		w.types.Format(c.Need), counted(c.Compared, "node"), w.under(c.Settings).choice(c))
	if c.Borrowed {
		text += " It had borrowed a labelled node, and such containers go first."
	}
	if c.AM {
		text += " It is an ApplicationMaster, so there was no way without one."
	}
	if c.Node != "" {
		text += fmt.Sprintf(" It makes room under a queue's maximum, for a container on %s.", c.Node)
	}
	return text
}
