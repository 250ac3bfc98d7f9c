package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/resource"
)

// room is what a queue's maximum leaves for asks that hold no claim.
func (a *account) room() resource.Vector { return a.max.Beyond(promised(a)) }

// barringQueue returns the lowest queue above the account whose maximum does not
// leave room for size on top of what charged says it holds, or nil.
func (a *account) barringQueue(size resource.Vector, charged func(*account) resource.Vector) *account {
	for q := a.parent; q != nil; q = q.parent {
		if q.capped && !size.FitsIn(q.max.Beyond(charged(q))) {
			return q
		}
	}
	return nil
}

// promised is the charge that ordinary asks face.
func promised(q *account) resource.Vector { return usedOrClaimed(q).Plus(q.waiting) }

// usedOrClaimed is the charge that the claims of wait reservations face.
func usedOrClaimed(q *account) resource.Vector { return q.Used().Plus(q.claimed) }

// onceVictimsAreGone is the charge that preemption claims face.
func onceVictimsAreGone(q *account) resource.Vector { return usedOrClaimed(q).Minus(q.victims) }

func usedNow(q *account) resource.Vector { return q.Used() }

// firstExcess returns the first resource of which need has more than room, or -1.
func firstExcess(need, room resource.Vector) int {
	for i := range need {
		if need[i] > room[i] {
			return i
		}
	}
	return -1
}

// limit is the most that the queue can hold in its partition as that is now.
func (a *account) limit() resource.Vector { return a.max.Min(a.part.capacity) }
