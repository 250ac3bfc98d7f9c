// Package yarn describes YARN's six protocols: a constant for each method, to
// serve it with rpc.Handle; a typed client for each protocol; and the
// exceptions and exit statuses that peers act on.
package yarn

import (
	"cmp"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// HadoopVersion is the release whose daemons Fairisle's stand in for. Nodes and
// ResourceManagers tell each other theirs, and may refuse one that is too old.
const HadoopVersion = "3.4.2"

const exceptions = "org.apache.hadoop.yarn.exceptions."

// Exceptions that callers tell apart. Only NMNotYetReady is retried.
const (
	ApplicationNotFound             rpc.Class = exceptions + "ApplicationNotFoundException"
	ApplicationAttemptNotFound      rpc.Class = exceptions + "ApplicationAttemptNotFoundException"
	ContainerNotFound               rpc.Class = exceptions + "ContainerNotFoundException"
	ApplicationMasterNotRegistered  rpc.Class = exceptions + "ApplicationMasterNotRegisteredException"
	InvalidApplicationMasterRequest rpc.Class = exceptions + "InvalidApplicationMasterRequestException"
	InvalidResourceRequest          rpc.Class = exceptions + "InvalidResourceRequestException"
	InvalidLabelResourceRequest     rpc.Class = exceptions + "InvalidLabelResourceRequestException"
	InvalidResourceBlacklistRequest rpc.Class = exceptions + "InvalidResourceBlacklistRequestException"
	InvalidContainerRelease         rpc.Class = exceptions + "InvalidContainerReleaseException"
	InvalidContainer                rpc.Class = exceptions + "InvalidContainerException"
	InvalidAuxService               rpc.Class = exceptions + "InvalidAuxServiceException"
	FeatureNotEnabled               rpc.Class = exceptions + "YARNFeatureNotEnabledException"
	NMNotYetReady                   rpc.Class = exceptions + "NMNotYetReadyException"
)

// Exceptions of HAServiceProtocol.
const (
	ServiceFailed     rpc.Class = "org.apache.hadoop.ha.ServiceFailedException"
	HealthCheckFailed rpc.Class = "org.apache.hadoop.ha.HealthCheckFailedException"
)

// Exit statuses that YARN gives a container in place of its process's own.
const (
	ExitInvalid                  = -1000 // unknown, or it failed before launch
	ExitAborted                  = -100  // released, expired, or lost with its node
	ExitDisksFailed              = -101
	ExitPreempted                = -102
	ExitExceededVirtualMemory    = -103
	ExitExceededPhysicalMemory   = -104
	ExitKilledByAM               = -105
	ExitKilledByResourceManager  = -106
	ExitKilledAfterAppCompletion = -107
)

// AnyHost is the resource name of the row of an ask that states its total.
const AnyHost = "*"

// SerializeError returns err as it travels inside a successful reply, such as
// for the one container of several that could not be started.
func SerializeError(err error) *yarnpb.SerializedException {
	return &yarnpb.SerializedException{ClassName: new(string(rpc.ClassOf(err))), Message: new(err.Error()), Trace: new("")}
}

// DeserializeError is the reverse of SerializeError. It returns an *rpc.Error.
func DeserializeError(e *yarnpb.SerializedException) error {
	return &rpc.Error{Class: cmp.Or(rpc.Class(e.GetClassName()), rpc.YarnException), Message: e.GetMessage()}
}
