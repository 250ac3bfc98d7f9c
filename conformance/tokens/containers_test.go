//go:build conformance

package tokens

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const (
	unmanaged = true
	managed   = false
)

func small() *yarnpb.Resource { return yarnconv.ResourcePB(resource.Standard(), resource.Of(256, 1)) }

func idle(held *credentials.Credentials) *yarnpb.ContainerLaunchContext {
	return &yarnpb.ContainerLaunchContext{Command: []string{"sleep 3600"}, Tokens: held.Bytes()}
}

// trySubmit submits an application whose AM, if it is managed, does nothing.
func (s *site) trySubmit(t *testing.T, client yarn.ApplicationClient, held *credentials.Credentials, unmanaged bool) (yarnid.App, error) {
	t.Helper()
	fresh, err := client.GetNewApplication(t.Context(), &yarnpb.GetNewApplicationRequest{})
	require.NoError(t, err)
	_, err = client.SubmitApplication(t.Context(), &yarnpb.SubmitApplicationRequest{ApplicationSubmissionContext: &yarnpb.ApplicationSubmissionContext{
		ApplicationId: fresh.GetApplicationId(), UnmanagedAm: &unmanaged, Resource: small(), AmContainerSpec: idle(held),
	}})
	return yarnconv.App(fresh.GetApplicationId()), err
}

func (s *site) submit(t *testing.T, client yarn.ApplicationClient, held *credentials.Credentials, unmanaged bool) yarnid.App {
	t.Helper()
	id, err := s.trySubmit(t, client, held, unmanaged)
	require.NoError(t, err)
	return id
}

// am is the test, acting with an attempt's tokens.
type am struct {
	t         *testing.T
	attempt   yarnid.Attempt
	token     *yarnpb.Token
	scheduler yarn.AMClient
	node      yarn.ContainersClient
	turn      int32
	// running has been started, and spare has not.
	running, spare *yarnpb.Container
}

func (s *site) newApp(t *testing.T) yarnid.App {
	client := s.client(t, nil)
	id := s.submit(t, client, holding(s.hdfsToken(t, "yarn")), managed)
	t.Cleanup(func() { s.Fairisle(t, "kill", id.String()).Succeed(t) })
	return id
}

// takeOver registers in place of an attempt's idle AM, and gets two containers.
func (s *site) takeOver(t *testing.T, attempt yarnid.Attempt) *am {
	t.Helper()
	held := s.attemptCredentials(t, attempt)
	m := &am{t: t, attempt: attempt, token: held.TokenOfKind(token.KindAMRM)}
	m.scheduler = yarn.AMClient{Client: s.dial(t, s.RM.SchedulerAddress, m.token)}
	registered, err := m.scheduler.RegisterApplicationMaster(t.Context(), &yarnpb.RegisterApplicationMasterRequest{})
	require.NoError(t, err)
	require.NotEmpty(t, registered.GetClientToAmTokenMasterKey())
	s.secrets.add("a client key", registered.GetClientToAmTokenMasterKey())

	var granted []*yarnpb.Container
	call := &yarnpb.AllocateRequest{Ask: []*yarnpb.ResourceRequest{
		{Priority: yarnconv.PriorityPB(1), ResourceName: new(yarn.AnyHost), Capability: small(), NumContainers: new(int32(2))},
	}}
	s.Await(t, "two containers", func() bool {
		reply, err := m.allocate(call)
		require.NoError(t, err)
		for _, nodeToken := range reply.GetNmTokens() {
			m.node = yarn.ContainersClient{Client: s.dial(t, s.Nodes[0].ID, nodeToken.GetToken())}
		}
		call, granted = &yarnpb.AllocateRequest{}, append(granted, reply.GetAllocatedContainers()...)
		return len(granted) == 2
	})
	m.running, m.spare = granted[0], granted[1]
	s.secrets.addToken(m.running.GetContainerToken())
	s.secrets.addToken(m.spare.GetContainerToken())
	require.NoError(t, m.start(m.running))
	return m
}

func (m *am) allocate(call *yarnpb.AllocateRequest) (*yarnpb.AllocateResponse, error) {
	call.ResponseId = new(m.turn)
	reply, err := m.scheduler.Allocate(m.t.Context(), call)
	if err == nil {
		m.turn = reply.GetResponseId()
	}
	return reply, err
}

func first(failed []*yarnpb.ContainerExceptionMap, err error) error {
	if len(failed) > 0 {
		return yarn.DeserializeError(failed[0].GetException())
	}
	return err
}

func (m *am) start(ct *yarnpb.Container) error {
	reply, err := m.node.StartContainers(m.t.Context(), &yarnpb.StartContainersRequest{StartContainerRequest: []*yarnpb.StartContainerRequest{
		{ContainerToken: ct.GetContainerToken(), ContainerLaunchContext: idle(holding())},
	}})
	return first(reply.GetFailedRequests(), err)
}

func (m *am) state(ct *yarnpb.Container) (state yarnpb.ContainerState, err error) {
	reply, err := m.node.GetContainerStatuses(m.t.Context(), &yarnpb.GetContainerStatusesRequest{ContainerId: []*yarnpb.ContainerId{ct.GetId()}})
	for _, status := range reply.GetStatus() {
		state = status.GetState()
	}
	return state, first(reply.GetFailedRequests(), err)
}

// assertPowerlessOver tries every call by which an AM acts on a container.
func (m *am) assertPowerlessOver(other *am) {
	t, ctx, id := m.t, m.t.Context(), other.running.GetId()
	const refused = "unauthorized request"
	assert.ErrorContains(t, m.start(other.spare), refused)
	assert.ErrorContains(t, failure(m.state(other.running)), refused)
	stopped, err := m.node.StopContainers(ctx, &yarnpb.StopContainersRequest{ContainerId: []*yarnpb.ContainerId{id}})
	assert.ErrorContains(t, first(stopped.GetFailedRequests(), err), refused)
	updated, err := m.node.UpdateContainer(ctx, &yarnpb.ContainerUpdateRequest{UpdateContainerToken: []*yarnpb.Token{other.running.GetContainerToken()}})
	assert.ErrorContains(t, first(updated.GetFailedRequests(), err), refused)
	_, err = m.node.SignalToContainer(ctx, &yarnpb.SignalContainerRequest{ContainerId: id, Command: yarnpb.SignalContainerCommand_FORCEFUL_SHUTDOWN.Enum()})
	assert.ErrorContains(t, err, refused)
	assert.Error(t, failure(m.allocate(&yarnpb.AllocateRequest{Release: []*yarnpb.ContainerId{id}})))

	state, err := other.state(other.running)
	require.NoError(t, err)
	assert.Equal(t, yarnpb.ContainerState_C_RUNNING, state)
	assert.NoError(t, other.start(other.spare))
}

func otherApplications(t *testing.T, s *site) {
	ours, theirs := s.takeOver(t, yarnid.Attempt{App: s.newApp(t), Number: 1}), s.takeOver(t, yarnid.Attempt{App: s.newApp(t), Number: 1})
	ours.assertPowerlessOver(theirs)
	assert.ErrorIs(t, failure(s.client(t, ours.token).GetApplications(t.Context(), &yarnpb.GetApplicationsRequest{})), rpc.InvalidToken,
		"an AM's token is no delegation token")

	// A client's token for one AM is signed with that AM's key alone.
	report, err := s.client(t, nil).GetApplicationReport(t.Context(), &yarnpb.GetApplicationReportRequest{ApplicationId: yarnconv.AppPB(ours.attempt.App)})
	require.NoError(t, err)
	signers := 0
	for key := range s.secrets {
		if token.SignedWith([]byte(key), report.GetApplicationReport().GetClientToAmToken()) {
			signers++
		}
	}
	assert.Equal(t, 1, signers)
	s.secrets.addToken(report.GetApplicationReport().GetClientToAmToken())
}

func predecessors(t *testing.T, s *site) {
	id := s.newApp(t)
	old := s.takeOver(t, yarnid.Attempt{App: id, Number: 1})
	_, err := s.client(t, nil).FailApplicationAttempt(t.Context(), &yarnpb.FailApplicationAttemptRequest{ApplicationAttemptId: yarnconv.AttemptPB(old.attempt)})
	require.NoError(t, err)
	next := s.takeOver(t, yarnid.Attempt{App: id, Number: 2})

	assert.ErrorIs(t, failure(old.allocate(&yarnpb.AllocateRequest{})), yarn.ApplicationAttemptNotFound, "on the connection that it had")
	old.scheduler = yarn.AMClient{Client: s.dial(t, s.RM.SchedulerAddress, old.token)}
	assert.ErrorIs(t, failure(old.allocate(&yarnpb.AllocateRequest{})), rpc.InvalidToken, "on a new one")
	old.assertPowerlessOver(next)
	assert.ErrorContains(t, old.start(old.spare), "unauthorized request")

	s.Fairisle(t, "kill", id.String()).Succeed(t)
	s.Await(t, "its processes to end", func() bool { return len(s.ContainerProcesses(id.String())) == 0 })
	assert.Error(t, failure(next.allocate(&yarnpb.AllocateRequest{})))
	assert.Error(t, next.start(next.running), "a container's token is good for one start")
}
