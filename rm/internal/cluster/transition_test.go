package cluster

import (
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/rm/internal/model"
)

func TestForbiddenTransitionIsKeptForTheAudit(t *testing.T) {
	c := &Cluster{opts: Options{Log: hclog.NewNullLogger()}}
	c.journal, c.auditor = Journal{c: c, marked: newMarks()}, Auditor{c: c}
	a := &app{attempts: []*attempt{{Attempt: model.Attempt{State: model.AttemptRunning}}}}
	c.setAttemptState(a, model.AttemptKilled)
	assert.Empty(t, c.auditor.faults)
	c.setAttemptState(a, model.AttemptRunning)
	assert.Equal(t, []string{"Lifecycle: appattempt_0_0000_000000 went from KILLED to RUNNING"}, c.auditor.faults)
}
