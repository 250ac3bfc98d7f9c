package policy

import "github.com/fairisle/fairisle/fairsched/resource"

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

	// Limits returns the queue's minimum and maximum in a partition of this capacity.
	Limits(label string, capacity resource.Vector) (least, most resource.Vector)
	// Divide sets the Share of each of the queue's children that take part, from the
	// queue's own. types is the number of resource types in the cluster.
	Divide(share resource.Vector, types int, children []Party)
	// AMBase returns the amount of which a leaf's MaxAMShare is a part. available is what
	// the leaf could get of the partition now.
	AMBase(share, most, available resource.Vector) resource.Vector
	// Rank places a child queue or an application among its siblings.
	Rank(child Load) Rank
}

// Party is a queue that takes part in its parent's share.
type Party struct {
	Queue    *Queue
	Min, Max resource.Vector
	// Share is the result.
	Share resource.Vector
}

// Load is what a queue or an application has and wants in one partition. The vectors
// belong to the scheduler, and are valid only during the call.
type Load struct {
	Used         resource.Vector
	Pending, Min *resource.Vector
	// Scale is about the partition's capacity.
	Scale  *resource.Vector
	Weight float64
}

// Rank says who is served first: the lower Class, then the lower Load from left to right.
// The scheduler puts an application's priority before it, and its age after it.
type Rank struct {
	Class uint8
	Load  [3]float64
}
