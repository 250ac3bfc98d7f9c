package runjob

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// maxLosses is how often a copy may be lost before it counts as failed, since
// it may be what brings its nodes down. Preemption is never its fault.
const maxLosses = 4

// jobCopy is one copy of the command, over all the containers that it takes.
type jobCopy struct{ index, losses int }

// container is one try at running a copy.
type container struct {
	copy  *jobCopy
	grant *yarnpb.Container
	// completed carries the ResourceManager's word to the container's goroutine.
	completed chan *yarnpb.ContainerStatus

	// The goroutine sets one of these before it reports the end.
	status   *yarnpb.ContainerStatus
	startErr error
	// unread is set if its output could not be shown.
	unread   bool
	progress progress
}

func (c *container) node() string { return yarnconv.Node(c.grant.GetNodeId()) }

func (c *container) host() string { return c.grant.GetNodeId().GetHost() }

func (m *am) start(ctx context.Context, grant *yarnpb.Container) {
	// Hadoop grants too much when an ask crosses a grant.
	if len(m.waiting) == 0 {
		m.next.Release = append(m.next.Release, grant.GetId())
		return
	}
	// This one crossed the blacklist, and would cost a copy one of its tries.
	if m.blacklist.refuses(grant.GetNodeId().GetHost()) {
		m.next.Release = append(m.next.Release, grant.GetId())
		m.askForWaiting()
		return
	}
	c := &container{copy: m.waiting[0], grant: grant, completed: make(chan *yarnpb.ContainerStatus, 1)}
	m.waiting = m.waiting[1:]
	if m.next.Ask != nil { // An ask that is not sent yet must not count this copy.
		m.askForWaiting()
	}
	m.running[yarnconv.Container(grant.GetId())] = c
	node := m.nodes[c.node()]
	go func() {
		if c.startErr = m.launch(ctx, node, c); c.startErr == nil {
			m.console.say("copy %d started on %s", c.copy.index, c.node())
			c.status = m.follow(ctx, c)
		}
		if ctx.Err() == nil {
			m.ended <- c
		}
	}()
}

func (m *am) launch(ctx context.Context, node yarn.ContainersClient, c *container) error {
	if node.Client == nil {
		return errors.New("the ResourceManager sent no token for the node")
	}
	reply, err := node.StartContainers(ctx, &yarnpb.StartContainersRequest{StartContainerRequest: []*yarnpb.StartContainerRequest{{
		ContainerToken: c.grant.GetContainerToken(),
		ContainerLaunchContext: &yarnpb.ContainerLaunchContext{
			Command: []string{m.line},
			Tokens:  m.credentials,
			Environment: []*yarnpb.StringStringMap{
				{Key: new("FAIRISLE_INDEX"), Value: new(strconv.Itoa(c.copy.index))},
				{Key: new("FAIRISLE_COPIES"), Value: new(strconv.Itoa(m.job.Copies))},
			},
		},
	}}})
	if failed := reply.GetFailedRequests(); len(failed) > 0 {
		return yarn.DeserializeError(failed[0].GetException())
	}
	return err
}

// judge decides what the end of a container means for its copy.
func (m *am) judge(ctx context.Context, c *container) {
	if c.startErr != nil {
		delete(m.running, yarnconv.Container(c.grant.GetId()))
		m.next.Release = append(m.next.Release, c.grant.GetId())
		m.startElsewhere(ctx, c, c.startErr.Error())
		return
	}
	diagnostics := strings.TrimRight(strings.TrimSpace(c.status.GetDiagnostics()), ".")
	switch status := c.status.GetExitStatus(); {
	case status == yarn.ExitPreempted:
		m.again(c.copy, "was preempted", diagnostics)
	case c.progress == notLaunched, status == yarn.ExitDisksFailed:
		m.startElsewhere(ctx, c, fmt.Sprintf("status %d: %s", status, diagnostics))
	case c.progress == noProgram && m.avoid(ctx, c.host()):
		m.startElsewhere(ctx, c, fmt.Sprintf("status %d: the program is missing there, or cannot be executed", status))
	case status == yarn.ExitAborted, status == yarn.ExitKilledByResourceManager, unseen(c.status):
		m.lose(c.copy, "was lost on "+c.node(), diagnostics)
	case status < 0:
		m.settle(c.copy, &m.failed, fmt.Sprintf("was stopped by its node with status %d: %s", status, diagnostics))
	case status > 0 && c.unread: // only the node knows why
		m.settle(c.copy, &m.failed, fmt.Sprintf("exited with status %d: %s", status, diagnostics))
	case status > 0:
		m.settle(c.copy, &m.failed, fmt.Sprintf("exited with status %d", status))
	default:
		m.settle(c.copy, &m.succeeded, "exited with status 0")
	}
}

// unseen is true of a container whose end its node missed, as in a reboot. A
// command may exit with the same code, which nodes word as a failed launch.
func unseen(status *yarnpb.ContainerStatus) bool {
	const exitLost = 154
	return status.GetExitStatus() == exitLost && !strings.Contains(status.GetDiagnostics(), "Exception from container-launch")
}

func (m *am) startElsewhere(ctx context.Context, c *container, why string) {
	m.avoid(ctx, c.host())
	m.lose(c.copy, "could not start on "+c.node(), why)
}

func (m *am) lose(lost *jobCopy, what, why string) {
	if lost.losses++; lost.losses < maxLosses {
		m.again(lost, what, why)
		return
	}
	m.settle(lost, &m.failed, fmt.Sprintf("%s, for the last of %d tries: %s", what, maxLosses, why))
}

func (m *am) again(c *jobCopy, what, why string) {
	m.console.say("copy %d %s, and will run again: %s", c.index, what, why)
	m.waiting = append(m.waiting, c)
	m.askForWaiting()
}

func (m *am) settle(c *jobCopy, tally *int, news string) {
	*tally++
	m.console.say("copy %d %s (%d of %d done)", c.index, news, m.succeeded+m.failed, m.job.Copies)
}
