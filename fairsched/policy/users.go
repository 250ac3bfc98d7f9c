package policy

import (
	"github.com/fairisle/fairisle/fairsched/resource"
)

// UserRules limit what one user may hold in a leaf, in each partition. A user is served while
// below the limit, so the last container may cross it. One who has no task is always served.
type UserRules interface {
	// Weight multiplies the user's Limit and Ceiling. It may be zero.
	Weight(user string) float64
	// Limit is never above Ceiling.
	Limit(b *UserBasis) resource.Vector
	// Ceiling is the most that a user may hold however few others there are.
	Ceiling(b *UserBasis) resource.Vector
	// AMLimit is for the ApplicationMasters of a user with this weight, of which the first always
	// starts. The leaf's own limit applies as well.
	AMLimit(b *UserBasis, weight float64) resource.Vector
}

// UserBasis is how a leaf stands in one partition. It belongs to the scheduler, and is valid
// only during the call.
type UserBasis struct {
	Label string
	// Min, Max and Used are the leaf's, and Capacity is the partition's. Max is no more than that.
	Min, Max, Used, Capacity resource.Vector
	// The active users are those who wait for something that they could be given. These are
	// their number, and the sums of their weights and of what they hold.
	Active       int
	ActiveWeight float64
	ActiveUsed   resource.Vector
}
