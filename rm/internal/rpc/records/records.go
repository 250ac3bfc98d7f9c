// Package records writes the wire records and exceptions that more than one
// service sends. Java reads an absent field as null, so each is filled in even
// where it is zero.
package records

import (
	"errors"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
)

var exceptions = []struct {
	kind  error
	class rpc.Class
}{
	{model.ErrNoApp, yarn.ApplicationNotFound},
	{model.ErrNoAttempt, yarn.ApplicationAttemptNotFound},
	{model.ErrNoContainer, yarn.ContainerNotFound},
	{model.ErrInvalidAsk, yarn.InvalidResourceRequest},
	{model.ErrNotRegistered, yarn.ApplicationMasterNotRegistered},
	{model.ErrOutOfTurn, yarn.InvalidApplicationMasterRequest},
	{model.ErrBlacklist, yarn.InvalidResourceBlacklistRequest},
	{model.ErrRelease, yarn.InvalidContainerRelease},
}

// Exception gives one of the cluster's refusals the class that Hadoop throws
// for it. The others travel as YarnException. No client retries any of them.
func Exception(err error) error {
	for _, e := range exceptions {
		if errors.Is(err, e.kind) {
			return e.class.Errorf("%v", err)
		}
	}
	return err
}

// Refuse answers calls of a protocol with an error that names the call and why.
func Refuse(s *rpc.Server, protocol string, class rpc.Class, why string, calls ...string) {
	for _, call := range calls {
		s.Refuse(protocol, call, class.Errorf("%s is not supported: %s", call, why))
	}
}

// NodeID writes the id of one of the cluster's nodes. That of an excluded host
// which has never registered has the port -1.
func NodeID(id string) *yarnpb.NodeId {
	node, err := yarnconv.ParseNode(id)
	if err != nil {
		return yarnconv.NodePB(strings.TrimSuffix(id, ":-1"), -1)
	}
	return node
}

// NodeReport writes a node.
func NodeReport(types resource.Types, n *model.Node) *yarnpb.NodeReport {
	report := &yarnpb.NodeReport{
		NodeId:                NodeID(n.ID),
		HttpAddress:           &n.HTTPAddress,
		RackName:              &n.Rack,
		Used:                  yarnconv.ResourcePB(types, n.Used),
		Capability:            yarnconv.ResourcePB(types, n.Capacity),
		NumContainers:         new(int32(n.Containers)),
		NodeState:             new(yarnpb.NodeState(yarnpb.NodeState_value["NS_"+string(n.State)])),
		HealthReport:          &n.HealthReport,
		LastHealthReportTime:  new(model.Millis(n.HealthUpdated)),
		ContainersUtilization: utilization(n.ContainersUtilization),
		NodeUtilization:       utilization(n.NodeUtilization),
	}
	if n.Label != "" {
		report.NodeLabels = []string{n.Label}
	}
	if n.State == model.NodeDecommissioning {
		// Java reads the field as signed, so -1 arrives as itself.
		report.DecommissioningTimeout = new(uint32(int32(max(n.DrainTimeout/time.Second, -1))))
	}
	return report
}

func utilization(u model.Utilization) *yarnpb.ResourceUtilization {
	return &yarnpb.ResourceUtilization{Pmem: new(int32(u.PhysicalMB)), Vmem: new(int32(u.VirtualMB)), Cpu: new(float32(u.CPU))}
}
