package auditlog

import (
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// methods are the calls by which a user or an administrator changes something.
var methods = map[string]Action{
	"submitApplication":           submit,
	"forceKillApplication":        kill,
	"moveApplicationAcrossQueues": move,
	"updateApplicationPriority":   setPriority,
	"updateApplicationTimeouts":   setLifetime,
	"signalToContainer":           signal,
	"failApplicationAttempt":      "fail-attempt",
	"getDelegationToken":          getToken,
	"renewDelegationToken":        renewToken,
	"cancelDelegationToken":       cancelToken,

	"refreshQueues":                       ReloadQueues,
	"refreshNodes":                        "reload-nodes",
	"refreshNodesResources":               "reload-node-sizes",
	"refreshAdminAcls":                    "reload-admins",
	"refreshServiceAcls":                  "reload-service-acls",
	"refreshClusterMaxPriority":           "reload-max-priority",
	"refreshUserToGroupsMappings":         "reload-groups",
	"refreshSuperUserGroupsConfiguration": "reload-proxy-users",
	"updateNodeResource":                  resizeNode,
	"addToClusterNodeLabels":              addLabels,
	"removeFromClusterNodeLabels":         removeLabels,
	"replaceLabelsOnNodes":                replaceLabels,
	"transitionToActive":                  "become-active",
	"transitionToStandby":                 "become-standby",
}

// Method returns what records a method's calls, or nil if they change nothing.
func (l *Log) Method(name string) func(rpc.Handled) {
	action, recorded := methods[name]
	if !recorded {
		return nil
	}
	return func(call rpc.Handled) {
		e := entryOf(action, call.Caller, call.Err)
		e.Target, e.Detail = describe(call.Request)
		l.Record(e)
	}
}

// Admission passes on the verdict on a caller at a port, and records it if it is a refusal.
func (l *Log) Admission(caller *rpc.Caller, port string, verdict error) error {
	if verdict != nil {
		e := entryOf("connect", caller, verdict)
		e.Target = port
		l.Record(e)
	}
	return verdict
}

func entryOf(action Action, caller *rpc.Caller, err error) Entry {
	return Entry{Action: action, User: caller.User, RealUser: caller.RealUser, Via: "rpc", From: caller.Addr.String(), Err: err}
}

func describe(request proto.Message) (target, detail string) {
	if r, ok := request.(interface{ GetApplicationId() *yarnpb.ApplicationId }); ok {
		target = yarnconv.App(r.GetApplicationId()).String()
	}
	switch r := request.(type) {
	case *yarnpb.SubmitApplicationRequest:
		ctx := r.GetApplicationSubmissionContext()
		return yarnconv.App(ctx.GetApplicationId()).String(), Submission(ctx)
	case *yarnpb.KillApplicationRequest:
		return target, r.GetDiagnostics()
	case *yarnpb.MoveApplicationAcrossQueuesRequest:
		return target, r.GetTargetQueue()
	case *yarnpb.UpdateApplicationPriorityRequest:
		return target, strconv.Itoa(int(r.GetApplicationPriority().GetPriority()))
	case *yarnpb.UpdateApplicationTimeoutsRequest:
		for _, timeout := range r.GetApplicationTimeouts() {
			detail = timeout.GetExpireTime()
		}
		return target, detail
	case *yarnpb.SignalContainerRequest:
		return yarnconv.Container(r.GetContainerId()).String(), r.GetCommand().String()
	case *yarnpb.FailApplicationAttemptRequest:
		return yarnconv.Attempt(r.GetApplicationAttemptId()).String(), ""
	case *yarnpb.GetDelegationTokenRequest:
		return "", fmt.Sprintf("renewer %q", r.GetRenewer())
	}
	return describeAdmin(request)
}

func describeAdmin(request proto.Message) (target, detail string) {
	switch r := request.(type) {
	case *yarnpb.RefreshNodesRequest:
		return "", r.GetDecommissionType().String()
	case *yarnpb.UpdateNodeResourceRequest:
		var nodes, sizes []string
		for _, entry := range r.GetNodeResourceMap() {
			size := entry.GetResourceOption().GetResource()
			nodes, sizes = append(nodes, yarnconv.Node(entry.GetNodeId())), append(sizes, Size(size.GetMemory(), int64(size.GetVirtualCores())))
		}
		return strings.Join(nodes, ","), strings.Join(sizes, "; ")
	case *yarnpb.AddToClusterNodeLabelsRequest:
		labels := append([]string{}, r.GetDeprecatedNodeLabels()...)
		for _, label := range r.GetNodeLabels() {
			labels = append(labels, label.GetName())
		}
		return strings.Join(labels, ","), ""
	case *yarnpb.RemoveFromClusterNodeLabelsRequest:
		return strings.Join(r.GetNodeLabels(), ","), ""
	case *yarnpb.ReplaceLabelsOnNodeRequest:
		labelsOf := map[string][]string{}
		for _, entry := range r.GetNodeToLabels() {
			labelsOf[yarnconv.Node(entry.GetNodeId())] = entry.GetNodeLabels()
		}
		return "", Assignments(labelsOf)
	}
	return "", ""
}
