package fairsched

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// Settings are the site's scheduler properties, as opposed to its allocation
// file. Start from DefaultSettings.
type Settings struct {
	Types resource.Types
	// An ask is raised to MinAllocation and rounded up to Increment. One above
	// MaxAllocation is refused.
	MinAllocation, Increment, MaxAllocation resource.Vector

	// MemoryOnly gives every container one vcore, which limits nothing.
	MemoryOnly bool

	// Epoch goes into the top bits of every container id.
	Epoch int64

	// UpdateInterval is the period at which starvation is judged.
	UpdateInterval time.Duration
	// HeartbeatInterval is how often nodes report. A node that has been silent
	// for SkipNodeMultiplier intervals, and at least 2 s, is given nothing.
	HeartbeatInterval  time.Duration
	SkipNodeMultiplier float64

	// An ask waits for one of its hosts, and then for one of its racks, before it
	// goes anywhere. Each stage lasts for its delay, and until the ask has declined
	// as many offers as its threshold's part of the nodes.
	NodeLocalityDelay, RackLocalityDelay         time.Duration
	NodeLocalityThreshold, RackLocalityThreshold float64
	// LocalityOffers, if set, stands in for the thresholds. RackResetsLocality has an ask wait
	// again after a container on one of its racks, as it does after one on one of its hosts.
	LocalityOffers     *LocalityOffers
	RackResetsLocality bool
	// AMsBorrow lets unlabelled AMs run on the nodes of a non-exclusive label, as tasks may.
	AMsBorrow bool
	// Pack always fills the fullest node that fits.
	Pack bool
	// SizeBasedWeight weighs an application by the logarithm of its demand.
	SizeBasedWeight bool
	// StepLimit bounds the containers that one Step places.
	StepLimit int

	// ReservableNodes is the fraction of nodes on which one application may
	// hold wait reservations. Only an ask of at least ReservationThreshold
	// increments gets one, and it lasts for WaitTimeout after its last gain.
	ReservableNodes      float64
	ReservationThreshold float64
	WaitTimeout          time.Duration

	// Preemption allows new plans while a partition's utilisation is above
	// UtilizationThreshold.
	Preemption           bool
	UtilizationThreshold float64
	// GracePeriod runs from a victim's warning to the order to kill it, and
	// KillTimeout from that order to the reservation's deadline.
	GracePeriod, KillTimeout time.Duration
	// If PreemptionPerRound is positive, new plans stop for the rest of a PreemptionRound once their
	// victims come to that part of the partition.
	PreemptionPerRound float64
	PreemptionRound    time.Duration
	// PreemptAMs lets AMs be victims. PreemptAMsIn overrides it
	// by the full name of a leaf queue.
	PreemptAMs   bool
	PreemptAMsIn map[string]bool
	// DeadlockTimeout is how long AMs may keep each other from any task before one
	// of them is preempted, even with Preemption off. Negative means for ever.
	DeadlockTimeout time.Duration

	// FailureWindow is how soon after its grant a container must fail for that to
	// count against its node. Zero means that none does.
	FailureWindow time.Duration
}

// LocalityOffers counts the offers that an ask declines, each count being the number of nodes at most.
type LocalityOffers struct {
	// Node is how many come before its racks will do, and MoreForRack how many more before any
	// node will. If that is negative, any node will do after as many offers as the ask has pending
	// units, times the part of the nodes that it names.
	Node, MoreForRack int
}

// DefaultSettings returns Hadoop's defaults, and ours where it has none.
func DefaultSettings() Settings {
	maxAllocation := resource.All(resource.MaxAmount)
	maxAllocation[resource.Memory], maxAllocation[resource.VCores] = 8192, 4
	return Settings{
		Types:                resource.Standard(),
		MinAllocation:        resource.Of(1024, 1),
		Increment:            resource.Of(1024, 1),
		MaxAllocation:        maxAllocation,
		UpdateInterval:       500 * time.Millisecond,
		HeartbeatInterval:    time.Second,
		SkipNodeMultiplier:   2,
		StepLimit:            2000,
		ReservableNodes:      0.05,
		ReservationThreshold: 2,
		WaitTimeout:          5 * time.Minute,
		UtilizationThreshold: 0.8,
		GracePeriod:          15 * time.Second,
		KillTimeout:          time.Minute,
		PreemptAMs:           true,
		DeadlockTimeout:      2 * time.Minute,
		FailureWindow:        time.Minute,
	}
}

// longestTimeout keeps sums and multiples of timeouts within a time.Duration.
const longestTimeout = 30 * 365 * 24 * time.Hour

func (c *Settings) validate() error {
	switch {
	case len(c.Types) <= resource.VCores || len(c.Types) > resource.MaxTypes:
		return fmt.Errorf("%d resource types are configured; there must be 2 to %d, memory and vcores included", len(c.Types), resource.MaxTypes)
	case c.MinAllocation.HasNegative() || !c.MinAllocation.FitsIn(c.MaxAllocation):
		return fmt.Errorf("the minimum allocation (%s) must lie between zero and the maximum allocation (%s)",
			c.Types.Format(c.MinAllocation), c.Types.Format(c.MaxAllocation))
	case c.Increment[resource.Memory] <= 0 || c.Increment[resource.VCores] <= 0 || c.Increment.HasNegative():
		return fmt.Errorf("the allocation increment (%s) must be positive", c.Types.Format(c.Increment))
	case c.UpdateInterval <= 0 || c.HeartbeatInterval <= 0 || c.WaitTimeout <= 0 || c.KillTimeout <= 0:
		return errors.New("the update interval, heartbeat interval, wait timeout and kill timeout must be positive")
	case max(c.WaitTimeout, c.KillTimeout, c.GracePeriod, c.DeadlockTimeout, c.FailureWindow) > longestTimeout:
		return errors.New("the wait timeout, kill timeout, grace period, deadlock timeout and failure window may be 30 years at most")
	case c.StepLimit <= 0:
		return errors.New("the step limit must be positive")
	}
	return nil
}

// silenceLimit is how long a node may go unheard and still be given work.
func (c *Settings) silenceLimit() time.Duration {
	return max(time.Duration(c.SkipNodeMultiplier*float64(c.HeartbeatInterval)), 2*time.Second)
}

// doubled returns d doubled so many times, held to the longest timeout.
func doubled(d time.Duration, times int) time.Duration {
	return time.Duration(min(math.Ldexp(float64(d), times), float64(longestTimeout)))
}
