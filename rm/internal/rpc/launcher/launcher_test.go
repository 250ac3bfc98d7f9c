package launcher_test

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/rpc/launcher"
)

// outcome records how the one launch went.
type outcome struct {
	launched bool
	err      error
}

func (o *outcome) Launched(yarnid.Attempt)                  { o.launched = true }
func (o *outcome) LaunchFailed(_ yarnid.Attempt, err error) { o.err = err }
func (o *outcome) Alive(yarnid.Attempt) bool                { return true }

type answer func(context.Context) (*yarnpb.StartContainersResponse, error)

// launch starts an AM on a node that checks its token and gives the answers in turn.
func launch(ctx context.Context, t *testing.T, timeout time.Duration, answers ...answer) *outcome {
	return launchVia(ctx, t, timeout, func(node *rpc.Server) string { return rig.Serve(t, node) }, answers...)
}

// launchVia lets serve give the node its address.
func launchVia(ctx context.Context, t *testing.T, timeout time.Duration, serve func(*rpc.Server) string, answers ...answer) *outcome {
	r := rig.New(t, rig.Options{})
	r.AddNode("n1", 8)
	r.Accept()
	keys, options := token.NewNodeKeys(), rig.Quiet()
	keys.Update(r.Issuer.ContainerKeys.Signing(), r.Issuer.NodeKeys.Signing())
	options.Tokens = keys.VerifyNM
	node := rpc.NewServer(options)
	var calls atomic.Int32
	rpc.Handle(node, yarn.ContainersStartContainers, func(ctx context.Context, _ *rpc.Caller, _ *yarnpb.StartContainersRequest) (*yarnpb.StartContainersResponse, error) {
		return answers[calls.Add(1)-1](ctx)
	})
	am, result := r.Launches[0], &outcome{}
	am.Node = serve(node)
	l := launcher.New(r.Issuer, result, nil, timeout)
	l.Launch(ctx, &am)
	l.Wait()
	assert.Nil(t, am.Submission.GetAmContainerSpec().GetTokens(), "the next attempt starts from the same context")
	return result
}

func accept(context.Context) (*yarnpb.StartContainersResponse, error) {
	return &yarnpb.StartContainersResponse{}, nil
}

func hang(ctx context.Context) (*yarnpb.StartContainersResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestNodeThatIsNotReadyIsTriedAgain(t *testing.T) {
	notReady := func(context.Context) (*yarnpb.StartContainersResponse, error) {
		return nil, yarn.NMNotYetReady.Errorf("starting")
	}
	assert.Equal(t, &outcome{launched: true}, launch(t.Context(), t, time.Minute, notReady, accept))
}

func TestRefusalInsideAReplyFailsTheLaunch(t *testing.T) {
	result := launch(t.Context(), t, time.Minute, func(context.Context) (*yarnpb.StartContainersResponse, error) {
		refusal := yarn.SerializeError(yarn.InvalidAuxService.Errorf("no spark_shuffle here"))
		return &yarnpb.StartContainersResponse{FailedRequests: []*yarnpb.ContainerExceptionMap{{Exception: refusal}}}, nil
	})
	assert.False(t, result.launched)
	assert.ErrorContains(t, result.err, "no spark_shuffle here")
}

func TestNodeThatDoesNotAnswerFailsTheLaunch(t *testing.T) {
	assert.ErrorContains(t, launch(t.Context(), t, 50*time.Millisecond, hang).err, "the node has not answered for 50ms")
}

func TestShutdownIsNotAFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	assert.Equal(t, &outcome{}, launch(ctx, t, time.Minute, func(ctx context.Context) (*yarnpb.StartContainersResponse, error) {
		cancel()
		return hang(ctx)
	}))
}

func TestNodeThatHangsUpAsItRestartsIsTriedAgain(t *testing.T) {
	restarting := func(node *rpc.Server) string {
		listener := rig.Must(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(node.Close)
		go func() {
			assert.NoError(t, rig.Must(listener.Accept()).Close())
			assert.NoError(t, node.Serve(listener))
		}()
		return listener.Addr().String()
	}
	assert.Equal(t, &outcome{launched: true}, launchVia(t.Context(), t, time.Minute, restarting, accept))
}
