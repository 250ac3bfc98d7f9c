package schedconf

import (
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// MaxPriority is that cap. Its default of 0 turns priorities off, because jobs
// carry ones that FairScheduler ignores: MapReduce's VERY_LOW is 1, and would
// outrank every job that names none.
type MaxPriority int32

// ReadMaxPriority reads the cap.
func ReadMaxPriority(r *siteconf.Reader) MaxPriority {
	return MaxPriority(r.Int(keys.MaxApplicationPriority))
}

// Limit returns the priority in force for one that was asked for. While
// priorities are off, a negative one does not count either.
func (m MaxPriority) Limit(priority int32) int32 {
	if m == 0 {
		return 0
	}
	return min(priority, int32(m))
}
