package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/gangtag"
)

func gangOf(t testing.TB, tags ...string) func(*AppSpec) {
	gang, err := gangtag.Parse(tags, withGPU())
	require.NoError(t, err)
	return func(spec *AppSpec) { spec.Gang = gang }
}

func TestWhyNamesWhatBindsWithItsNumbers(t *testing.T) {
	asking := func(queue string, rows ...Ask) func(*rig) AppID {
		return func(r *rig) AppID {
			app := r.app(queue)
			r.run(app, rows...)
			return app
		}
	}
	strict, labelled := anywhere(1, gb(1)), anywhere(1, gb(1))
	strict.Strict, labelled.Label = true, "gpu"

	for _, c := range []struct {
		code        ReasonCode
		allocations string
		set         func(*rig) AppID
		message     string
	}{
		{ReasonQueueMax, `<queue name="a"><maxResources>8192 mb, 99 vcores</maxResources></queue>`, asking("a", anywhere(5, gb(2))),
			"queue root.a is at its maximum: 8 of 8 GB; this request needs 2 GB"},
		{ReasonAncestorMax, `<queue name="p" type="parent"><maxResources>8192 mb, 2 vcores</maxResources></queue>`, asking("p.x", anywhere(5, gb(1))),
			"queue root.p is at its maximum: 2 of 2 vcores; this request needs 1 vcore"},
		{ReasonAMShare, "", func(r *rig) AppID { r.app("a", master(gb(5))); return r.app("a", master(gb(2))) },
			"queue root.a is at its AM limit (maxAMShare 0.5 of its fair share): 5 of 6 GB; the ApplicationMaster needs 2 GB"},
		{ReasonQueueAppLimit, `<queue name="a"><maxRunningApps>1</maxRunningApps></queue>`, func(r *rig) AppID { r.app("a"); return r.app("a") },
			"queue root.a is at its maxRunningApps: 1 of 1 applications"},
		{ReasonUserAppLimit, `<userMaxAppsDefault>1</userMaxAppsDefault>`, func(r *rig) AppID { r.app("a"); return r.app("b") },
			"user u is at their maxRunningApps: 1 of 1 applications"},
		{ReasonNodeTooSmall, "", asking("a", anywhere(1, gb(13))), "no node is large enough: the largest has 12 GB; this request needs 13 GB"},
		{ReasonLabel, "", asking("a", labelled), `no node has the label "gpu"`},
		{ReasonNoNodes, "", func(r *rig) AppID { r.RemoveNode("n1"); return asking("a", anywhere(1, gb(1)))(r) }, "the cluster has no nodes"},
		{ReasonStrictLocality, "", asking("a", strict, at("elsewhere", strict)),
			"this request may run only on the nodes that it names, and none of them has 1 GB, 1 vcore free"},
		{ReasonBlacklist, "", func(r *rig) AppID {
			app := r.app("a")
			require.NoError(t, r.UpdateBlacklist(app, []string{"n1"}, nil))
			r.ask(app, anywhere(1, gb(1)))
			return app
		}, "the application has blacklisted every node with 1 GB, 1 vcore free (1 of them)"},
		{ReasonClusterFull, "", asking("a", anywhere(13, gb(1))),
			"the cluster is full: it uses 12 of 12 GB; this request needs 1 GB"},
		{ReasonClusterFull, "", func(r *rig) AppID { r.settings.ReservableNodes = 0; return asking("a", anywhere(3, gb(5)))(r) },
			"the cluster is full, with at most 2 GB free on any node that is taking work: it uses 10 of 12 GB; this request needs 5 GB"},
		{ReasonReserved, "", func(r *rig) AppID { asking("a", anywhere(11, gb(1)))(r); return asking("b", anywhere(1, gb(3)))(r) },
			"the cluster is full, and node n1 is gathering room: 1 of 3 GB; this request needs 3 GB"},
		{ReasonPreempting, preempting, func(r *rig) AppID {
			asking("a", anywhere(12, gb(1)))(r)
			defer r.pass(2 * time.Second)
			return asking("b", anywhere(5, gb(2)))(r)
		}, "containers are being preempted for 3 of its 5 containers of 2 GB, 1 vcore, first on node n1"},
		{ReasonPreempting, preempting, func(r *rig) AppID {
			asking("a", anywhere(12, gb(1)))(r)
			defer r.pass(2 * time.Second)
			return asking("b", anywhere(1, gb(2)))(r)
		}, "containers are being preempted for its 1 container of 2 GB, 1 vcore, first on node n1"},
		{ReasonGangTooLarge, "", func(r *rig) AppID { return r.app("a", gangOf(t, "gang:w=13x1g")) },
			"the gang cannot fit, and holds nothing: it needs 13 GB, and the cluster has 12 GB"},
		{ReasonGangIncomplete, "", func(r *rig) AppID {
			r.run(r.app("a"), anywhere(1, gb(1)))
			return r.app("a", gangOf(t, "gang:w=12x1g"))
		}, "the gang has 11 of 12 members placed; the next waits because the cluster is full: it uses 12 of 12 GB; a member needs 1 GB"},
		{ReasonGangMismatch, "", func(r *rig) AppID {
			app := r.app("a", gangOf(t, "gang:w=2x1g"))
			r.run(app, anywhere(1, gb(2)))
			return app
		}, "a request for 2 GB, 1 vcore fits no group of the gang, so it is scheduled as an ordinary one; the largest group, w, has members of " +
			"1 GB, 1 vcore; a group's size must include the container's overhead, as in gang:exec=4x2g+2vcores"},
	} {
		t.Run(string(c.code), func(t *testing.T) {
			r := newRig(t, c.allocations)
			r.node(12)
			reasons := r.Why(c.set(r))
			require.Len(t, reasons, 1)
			assert.Equal(t, c.code, reasons[0].Code)
			assert.Equal(t, c.message, reasons[0].Message)
		})
	}
}

func TestAReasonCarriesItsNumbersAsData(t *testing.T) {
	r := newRig(t, `<queue name="a"><maxResources>3072 mb, 9 vcores</maxResources></queue>`)
	r.node(12)
	app := r.app("a")
	assert.Equal(t, []Reason{}, r.Why(app))
	r.run(app, anywhere(2, gb(2)))
	reason := r.Why(app)[0]
	reason.Message = ""
	assert.Equal(t, Reason{Code: ReasonQueueMax, Queue: "root.a", Need: gb(2), Resource: "memory-mb", Used: 2048, Limit: 3072}, reason)
}
