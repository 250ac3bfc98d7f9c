package fairsched_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/explain"
)

func words(r *Rig) explain.Words { return explain.In(r.Settings().Types) }

func reasonsOf(r *Rig, app AppID) []explain.Reason { return words(r).Reasons(r.Why(app)) }

func explained(r *Rig, app AppID) []explain.Explanation { return words(r).Explanations(r.Explain(app)) }

func TestWhyNamesWhatBindsWithItsNumbers(t *testing.T) {
	asking := func(queue string, rows ...Ask) func(*Rig) AppID {
		return func(r *Rig) AppID {
			app := r.NewApp(queue)
			r.Run(app, rows...)
			return app
		}
	}
	strict, labelled := AnyNode(1, GB(1)), AnyNode(1, GB(1))
	strict.Strict, labelled.Label = true, "gpu"

	for _, c := range []struct {
		code        ReasonCode
		allocations string
		set         func(*Rig) AppID
		message     string
	}{
		{ReasonQueueMax, `<queue name="a"><maxResources>8192 mb, 99 vcores</maxResources></queue>`, asking("a", AnyNode(5, GB(2))),
			"queue root.a is at its maximum: 8 of 8 GB; this request needs 2 GB"},
		{ReasonAncestorMax, `<queue name="p" type="parent"><maxResources>8192 mb, 2 vcores</maxResources></queue>`, asking("p.x", AnyNode(5, GB(1))),
			"queue root.p is at its maximum: 2 of 2 vcores; this request needs 1 vcore"},
		{ReasonAMShare, "", func(r *Rig) AppID { r.NewApp("a", WithAM(GB(5))); return r.NewApp("a", WithAM(GB(2))) },
			"queue root.a is at its AM limit (maxAMShare 0.5 of its fair share): 5 of 6 GB; the ApplicationMaster needs 2 GB"},
		{ReasonQueueAppLimit, `<queue name="a"><maxRunningApps>1</maxRunningApps></queue>`, func(r *Rig) AppID { r.NewApp("a"); return r.NewApp("a") },
			"queue root.a is at its maxRunningApps: 1 of 1 applications"},
		{ReasonUserAppLimit, `<userMaxAppsDefault>1</userMaxAppsDefault>`, func(r *Rig) AppID { r.NewApp("a"); return r.NewApp("b") },
			"user u is at their maxRunningApps: 1 of 1 applications"},
		{ReasonNodeTooSmall, "", asking("a", AnyNode(1, GB(13))), "no node is large enough: the largest has 12 GB; this request needs 13 GB"},
		{ReasonLabel, "", asking("a", labelled), `no node has the label "gpu"`},
		{ReasonNoNodes, "", func(r *Rig) AppID { r.RemoveNode("n1"); return asking("a", AnyNode(1, GB(1)))(r) }, "the cluster has no nodes"},
		{ReasonStrictLocality, "", asking("a", strict, At("elsewhere", strict)),
			"this request may run only on the nodes that it names, and none of them has 1 GB, 1 vcore free"},
		{ReasonBlacklist, "", func(r *Rig) AppID {
			app := r.NewApp("a")
			require.NoError(t, r.UpdateBlacklist(app, []string{"n1"}, nil))
			r.Request(app, AnyNode(1, GB(1)))
			return app
		}, "the application has blacklisted every node with 1 GB, 1 vcore free (1 of them)"},
		{ReasonClusterFull, "", asking("a", AnyNode(13, GB(1))),
			"the cluster is full: it uses 12 of 12 GB; this request needs 1 GB"},
		{ReasonClusterFull, "", func(r *Rig) AppID { r.Settings().ReservableNodes = 0; return asking("a", AnyNode(3, GB(5)))(r) },
			"the cluster is full, with at most 2 GB free on any node that is taking work: it uses 10 of 12 GB; this request needs 5 GB"},
		{ReasonReserved, "", func(r *Rig) AppID { asking("a", AnyNode(11, GB(1)))(r); return asking("b", AnyNode(1, GB(3)))(r) },
			"the cluster is full, and node n1 is gathering room: 1 of 3 GB; this request needs 3 GB"},
		{ReasonPreempting, PreemptingQueues, func(r *Rig) AppID {
			asking("a", AnyNode(12, GB(1)))(r)
			defer r.Pass(2 * time.Second)
			return asking("b", AnyNode(5, GB(2)))(r)
		}, "containers are being preempted for 3 of its 5 containers of 2 GB, 1 vcore, first on node n1"},
		{ReasonPreempting, PreemptingQueues, func(r *Rig) AppID {
			asking("a", AnyNode(12, GB(1)))(r)
			defer r.Pass(2 * time.Second)
			return asking("b", AnyNode(1, GB(2)))(r)
		}, "containers are being preempted for its 1 container of 2 GB, 1 vcore, first on node n1"},
		{ReasonGangTooLarge, "", func(r *Rig) AppID { return r.NewApp("a", WithGang(t, "gang:w=13x1g")) },
			"the gang cannot fit, and holds nothing: it needs 13 GB, and the cluster has 12 GB"},
		{ReasonGangIncomplete, "", func(r *Rig) AppID {
			r.Run(r.NewApp("a"), AnyNode(1, GB(1)))
			return r.NewApp("a", WithGang(t, "gang:w=12x1g"))
		}, "the gang has 11 of 12 members placed; the next waits because the cluster is full: it uses 12 of 12 GB; a member needs 1 GB"},
		{ReasonGangMismatch, "", func(r *Rig) AppID {
			app := r.NewApp("a", WithGang(t, "gang:w=2x1g"))
			r.Run(app, AnyNode(1, GB(2)))
			return app
		}, "a request for 2 GB, 1 vcore fits no group of the gang, so it is scheduled as an ordinary one; the largest group, w, has members of " +
			"1 GB, 1 vcore; a group's size must include the container's overhead, as in gang:exec=4x2g+2vcores"},
	} {
		t.Run(string(c.code), func(t *testing.T) {
			r := NewRig(t, c.allocations)
			r.NewNode(12)
			reasons := reasonsOf(r, c.set(r))
			require.Len(t, reasons, 1)
			assert.Equal(t, c.code, reasons[0].Code)
			assert.Equal(t, c.message, reasons[0].Message)
		})
	}
}

func TestAReasonCarriesItsNumbersAsData(t *testing.T) {
	r := NewRig(t, `<queue name="a"><maxResources>3072 mb, 9 vcores</maxResources></queue>`)
	r.NewNode(12)
	app := r.NewApp("a")
	assert.Equal(t, []Reason{}, r.Why(app))
	r.Run(app, AnyNode(2, GB(2)))
	reason := r.Why(app)[0]
	reason.Detail = Detail{}
	assert.Equal(t, Reason{Code: ReasonQueueMax, Queue: "root.a", Need: GB(2), Resource: "memory-mb", Used: 2048, Limit: 3072}, reason)
}

func TestWhyNamesNodesThatTakeNoWork(t *testing.T) {
	r := NewRig(t, "")
	r.NoteUnhealthy(NodeSpec{ID: "sick", Capacity: GB(8)})
	app := r.NewApp("q", WithAM(GB(2)))
	why := func() (ReasonCode, string) { return reasonsOf(r, app)[0].Code, reasonsOf(r, app)[0].Message }
	code, message := why()
	assert.Equal(t, ReasonNodesUnhealthy, code)
	assert.Equal(t, "the ApplicationMaster needs 2 GB, 1 vcore, and no node that could run it is taking work: node sick is unhealthy", message)

	r.ForgetUnhealthy("sick")
	code, _ = why()
	assert.Equal(t, ReasonNoNodes, code)

	require.NoError(t, r.AddNode(NodeSpec{ID: "old", Capacity: GB(8)}))
	r.SetDraining("old", true)
	r.NewNode(1)
	code, message = why()
	assert.Equal(t, ReasonNodesDraining, code)
	assert.Contains(t, message, "node old is draining")
	assert.Contains(t, explained(r, app)[0].Remedy, "draining")
}

func TestWhyNamesAFailingNodeThatHasRoom(t *testing.T) {
	r := SixNodes(t)
	r.Blame("n1")
	app := r.NewApp("q")
	r.Run(app, AnyNode(200, GB(1)))
	assert.Contains(t, reasonsOf(r, app)[0].Message, "node n1 is passed over")
}
