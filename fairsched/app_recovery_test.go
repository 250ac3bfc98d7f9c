package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func TestRecoveryIgnoresTodaysRulesAndPlacesNothingWhilePaused(t *testing.T) {
	r := NewRig(t, `<queue name="was-a-leaf" type="parent"/><queueMaxAppsDefault>0</queueMaxAppsDefault>`, func(s *Settings) { s.Epoch = 1 })
	r.SetPaused(true)
	spec := r.spec("root.was-a-leaf", WithAM(GB(1)))
	queue, err := r.Recover(spec, nil)
	require.NoError(t, err)
	assert.Equal(t, "root.recovery", queue)
	attempt := AttemptID{App: spec.ID, Number: 1}
	require.NoError(t, r.ResumeAttempt(attempt))

	old := Grant{ID: ContainerID{Attempt: attempt, ID: 1}, Node: r.NewNode(4), Size: GB(3), AM: true}
	for range 2 {
		require.NoError(t, r.Adopt(old, r.now))
	}
	assert.Empty(t, r.Run(spec.ID, AnyNode(2, GB(1))))
	r.SetPaused(false)
	r.Drain()
	grants := r.Start(spec.ID)
	require.Len(t, grants, 1)
	assert.Equal(t, "container_e01_1_0001_01_000001", grants[0].ID.String())
}

func TestARecoveredGangKeepsItsDeadlineAndGoesFirst(t *testing.T) {
	before := NewRig(t, "")
	before.NewNode(8)
	gang := WithGang(t, "gang:w=3x2g", "gang-timeout:30s")
	app := before.NewApp("a", gang)
	before.Run(app, AnyNode(1, GB(2)))
	state, _ := before.GangState(app)
	assert.Equal(t, GangState{Deadline: before.now.Add(30 * time.Second), Complete: true, Unused: map[string]int{"w": 2}}, state)

	r := NewRig(t, "")
	r.Pass(10 * time.Second)
	_, err := r.Recover(r.spec("root.a", gang), &state)
	require.NoError(t, err)
	require.NoError(t, r.ResumeAttempt(AttemptID{App: app, Number: 1}))
	other := r.NewApp("b")
	r.Request(other, AnyNode(9, GB(1)))
	r.NewNode(6)
	assert.Equal(t, resource.Of(4096, 2), r.Cluster().Placeholders)
	assert.Equal(t, state.Deadline, r.Reservations()[0].Deadline)
	r.Pass(20 * time.Second)
	assert.EqualValues(t, 6, r.UsedGB(other))
}

func TestARecoveredGangKeepsItsMembersForAMasterThatAsksDuringThePause(t *testing.T) {
	r := NewRig(t, "")
	r.SetPaused(true)
	r.NewNode(8)
	r.Request(r.NewApp("a"), AnyNode(8, GB(1)))
	spec := r.spec("root.b", WithGang(t, "gang:w=4x2g"))
	_, err := r.Recover(spec, &GangState{Complete: true, Deadline: r.now.Add(time.Minute), Unused: map[string]int{"w": 4}})
	require.NoError(t, err)
	require.NoError(t, r.ResumeAttempt(AttemptID{App: spec.ID, Number: 1}))
	r.Request(spec.ID, AnyNode(4, GB(2)))
	r.SetPaused(false)
	r.Drain()
	assert.EqualValues(t, 8, r.UsedGB(spec.ID))
}
