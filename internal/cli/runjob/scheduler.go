package runjob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/text/display"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// patience is how long the ResourceManager may fail to answer. Hadoop's AMs
// wait as long.
const patience = 15 * time.Minute

// persist calls the active scheduler, and repeats a call that got no answer.
// An allocate's response id makes that safe.
func persist[Request, Response proto.Message](ctx context.Context, m *am, method rpc.Method[Request, Response], request Request) (reply Response, err error) {
	giveUp, told := time.Now().Add(patience), false
	err = rmclient.Poll(ctx, func() (bool, error) {
		err := m.cluster.AtScheduler(ctx, func(address string) (err error) {
			if m.schedulers[address] == nil {
				m.schedulers[address] = m.dial(address, m.token)
			}
			m.schedulers[address].SetToken(m.token)
			reply, err = rpc.Call(ctx, m.schedulers[address], method, request)
			return err
		})
		if !rmclient.Elsewhere(err) || ctx.Err() != nil || time.Now().After(giveUp) {
			return true, err
		}
		if !told {
			m.console.say("no answer from the ResourceManager; trying for %s: %v", display.Duration(patience), err)
		}
		told = true
		return false, nil
	})
	return reply, err
}

// register also makes the AM known to a ResourceManager that has restarted or
// taken over, and so has to be told all that is still wanted.
func (m *am) register(ctx context.Context) (queue string, err error) {
	host, _ := os.Hostname() // Only shown to people.
	reply, err := persist(ctx, m, yarn.AMRegisterApplicationMaster, &yarnpb.RegisterApplicationMasterRequest{
		Host: &host, RpcPort: new(int32(-1)), TrackingUrl: new(""),
	})
	if err != nil {
		return "", fmt.Errorf("registering with the scheduler: %w", err)
	}
	m.next.ResponseId = new(int32(0))
	m.askForWaiting()
	m.sendBlacklist()
	return reply.GetQueue(), nil
}

// registered makes a call, and makes it again if it first has to register anew.
func registered[Request, Response proto.Message](ctx context.Context, m *am, method rpc.Method[Request, Response], request Request) (Response, error) {
	for {
		reply, err := persist(ctx, m, method, request)
		if !errors.Is(err, yarn.ApplicationMasterNotRegistered) {
			return reply, err
		}
		if _, err := m.register(ctx); err != nil {
			return reply, err
		}
		m.rollCall, m.missing = time.Now().Add(m.cluster.NodeExpiry), nil
		m.console.say("the ResourceManager has restarted or failed over; the job goes on")
	}
}

func (m *am) allocate(ctx context.Context) (*yarnpb.AllocateResponse, error) {
	m.next.Progress = new(float32(m.succeeded+m.failed) / float32(m.job.Copies))
	reply, err := registered(ctx, m, yarn.AMAllocate, m.next)
	m.next = &yarnpb.AllocateRequest{ResponseId: new(reply.GetResponseId())}
	return reply, err
}

func (m *am) unregister(ctx context.Context) error {
	status := yarnpb.FinalApplicationStatus_APP_SUCCEEDED
	if m.failed > 0 {
		status = yarnpb.FinalApplicationStatus_APP_FAILED
	}
	request := &yarnpb.FinishApplicationMasterRequest{FinalApplicationStatus: &status, Diagnostics: new(m.summary())}
	return rmclient.Poll(ctx, func() (bool, error) {
		reply, err := registered(ctx, m, yarn.AMFinishApplicationMaster, request)
		return reply.GetIsUnregistered(), err
	})
}
