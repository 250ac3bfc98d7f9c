//go:build conformance

package restart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestStoppingEverythingAndStartingItAgainRunsNoJobTwice(t *testing.T) {
	s := playtest.Start(t, cluster.Options{RM: cluster.Fairisle, Nodes: cluster.Nodes(1, cluster.Fairisle)})
	c, node := s.Cluster, s.Cluster.Nodes[0]
	app, err := s.Submit(s.Context(), play.AppSpec{AM: playtest.GB(1), Edit: func(ctx *yarnpb.ApplicationSubmissionContext) {
		ctx.AmContainerSpec.Command = []string{"true; echo once >> " + c.Dir + "/started; sleep 3600"}
	}})
	require.NoError(t, err)
	c.Await(t, "the command", func() bool { return len(starts(c)) == 1 })

	c.RM.Stop(t)
	node.Stop(t)
	c.RM.Launch(t)
	c.AwaitActive(t, c.RM)
	node.Start(t)
	ended := c.AwaitApp(t, app.ID.String(), "its end", func(a cluster.App) bool { return a.Ended() || len(starts(c)) > 1 })
	assert.Equal(t, "FAILED", ended.State)
	assert.Contains(t, ended.Diagnostics, "It is not launched again")
	assert.Len(t, starts(c), 1)
}
