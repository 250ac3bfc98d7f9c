package records_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/records"
)

func TestException(t *testing.T) {
	assert.NoError(t, records.Exception(nil))
	for class, err := range map[rpc.Class]error{
		yarn.ApplicationNotFound:    model.ErrNoApp,
		yarn.InvalidResourceRequest: fmt.Errorf("too large: %w", fairsched.ErrInvalidAsk),
		rpc.YarnException:           model.ErrDenied,
	} {
		assert.Equal(t, class, rpc.ClassOf(records.Exception(err)))
		assert.ErrorContains(t, records.Exception(err), err.Error())
	}
}

func TestNodeReportOfAnUnseenHostAndOfAnEndlessDrain(t *testing.T) {
	unseen := records.NodeReport(resource.Standard(), &model.Node{ID: "old:-1", State: model.NodeDecommissioned})
	assert.Equal(t, "old", unseen.GetNodeId().GetHost())
	assert.EqualValues(t, -1, unseen.GetNodeId().GetPort())
	assert.Equal(t, yarnpb.NodeState_NS_DECOMMISSIONED, unseen.GetNodeState())
	assert.Zero(t, unseen.GetLastHealthReportTime())

	draining := records.NodeReport(resource.Standard(), &model.Node{ID: "n:1", State: model.NodeDecommissioning, DrainTimeout: -5 * time.Second})
	assert.EqualValues(t, -1, int32(draining.GetDecommissioningTimeout()))
}
