package cluster

import (
	"iter"
	"math/bits"
)

// A busy application meets every node. So what is known of each pair of them is
// one bit, and nodes and applications have small numbers, their slots, for that.

// slots numbers things from 1, and uses a number again once it is free.
type slots[T any] struct {
	holders []*T
	free    []int
}

func (s *slots[T]) take(holder *T) (slot int) {
	if last := len(s.free) - 1; last >= 0 {
		slot, s.free = s.free[last], s.free[:last]
		s.holders[slot-1] = holder
		return slot
	}
	s.holders = append(s.holders, holder)
	return len(s.holders)
}

// release passes over slot 0, which is that of something that never took one.
func (s *slots[T]) release(slot int) {
	if slot > 0 {
		s.holders[slot-1], s.free = nil, append(s.free, slot)
	}
}

// in returns the holders of the slots in a set.
func (s *slots[T]) in(set slotSet) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i, word := range set {
			for ; word != 0; word &= word - 1 {
				if !yield(s.holders[i*wordSize+bits.TrailingZeros64(word)-1]) {
					return
				}
			}
		}
	}
}

// slotSet has a bit for each slot.
type slotSet []uint64

const wordSize = 64

// add reports whether the slot is new to the set.
func (s *slotSet) add(slot int) bool {
	i, bit := slot/wordSize, uint64(1)<<(slot%wordSize)
	if i >= len(*s) {
		*s = append(*s, make([]uint64, i+1-len(*s))...)
	}
	added := (*s)[i]&bit == 0
	(*s)[i] |= bit
	return added
}

func (s slotSet) remove(slot int) {
	if i := slot / wordSize; i < len(s) {
		s[i] &^= 1 << (slot % wordSize)
	}
}

func (s slotSet) empty() bool {
	for _, word := range s {
		if word != 0 {
			return false
		}
	}
	return true
}
