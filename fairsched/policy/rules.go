package policy

import (
	"math"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// Rules are the decisions about one queue that differ between policies. They are
// functions of their arguments alone.
type Rules interface {
	// Declared returns the children that the configuration lists.
	Declared() []*Queue
	// CheckChild returns why the queue may not have this dynamic child, or nil.
	CheckChild(child *Queue) error
	// KeepKindOf returns the settings that hold while the queue, because it still has
	// applications, must stay a leaf or a parent as it was before a reload.
	KeepKindOf(before *Queue) *Queue

	// Admit returns the terms on which the leaf takes a new application, or why it does not.
	// The scheduler itself checks Stopped, the ACLs and the labels.
	Admit(s Submission) (Terms, error)

	// Divide sets the Share of each of the queue's children that take part, from the
	// queue's own. types is the number of resource types in the cluster.
	Divide(share resource.Vector, types int, children []Party)
	// TotalMin returns the minimum to report for the whole cluster, given the sum of those
	// in its partitions.
	TotalMin(sum, capacity resource.Vector) resource.Vector
	// AMLimit returns how much the ApplicationMasters of a leaf may use in one partition.
	AMLimit(b AMBasis) resource.Vector
	// Rank places a child queue or an application among its siblings.
	Rank(child Load) Rank
}

// Submission is an application that comes to a leaf.
type Submission struct {
	User         string
	Groups, Tags []string
	// Priority is nil, and Lifetime zero, if the application names none.
	Priority *int32
	Lifetime time.Duration
	// These count the unfinished applications of the leaf, of the user in it, and of the
	// cluster, without this one.
	Apps, UserApps, ClusterApps int
	// Moved is set for an application that comes from another queue. Only User and the counts are then set.
	Moved bool
	// Portion is the leaf's largest in any partition. It is negative if the leaf is yet to be
	// made, or the cluster has no nodes.
	Portion float64
}

// Terms are what an application runs with. A Lifetime of zero is no limit.
type Terms struct {
	Priority int32
	Lifetime time.Duration
}

// Partition is the nodes with one label.
type Partition struct {
	Label    string
	Capacity resource.Vector
	// Lends is set for a non-exclusive label, whose idle room any queue may borrow.
	Lends bool
}

// Party is a queue in one partition, as Config.Bound and Rules.Divide see it.
type Party struct {
	Queue *Queue
	// Children are oldest first. They, Dynamic and BusySince are set only for Config.Bound.
	Children []Party
	Dynamic  bool
	// BusySince is zero while a leaf has no application, and otherwise lower for the leaves
	// that have had some for longer.
	BusySince uint64

	// Max is resource.Unbounded in each type of which the queue may have the whole partition.
	// Where the partition Lends, it also bounds what a queue without the label may borrow.
	Min, Max resource.Vector
	// Portion is the part of the partition that the queue is guaranteed, from 0 to 1.
	Portion float64
	Share   resource.Vector
}

// AMBasis is what a leaf's limit on ApplicationMasters may depend on.
type AMBasis struct {
	Label           string
	Share, Min, Max resource.Vector
	// Capacity and Free are the partition's. Reach is what the leaf has and could still get
	// without preemption, under every maximum above it.
	Capacity, Free, Reach resource.Vector
	// Reported asks for the figure that Hadoop would show, where that differs.
	Reported bool
}

// Load is what a queue or an application has and wants in one partition. The vectors
// belong to the scheduler, and are valid only during the call.
type Load struct {
	Used         resource.Vector
	Pending, Min *resource.Vector
	// Scale is about the partition's capacity.
	Scale  *resource.Vector
	Weight float64
	// Queue and Portion are set for a queue, and Priority for an application.
	Queue    *Queue
	Portion  float64
	Priority int32
}

// Rank says who is served first: the higher Priority, then the lower Class, then the lower
// Load from left to right. Of equals, the older application goes first.
type Rank struct {
	Priority int32
	Class    uint8
	Load     [3]float64
}

// AMPart returns the fraction of the whole, rounded up, or no limit if the fraction is negative.
func AMPart(fraction float64, whole resource.Vector) resource.Vector {
	if fraction < 0 {
		return resource.All(resource.Unbounded)
	}
	for i := range whole {
		// The small step down keeps 0.1 × 30 from being rounded up to 4.
		whole[i] = int64(math.Ceil(float64(whole[i]) * fraction * (1 - 1e-12)))
	}
	return whole
}
