package nodeagent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestTheNodeRegistersWithItsResourcesAndLabel(t *testing.T) {
	n := startNode(t, props{
		nm + "resource.memory-mb": "4096", nm + "resource.cpu-vcores": "3",
		"yarn.resource-types": "yarn.io/gpu", nm + "resource-type.yarn.io/gpu": "2",
		nm + "node-labels.provider": "config", nm + "node-labels.provider.configured-node-partition": "fast",
	})
	request := n.registration()

	assert.Equal(t, n.agent.NodeID(), yarnconv.Node(request.GetNodeId()))
	assert.Equal(t, n.agent.HTTPAddress(), yarnconv.Node(yarnconv.NodePB(request.GetNodeId().GetHost(), request.GetHttpPort())))
	assert.EqualValues(t, 4096, request.GetResource().GetMemory())
	assert.EqualValues(t, 3, request.GetResource().GetVirtualCores())
	assert.Equal(t, "yarn.io/gpu", request.GetResource().GetResourceValueMap()[0].GetKey())
	assert.EqualValues(t, 2, request.GetResource().GetResourceValueMap()[0].GetValue())
	assert.Equal(t, "fast", request.GetNodeLabels().GetNodeLabels()[0].GetName())
}

func TestContainersSurviveARestartOfTheResourceManager(t *testing.T) {
	n := startNode(t, nil)
	endsMeanwhile, runsOn := n.run(`await go; exit 3`), n.run(`await later`)
	n.rm.server.Close()
	n.write("go", "")
	eventually(t, "the container to end", func() bool {
		_, body := n.get("/ws/v1/node/containers/" + endsMeanwhile.String())
		return strings.Contains(body, `"DONE"`)
	})
	n.rm.forgetAll()
	n.rm.serve()

	assert.EqualValues(t, 3, n.rm.outcome(endsMeanwhile).GetExitStatus())
	recovered := n.registration().GetContainerStatuses()
	require.Len(t, recovered, 2)
	assert.EqualValues(t, 3, recovered[0].GetContainerExitStatus())
	assert.Equal(t, yarnpb.ContainerState_C_RUNNING, recovered[1].GetContainerState())
	assert.EqualValues(t, 7, recovered[1].GetPriority().GetPriority())
	assert.Equal(t, app, yarnconv.App(n.registration().GetRunningApplications()[0]))
	n.write("later", "")
	assert.Zero(t, n.rm.outcome(runsOn).GetExitStatus())
	assert.Zero(t, n.rm.outcome(n.start(n.script(`true`))).GetExitStatus(), "the new keys work")
}

func TestWithoutWorkPreservingRecoveryAResyncStopsContainers(t *testing.T) {
	n := startNode(t, props{"yarn.resourcemanager.work-preserving-recovery.enabled": "false"})
	id := n.run(`await never`)
	n.rm.forgetAll()
	assert.EqualValues(t, yarn.ExitAborted, n.rm.outcome(id).GetExitStatus())
}

func TestNoNewsIsLostWhenRepliesAre(t *testing.T) {
	n := startNode(t, nil)
	n.rm.with(func(s *rmState) { s.loseReplies = 1 << 30 })
	for code := range int32(5) {
		spec := &yarnpb.ContainerLaunchContext{Command: []string{"exit", string('0' + code)}}
		assert.Equal(t, code, n.rm.outcome(n.start(spec)).GetExitStatus())
	}
	assert.Len(t, n.rm.state().registrations, 1)
}

func TestTheNodeFindsTheResourceManagerOfAnHASetThatAnswers(t *testing.T) {
	n := newNode(t, props{"yarn.resourcemanager.ha.enabled": "true", "yarn.resourcemanager.ha.rm-ids": "a,b"})
	standby := newFakeRM(t)
	standby.server.Close()
	n.props["yarn.resourcemanager.resource-tracker.address.a"] = standby.address
	n.props["yarn.resourcemanager.resource-tracker.address.b"] = n.rm.address
	n.startAgent()
	assert.Zero(t, n.rm.outcome(n.start(n.script(`true`))).GetExitStatus())
}

func TestTheAgentSaysWhyItIsDone(t *testing.T) {
	for says, arrange := range map[string]func(*node){
		"told the node to shut down: excluded": func(n *node) { n.rm.with(func(s *rmState) { s.refusal = "excluded" }) },
		"no ResourceManager has answered for 1ms": func(n *node) {
			n.rm.server.Close()
			n.props[nm+"resourcemanager.connect.max-wait.ms"] = "1"
		},
	} {
		t.Run(says, func(t *testing.T) {
			n := newNode(t, nil)
			arrange(n)
			agent, err := n.tryStart()
			require.NoError(t, err)
			<-agent.Done()
			assert.ErrorContains(t, agent.Err(), says)
		})
	}
}

func TestADismissedNodeStopsItsContainersEvenWithSupervisedRecovery(t *testing.T) {
	n := startNode(t, props{nm + "recovery.enabled": "true", nm + "recovery.supervised": "true"})
	process := n.pid(n.run(`await never`).String())
	n.rm.with(func(s *rmState) { s.orders.NodeAction = yarnpb.NodeAction_SHUTDOWN.Enum() })
	<-n.agent.Done()
	require.NoError(t, n.agent.Close())
	assert.False(t, alive(process))
}

func TestHealthFollowsTheScriptAndTheDisks(t *testing.T) {
	n := newNode(t, props{nm + "health-checker.interval-ms": "50", nm + "disk-health-checker.interval-ms": "50"})
	n.props[nm+"health-checker.script.path"] = n.write("check", "#!/bin/sh\ncat $1\n")
	n.props[nm+"health-checker.script.opts"] = n.write("verdict", "")
	n.startAgent()
	await := func(healthy bool, says string) {
		n.rm.await("the health report "+says, func(s *rmState) bool {
			health := s.lastBeat.GetNodeStatus().GetNodeHealthStatus()
			return health != nil && health.GetIsNodeHealthy() == healthy && strings.Contains(health.GetHealthReport(), says)
		})
	}

	n.write("verdict", "ERROR fan stopped\n")
	await(false, "ERROR fan stopped")
	n.write("verdict", "fine\n")
	await(true, "")

	logs := filepath.Join(n.dir, "logs")
	eventually(t, "a file to take the directory's place", func() bool { return os.Remove(logs) == nil && os.WriteFile(logs, nil, 0o600) == nil })
	await(false, "1/1 log-dirs are bad: "+logs)
	assert.EqualValues(t, yarn.ExitDisksFailed, n.rm.outcome(n.start(n.script(`true`))).GetExitStatus())
}
