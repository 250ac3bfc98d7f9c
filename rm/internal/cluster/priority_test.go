package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/proto/yarnconv"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func maxPriority(limit string) rig.Options {
	return rig.Options{Site: site{"yarn.cluster.max-application-priority": limit}}
}

func atPriority(priority int32) func(*submission) {
	return func(s *submission) { s.Priority = yarnconv.PriorityPB(priority) }
}

func TestPriorityCountsOnlyUpToTheSitesCap(t *testing.T) {
	const mapReduceVeryLow, mapReduceLow = 1, 2
	for _, c := range []struct {
		options     rig.Options
		asked, want int32
	}{
		{rig.Options{}, mapReduceVeryLow, 0}, {rig.Options{}, mapReduceLow, 0}, {rig.Options{}, -1, 0},
		{maxPriority("10"), 7, 7}, {maxPriority("10"), 50, 10}, {maxPriority("10"), -1, -1},
	} {
		r, _ := oneNode(t, c.options)
		submitted, changed := r.Start(atPriority(c.asked)), r.Start()
		assert.Equal(t, c.want, submitted.View().Priority)
		assert.Equal(t, c.want, rig.Must(r.SetPriority(rig.Owner, changed.ID, c.asked)))
		assert.Equal(t, c.want, changed.Poll().Priority)
	}
}

func TestARecoveredApplicationIsHeldToTodaysCap(t *testing.T) {
	r, _ := oneNode(t, maxPriority("10"))
	app := r.Start(atPriority(7))
	r.Restart(maxPriority("5"))
	assert.EqualValues(t, 5, app.View().Priority)
	r.Restart(rig.Options{})
	assert.Zero(t, app.View().Priority)
}
