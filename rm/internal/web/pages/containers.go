package pages

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/model"
)

type containerRow struct {
	*model.Container
	Status badge
	// Ended is zero while it runs.
	Ended       time.Time
	Diagnostics string
}

// containerTable is a page of an application's or a node's containers.
type containerTable struct {
	List        *listing
	Rows        []containerRow
	Live, Ended int
	// OnNode is true where all share a node, and not an application.
	OnNode bool
}

// readContainerTable lists those that run, and then the others from the last to end.
func readContainerTable(r *http.Request, live []model.Container, ended []model.Ending) (t containerTable, err error) {
	if t.List, err = readListing(r); err != nil {
		return t, err
	}
	all := make([]containerRow, 0, len(live)+len(ended))
	for _, c := range pointers(live) {
		// One that ended between the two readings is in both. Each is sorted by id.
		if _, over := slices.BinarySearchFunc(ended, c.ID, func(e model.Ending, id yarnid.Container) int { return e.ID.Compare(id) }); !over {
			all = append(all, containerRow{Container: c, Status: badgeOf(string(c.State))})
		}
	}
	t.Live, t.Ended = len(all), len(ended)
	for _, e := range pointers(ended) {
		all = append(all, containerRow{&e.Container, exitBadge(e.Exit), e.Ended, e.Diagnostics})
	}
	slices.SortStableFunc(all[t.Live:], func(a, b containerRow) int { return b.Ended.Compare(a.Ended) })
	t.Rows = pageOf(t.List, search(t.List, all, func(c containerRow) []string { return []string{c.ID.String(), c.Node, c.User, c.Status.Label} }))
	return t, nil
}

func exitBadge(exit int32) badge {
	switch exit {
	case 0:
		return badge{"Succeeded", "good"}
	case yarn.ExitPreempted:
		return badge{"Preempted", "held"}
	case yarn.ExitExceededPhysicalMemory, yarn.ExitExceededVirtualMemory:
		return badge{"Over its memory", "bad"}
	case yarn.ExitAborted, yarn.ExitKilledByAM, yarn.ExitKilledByResourceManager, yarn.ExitKilledAfterAppCompletion:
		return badge{"Stopped", "idle"}
	case yarn.ExitInvalid:
		return badge{"Ended", "idle"}
	}
	return badge{"Failed: exit " + strconv.Itoa(int(exit)), "bad"}
}
