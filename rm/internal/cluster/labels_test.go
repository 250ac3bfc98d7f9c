package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func TestAssignedLabels(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Site: site{"yarn.node-labels.enabled": "true"}})
	assign := func(node string, labels ...string) error {
		return r.AssignLabels("yarn", map[string][]string{node: labels}, false)
	}
	assert.ErrorContains(t, r.AddLabels("yarn", rig.Exclusive("gpu", "no spaces")), "not a label")
	assert.Empty(t, r.Labels())
	require.NoError(t, r.AddLabels("yarn", rig.Exclusive("gpu", "ssd")))
	assert.ErrorContains(t, assign("n1:1", "tpu"), `no node label "tpu"; it has [gpu, ssd]`)
	assert.ErrorContains(t, assign("n1:1", "gpu", "ssd"), "one label")
	assert.ErrorContains(t, r.AssignLabels("yarn", map[string][]string{"n2:0": {"gpu"}}, true), "no node n2")

	require.NoError(t, assign("n2:1", "ssd"))
	require.NoError(t, assign("n2:0", "gpu"))
	r.AddNode("n2", 4)
	assert.Equal(t, []model.Label{{LabelSpec: rig.Exclusive("gpu")[0], Nodes: []string{"n2:0", "n2:1"}, ActiveNodes: 1, Capacity: rig.GB(4)}, {LabelSpec: rig.Exclusive("ssd")[0]}}, r.Labels())

	app := r.Start()
	assert.Equal(t, "n1:1", app.AM.Node)
	call := rig.Ask(5)
	call.Asks[0].Label = "gpu"
	granted := app.Call(call).Granted
	require.Len(t, granted, 4)
	assert.Equal(t, "n2:1", granted[0].Node)

	assert.Error(t, r.RemoveLabels("yarn", []string{"gpu", "tpu"}))
	require.NoError(t, r.RemoveLabels("yarn", []string{"gpu"}))
	assert.Empty(t, r.NodeLabels())
	_, err := app.Try(call)
	assert.ErrorIs(t, err, model.ErrInvalidAsk)
	call.Asks[0].Count = 0
	app.Call(call)
}

func TestReportedLabels(t *testing.T) {
	r, node := oneNode(t, rig.Options{Site: site{"yarn.node-labels.enabled": "true", "yarn.node-labels.configuration-type": "distributed"}})
	report := func(labels ...string) string {
		node.Next.Labels, node.Next.HasLabels = labels, true
		return node.Beat().Diagnostics
	}
	assert.Contains(t, report("gpu"), "not accepted")
	require.NoError(t, r.AddLabels("yarn", rig.Exclusive("gpu")))
	assert.Empty(t, report("gpu"))
	node.Beat()
	assert.Equal(t, map[string]string{"n1:1": "gpu"}, r.NodeLabels())
	assert.ErrorContains(t, r.AssignLabels("yarn", map[string][]string{"n1:1": nil}, false), "distributed")
	assert.Empty(t, report())
	assert.Empty(t, r.NodeLabels())
}

func TestLabelCommandsNeedLabelsToBeEnabled(t *testing.T) {
	assert.ErrorContains(t, rig.New(t, rig.Options{}).AddLabels("yarn", rig.Exclusive("gpu")), "yarn.node-labels.enabled")
}

func TestAMsGoToTheSitesLabelUnlessTheyNameTheirOwn(t *testing.T) {
	const key = "yarn.resourcemanager.node-labels.am.default-node-label-expression"
	r := rig.New(t, rig.Options{Site: site{"yarn.node-labels.enabled": "true", key: "core"}})
	require.ErrorContains(t, r.Submit(rig.Owner, r.Submission()), key)
	require.NoError(t, r.AddLabels("yarn", rig.Exclusive("core", "spot")))
	require.NoError(t, r.AssignLabels("yarn", map[string][]string{"core:0": {"core"}, "spot:0": {"spot"}}, false))
	for _, host := range []string{"plain", "core", "spot"} {
		r.AddNode(host, 16)
	}

	app := r.Start()
	assert.Equal(t, "core:1", app.AM.Node)
	assert.Equal(t, "plain:1", app.Run(1)[0].Node)
	app = r.Start(func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.NodeLabelExpression = new("spot") })
	assert.Equal(t, "core:1", app.AM.Node)
	assert.Equal(t, "spot:1", app.Run(1)[0].Node)
	app = r.Start(func(ctx *yarnpb.ApplicationSubmissionContext) {
		ctx.AmContainerResourceRequest = []*yarnpb.ResourceRequest{{ResourceName: new("*"), Capability: ctx.Resource, NodeLabelExpression: new("spot")}}
	})
	assert.Equal(t, "spot:1", app.AM.Node)
}
