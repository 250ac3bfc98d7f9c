package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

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

func TestARecoveredGangKeepsItsMembersForAMasterThatAsksDuringThePause(t *testing.T) {
	r := newRig(t, "")
	r.SetPaused(true)
	r.node(8)
	r.ask(r.app("a"), anywhere(8, gb(1)))
	spec := r.spec("root.b", gangOf(t, "gang:w=4x2g"))
	_, err := r.Recover(spec, &GangState{Complete: true, Deadline: r.now.Add(time.Minute), Unused: map[string]int{"w": 4}})
	require.NoError(t, err)
	require.NoError(t, r.ResumeAttempt(AttemptID{App: spec.ID, Number: 1}))
	r.ask(spec.ID, anywhere(4, gb(2)))
	r.SetPaused(false)
	r.step()
	assert.EqualValues(t, 8, r.usedGB(spec.ID))
}
