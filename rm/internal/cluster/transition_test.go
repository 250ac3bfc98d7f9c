package cluster

import (
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
)

func TestForbiddenTransitionIsKeptForTheAudit(t *testing.T) {
	c := &Cluster{log: hclog.NewNullLogger(), journal: journal{marked: newMarks()}}
	a := &app{attempts: []*attempt{{Attempt: Attempt{State: AttemptRunning}}}}
	c.setAttemptState(a, AttemptKilled)
	assert.Empty(t, c.faults)
	c.setAttemptState(a, AttemptRunning)
	assert.Equal(t, []string{"Lifecycle: appattempt_0_0000_000000 went from KILLED to RUNNING"}, c.faults)
}
