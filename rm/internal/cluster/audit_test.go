package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAuditsAreSpacedOutByWhatTheyCost(t *testing.T) {
	start := time.Unix(1700000000, 0)
	assert.Zero(t, new(auditTurn).rest(start))
	turn := auditTurn{began: start, copied: start.Add(20 * time.Millisecond)}
	assert.Equal(t, 380*time.Millisecond, turn.rest(turn.copied))
	assert.Zero(t, turn.rest(start.Add(time.Second)))
	turn.copied = start.Add(time.Hour)
	assert.Zero(t, turn.rest(turn.copied), "a pause of the process is not held against the next audit")
}
