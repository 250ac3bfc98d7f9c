package runjob

import (
	"context"
	"time"

	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// findMissing gives up the containers of a node that went while there was no
// ResourceManager. The new one has never heard of them, so it reports no end.
// It is called after each allocate.
func (m *am) findMissing(ctx context.Context) {
	// One that had merely ended has been reported by now.
	for _, id := range m.missing {
		if c := m.running[id]; c != nil {
			delete(m.running, id)
			m.next.Release = append(m.next.Release, c.grant.GetId())
			c.completed <- &yarnpb.ContainerStatus{
				ExitStatus: new(int32(yarn.ExitAborted)), Diagnostics: new("its node has not come back since the ResourceManager restarted"),
			}
		}
	}
	m.missing = nil
	if m.rollCall.IsZero() || time.Now().Before(m.rollCall) {
		return
	}
	for id := range m.running {
		known, err := m.cluster.HasContainer(ctx, id)
		if err != nil {
			return // It is tried again after the next allocate.
		}
		if !known {
			m.missing = append(m.missing, id)
		}
	}
	m.rollCall = time.Time{}
}
