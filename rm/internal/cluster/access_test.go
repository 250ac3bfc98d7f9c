package cluster_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

const closedQueues = `<queue name="root"><aclSubmitApps> </aclSubmitApps><aclAdministerApps> </aclAdministerApps>
	<queue name="a"><aclSubmitApps>alice</aclSubmitApps><aclAdministerApps>keeper</aclAdministerApps></queue>
	<queue name="b"/></queue>`

func shared(s *submission) {
	s.AmContainerSpec.ApplicationAcls = []*yarnpb.ApplicationACLMap{
		{AccessType: new(yarnpb.ApplicationAccessType_APPACCESS_VIEW_APP), Acl: new("viewer")},
		{AccessType: new(yarnpb.ApplicationAccessType_APPACCESS_MODIFY_APP), Acl: new("editor")},
	}
}

func TestWhoMayDoWhat(t *testing.T) {
	for user, may := range map[string]struct{ view, modify, administer bool }{
		"alice": {true, true, false}, "viewer": {true, false, false}, "editor": {false, true, false}, "keeper": {true, true, false},
		"olga": {true, true, true}, "yarn": {true, true, true}, "mallory": {},
	} {
		t.Run(user, func(t *testing.T) {
			r, node := oneNode(t, rig.Options{
				Site: site{"yarn.acl.enable": "true", "yarn.admin.acl": " ops"}, Queues: closedQueues, Groups: map[string][]string{"olga": {"ops"}},
			})
			app := r.Start(rig.InQueue("a"), shared)
			check := func(allowed bool, errs ...error) {
				for i, err := range errs {
					assert.Equal(t, !allowed, errors.Is(err, model.ErrDenied), "call %d: %v", i, err)
				}
			}
			view, err := r.App(user, app.ID)
			require.NoError(t, err)
			assert.Equal(t, may.view, !view.Hidden)
			assert.Equal(t, may.view, view.Attempt.Host == "am")
			assert.Equal(t, may.view, len(r.Apps(user, model.Filter{Viewer: user})) == 1)
			check(may.view, r.MayView(user, app.ID), rig.Err(r.Why(user, app.ID)), rig.Err(r.Attempts(user, app.ID)),
				rig.Err(r.Attempt(user, app.Attempt)), rig.Err(r.Containers(user, app.Attempt)), rig.Err(r.Container(user, app.AM.ID)))
			check(may.administer, r.ResizeNode(user, node.ID(), rig.GB(8), -1), r.AddLabels(user, nil))
			check(may.modify, r.Signal(user, cluster.Signal{Container: app.AM.ID}), rig.Err(r.SetPriority(user, app.ID, 1)),
				rig.Err(r.SetExpiry(user, app.ID, r.Now().Add(time.Hour))), rig.Err(r.WithdrawGang(user, app.ID, "w", 1)))
			check(may.administer, r.Move(user, app.ID, "b"))
			check(may.modify, r.FailAttempt(user, app.Attempt), r.Kill(user, app.ID, ""))
		})
	}
}

func TestQueueAndAdminListsHoldWithoutApplicationACLs(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Site: site{"yarn.admin.acl": "olga"}, Queues: closedQueues})
	assert.ErrorIs(t, r.Submit("mallory", r.Submission(rig.InQueue("a"))), model.ErrDenied)
	assert.ErrorIs(t, r.MayAdminister("mallory"), model.ErrDenied)
	assert.NoError(t, r.Kill("mallory", r.Start(rig.InQueue("a")).ID, ""))
	assert.Equal(t, []model.QueueRights{{Queue: "root"}, {Queue: "root.a", Submit: true}, {Queue: "root.b"}}, r.QueueRights("alice"))
}

func TestListsCanLeaveOutWhatIsHidden(t *testing.T) {
	r, _ := oneNode(t, rig.Options{
		Site: site{"yarn.acl.enable": "true", "yarn.admin.acl": "olga", "yarn.webapp.filter-entity-list-by-user": "true"}, Queues: closedQueues,
	})
	r.Start(rig.InQueue("a"))
	assert.Empty(t, r.Apps("mallory", model.Filter{}))
	assert.Len(t, r.Apps("alice", model.Filter{}), 1)
}
