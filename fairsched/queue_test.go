package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func (r *rig) queueNames() (names []string) {
	for q := range r.root.subtree() {
		names = append(names, q.Name)
	}
	return names
}

func TestARefusedSubmissionNamesItsCauseAndLeavesNoQueue(t *testing.T) {
	r := newRig(t, `<queue name="root"><aclSubmitApps> </aclSubmitApps><aclAdministerApps> </aclAdministerApps>
		<queue name="p" type="parent"><aclSubmitApps>u</aclSubmitApps><queue name="leaf"/></queue></queue>`)
	for cause, spec := range map[string]AppSpec{
		"user u cannot submit applications to queue root.new": r.spec("new"),
		"root.p is not a leaf queue":                          r.spec("p"),
		"root.p.leaf is a leaf queue":                         r.spec("p.leaf.below"),
		"a part of it is empty":                               r.spec("p..x"),
		"above the maximum allocation":                        r.spec("p.new", master(gb(65))),
	} {
		_, err := r.Submit(spec)
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, []string{"root", "root.p", "root.p.leaf"}, r.queueNames())
}

func TestAnUndeclaredQueueGoesSoonAfterItsLastApplication(t *testing.T) {
	r := newRig(t, `<queue name="kept"/>`)
	r.RemoveApp(r.app("team.alice"))
	r.pass(emptyQueueLife - time.Second)
	assert.Equal(t, []string{"root", "root.kept", "root.team", "root.team.alice"}, r.queueNames())
	r.pass(time.Second)
	assert.Equal(t, []string{"root", "root.kept"}, r.queueNames())
}

func TestADroppedQueueRunsOnWithDefaults(t *testing.T) {
	r := newRig(t, `<queue name="a"><maxResources>1024 mb, 1 vcores</maxResources></queue><queue name="b"/>`)
	r.node(4)
	app := r.app("a")
	r.run(app, anywhere(3, gb(1)))
	assert.Empty(t, r.Reload(parse(t, "")))
	r.step()
	assert.EqualValues(t, 3, r.usedGB(app))
	assert.Equal(t, []string{"root", "root.a"}, r.queueNames())
}

func TestABusyLeafBecomesAParentOnceItIsEmpty(t *testing.T) {
	r := newRig(t, `<queue name="a"/>`)
	app := r.app("a")
	assert.Equal(t, []string{"root.a"}, r.Reload(parse(t, `<queue name="a"><queue name="x"/></queue><queue name="b"/>`)))
	assert.Equal(t, []string{"root", "root.a", "root.b"}, r.queueNames())
	r.RemoveApp(app)
	r.pass(time.Millisecond)
	assert.ElementsMatch(t, []string{"root", "root.a", "root.a.x", "root.b"}, r.queueNames())
}

func TestAMoveIsRefusedByTheTargetsLimits(t *testing.T) {
	r := newRig(t, `<queue name="small"><maxResources>1024 mb, 9 vcores</maxResources></queue>
		<queue name="closed"><maxRunningApps>0</maxRunningApps></queue>`)
	r.node(4)
	app := r.app("a")
	r.run(app, anywhere(2, gb(1)))
	for queue, cause := range map[string]string{"small": "it uses 2 GB", "closed": "maxRunningApps is 0", "root": "not a leaf", "none": "not found"} {
		_, err := r.Move(app, queue)
		assert.ErrorContains(t, err, cause)
	}
}

func TestRecoveryIgnoresTodaysRulesAndPlacesNothingWhilePaused(t *testing.T) {
	r := newRig(t, `<queue name="was-a-leaf" type="parent"/><queueMaxAppsDefault>0</queueMaxAppsDefault>`, func(s *Settings) { s.Epoch = 1 })
	r.SetPaused(true)
	spec := r.spec("root.was-a-leaf", master(gb(1)))
	queue, err := r.Recover(spec, nil)
	require.NoError(t, err)
	assert.Equal(t, "root.recovery", queue)
	attempt := AttemptID{App: spec.ID, Number: 1}
	require.NoError(t, r.ResumeAttempt(attempt))

	old := Grant{ID: ContainerID{Attempt: attempt, ID: 1}, Node: r.node(4), Size: gb(3), AM: true}
	for range 2 {
		require.NoError(t, r.Adopt(old, r.now))
	}
	assert.Empty(t, r.run(spec.ID, anywhere(2, gb(1))))
	r.SetPaused(false)
	r.step()
	grants := r.start(spec.ID)
	require.Len(t, grants, 1)
	assert.Equal(t, "container_e01_1_0001_01_000001", grants[0].ID.String())
}

func TestARecoveredGangKeepsItsDeadlineAndGoesFirst(t *testing.T) {
	before := newRig(t, "")
	before.node(8)
	gang := gangOf(t, "gang:w=3x2g", "gang-timeout:30s")
	app := before.app("a", gang)
	before.run(app, anywhere(1, gb(2)))
	state, _ := before.GangState(app)
	assert.Equal(t, GangState{Deadline: before.now.Add(30 * time.Second), Complete: true, Unused: map[string]int{"w": 2}}, state)

	r := newRig(t, "")
	r.pass(10 * time.Second)
	_, err := r.Recover(r.spec("root.a", gang), &state)
	require.NoError(t, err)
	require.NoError(t, r.ResumeAttempt(AttemptID{App: app, Number: 1}))
	other := r.app("b")
	r.ask(other, anywhere(9, gb(1)))
	r.node(6)
	assert.Equal(t, resource.Of(4096, 2), r.Cluster().Placeholders)
	assert.Equal(t, state.Deadline, r.Reservations()[0].Deadline)
	r.pass(20 * time.Second)
	assert.EqualValues(t, 6, r.usedGB(other))
}

func TestALabelWithNoNodesAddsNothingToAShare(t *testing.T) {
	r := newRig(t, `<queue name="a"><minResources>2048 mb, 1 vcores</minResources></queue>`)
	n := r.node(8)
	r.SetNodeLabel(n, "ssd")
	r.SetNodeLabel(n, "")
	view, _ := r.Queue("a")
	assert.EqualValues(t, 8192, view.SteadyShare[resource.Memory])
}
