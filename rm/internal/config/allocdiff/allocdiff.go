// Package allocdiff says which settings differ between two files of one queue policy, under
// the names that the file gives them. Defaults and inheritance count.
package allocdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/restapi"
)

const none = "none"

// settings holds values in words, by name.
type settings map[string]string

func (before settings) against(after settings) []restapi.Difference {
	both := maps.Clone(before)
	maps.Copy(both, after)
	differences := []restapi.Difference{}
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if was, is := cmp.Or(before[name], none), cmp.Or(after[name], none); was != is {
			differences = append(differences, restapi.Difference{Setting: name, Before: was, After: is})
		}
	}
	return differences
}

// Queues compares the settings of one queue.
func Queues(types resource.Types, before, after *policy.Queue) []restapi.Difference {
	if was, isCapacity := capacity.Of(before); isCapacity {
		is, _ := capacity.Of(after)
		return ofCapacityQueue(types, was).against(ofCapacityQueue(types, is))
	}
	return ofQueue(types, before.Rules.(*fair.Queue)).against(ofQueue(types, after.Rules.(*fair.Queue)))
}

// Files compares what does not belong to any declared queue.
func Files(types resource.Types, before, after policy.Config) []restapi.Difference {
	if was, isCapacity := before.(*capacity.Config); isCapacity {
		return ofCapacityFile(was).against(ofCapacityFile(after.(*capacity.Config)))
	}
	was, is := before.(*fair.Config), after.(*fair.Config)
	users := slices.AppendSeq(slices.Collect(maps.Keys(was.UserMaxApps)), maps.Keys(is.UserMaxApps))
	return ofFile(types, was, users).against(ofFile(types, is, users))
}

func apps(limit int) string {
	if limit == policy.UnlimitedApps {
		return none
	}
	return fmt.Sprint(limit)
}

func timeout(d time.Duration) string {
	if d == policy.Never {
		return none
	}
	return d.String()
}
