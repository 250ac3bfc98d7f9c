package cluster

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/cluster/slots"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// appTable holds the applications that are remembered, and knows which ids are taken.
type appTable struct {
	byID map[yarnid.App]*app
	// saving holds submissions that are not yet durable, and so not yet visible.
	saving map[yarnid.App]*app
	// retired holds those of byID of which nothing runs, the oldest first.
	retired   []*app
	slots     slots.Table[app]
	forgotten usedIDs
	// lastSeq is that of the last id that was given out.
	lastSeq int32
}

func newAppTable() appTable {
	return appTable{byID: map[yarnid.App]*app{}, saving: map[yarnid.App]*app{}, forgotten: usedIDs{}}
}

func (t *appTable) newID(started time.Time) yarnid.App {
	for {
		t.lastSeq++
		if id := (yarnid.App{Cluster: started.UnixMilli(), Seq: t.lastSeq}); t.byID[id] == nil && t.saving[id] == nil && !t.forgotten.has(id) {
			return id
		}
	}
}

func (t *appTable) forget(id yarnid.App) {
	delete(t.byID, id)
	t.forgotten.add(id)
}

// inState returns the application if id is its current attempt and is in one
// of the states.
func (t *appTable) inState(id yarnid.Attempt, states ...model.AttemptState) *app {
	if a := t.byID[id.App]; a != nil && a.current().ID == id && slices.Contains(states, a.current().State) {
		return a
	}
	return nil
}
