package cluster

import (
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/rm/internal/model"
)

func TestForbiddenTransitionIsKeptForTheAudit(t *testing.T) {
	c := &Cluster{log: hclog.NewNullLogger(), journal: journal{marked: newMarks()}}
	a := &app{attempts: []*attempt{{Attempt: model.Attempt{State: model.AttemptRunning}}}}
	c.setAttemptState(a, model.AttemptKilled)
	assert.Empty(t, c.faults)
	c.setAttemptState(a, model.AttemptRunning)
	assert.Equal(t, []string{"Lifecycle: appattempt_0_0000_000000 went from KILLED to RUNNING"}, c.faults)
}
