package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func (r *Rig) queueNames() (names []string) {
	for q := range r.queues.root.subtree() {
		names = append(names, q.Name)
	}
	return names
}

func TestARefusedSubmissionNamesItsCauseAndLeavesNoQueue(t *testing.T) {
	r := NewRig(t, `<queue name="root"><aclSubmitApps> </aclSubmitApps><aclAdministerApps> </aclAdministerApps>
		<queue name="p" type="parent"><aclSubmitApps>u</aclSubmitApps><queue name="leaf"/></queue></queue>`)
	for cause, spec := range map[string]AppSpec{
		"user u cannot submit applications to queue root.new": r.spec("new"),
		"root.p is not a leaf queue":                          r.spec("p"),
		"root.p.leaf is a leaf queue":                         r.spec("p.leaf.below"),
		"a part of it is empty":                               r.spec("p..x"),
		"above the maximum allocation":                        r.spec("p.new", WithAM(GB(65))),
	} {
		_, err := r.Submit(spec)
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, []string{"root", "root.p", "root.p.leaf"}, r.queueNames())
}

func TestAnUndeclaredQueueGoesSoonAfterItsLastApplication(t *testing.T) {
	r := NewRig(t, `<queue name="kept"/>`)
	r.RemoveApp(r.NewApp("team.alice"))
	r.Pass(r.queues.root.EmptyLife - time.Second)
	assert.Equal(t, []string{"root", "root.kept", "root.team", "root.team.alice"}, r.queueNames())
	r.Pass(time.Second)
	assert.Equal(t, []string{"root", "root.kept"}, r.queueNames())
}

func TestADroppedQueueRunsOnWithDefaults(t *testing.T) {
	r := NewRig(t, `<queue name="a"><maxResources>1024 mb, 1 vcores</maxResources></queue><queue name="b"/>`)
	r.NewNode(4)
	app := r.NewApp("a")
	r.Run(app, AnyNode(3, GB(1)))
	assert.Empty(t, r.Reload(Allocations(t, "")))
	r.Drain()
	assert.EqualValues(t, 3, r.UsedGB(app))
	assert.Equal(t, []string{"root", "root.a"}, r.queueNames())
}

func TestABusyLeafBecomesAParentOnceItIsEmpty(t *testing.T) {
	r := NewRig(t, `<queue name="a"/>`)
	app := r.NewApp("a")
	assert.Equal(t, []string{"root.a"}, r.Reload(Allocations(t, `<queue name="a"><queue name="x"/></queue><queue name="b"/>`)))
	assert.Equal(t, []string{"root", "root.a", "root.b"}, r.queueNames())
	r.RemoveApp(app)
	r.Pass(time.Millisecond)
	assert.ElementsMatch(t, []string{"root", "root.a", "root.a.x", "root.b"}, r.queueNames())
}

func TestAMoveIsRefusedByTheTargetsLimits(t *testing.T) {
	r := NewRig(t, `<queue name="small"><maxResources>1024 mb, 9 vcores</maxResources></queue>
		<queue name="closed"><maxRunningApps>0</maxRunningApps></queue>`)
	r.NewNode(4)
	app := r.NewApp("a")
	r.Run(app, AnyNode(2, GB(1)))
	for queue, cause := range map[string]string{"small": "it uses 2 GB", "closed": "maxRunningApps is 0", "root": "not a leaf", "none": "not found"} {
		_, err := r.Move(app, queue)
		assert.ErrorContains(t, err, cause)
	}
}

func TestALabelWithNoNodesAddsNothingToAShare(t *testing.T) {
	r := NewRig(t, `<queue name="a"><minResources>2048 mb, 1 vcores</minResources></queue>`)
	n := r.NewNode(8)
	r.SetNodeLabel(n, "ssd")
	r.SetNodeLabel(n, "")
	view, _ := r.Queue("a")
	assert.EqualValues(t, 8192, view.SteadyShare[resource.Memory])
}
