//go:build conformance

package commands

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

func TestRaisedPriorityGoesFirst(t *testing.T) {
	cluster.SkipOnHadoop(t, "FairScheduler ignores priorities")
	c := cluster.Start(t, cluster.Options{Yarn: cluster.Site{"yarn.cluster.max-application-priority": "10"}})
	older, newer := startSleeper(t, c), startSleeper(t, c)

	yarn(t, c, "application", "-appId", newer, "-updatePriority", "5")
	assertReport(t, yarn(t, c, "application", "-status", newer), report{"Application Priority": "5"})

	c.AddNode(t, cluster.NodeOptions{MemoryMB: 768}) // Room for one of them.
	c.Await(t, "an AM to be placed", func() bool { return c.Metrics(t).AllocatedMB > 0 })
	assert.Positive(t, c.App(t, newer).AllocatedMB)
	assert.Zero(t, c.App(t, older).AllocatedMB)
}
