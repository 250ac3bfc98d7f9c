package rmclient

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/restapi/activerm"
	"github.com/fairisle/fairisle/proto/rpc"
)

// manager is one ResourceManager: the only one, or one of a pair.
type manager struct {
	client, admin  port
	scheduler, web string
}

// port is one of its RPC services. key configures it, unless there is a fault.
type port struct {
	key     keys.Address
	address string
	rpc     *rpc.Client
	fault   error
}

// Elsewhere reports whether a call that failed so may succeed later, or on the
// other ResourceManager of a pair.
func Elsewhere(err error) bool { return err != nil && (!Refused(err) || errors.Is(err, rpc.Standby)) }

// follow calls try on the active ResourceManager, and again after a failover for
// as long as try says that it may.
func (c *Client) follow(ctx context.Context, try func(*manager) (again bool, err error)) error {
	if len(c.managers) == 1 {
		_, err := try(c.managers[0])
		return err
	}
	giveUp := time.Now().Add(Timeout)
	return Poll(ctx, func() (bool, error) {
		candidates, none := c.candidates(ctx)
		var again bool
		var err error
		for _, m := range candidates {
			if again, err = try(m); !again {
				c.active.Store(m)
				return true, err
			}
		}
		c.active.Store(nil)
		// There is no failover to wait for unless one of them is standing by.
		if none != nil && !errors.Is(none, activerm.ErrStandby) || time.Now().After(giveUp) {
			return true, errors.Join(none, err)
		}
		return false, nil
	})
}

// candidates asks the web ports, which unlike a call is not held up by one that has
// hung. If none of those can be reached, the other ports still may be.
func (c *Client) candidates(ctx context.Context) (_ []*manager, none error) {
	if m := c.active.Load(); m != nil {
		return []*manager{m}, nil
	}
	var addresses []string
	for _, m := range c.managers {
		addresses = append(addresses, m.web)
	}
	i, err := activerm.Find(ctx, c.http, webport.Scheme(c.Conf), addresses)
	switch {
	case err == nil:
		return c.managers[i : i+1], nil
	case errors.Is(err, activerm.ErrStandby):
		return nil, err
	default:
		return c.managers, err
	}
}

// call makes a call that is safe to repeat.
func call[Request, Response proto.Message](ctx context.Context, c *Client, method rpc.Method[Request, Response], request Request) (Response, error) {
	return callAt(ctx, c, func(m *manager) port { return m.client }, method, request)
}

func callAt[Request, Response proto.Message](ctx context.Context, c *Client, at func(*manager) port, method rpc.Method[Request, Response], request Request) (reply Response, err error) {
	err = c.follow(ctx, func(m *manager) (bool, error) {
		p := at(m)
		if p.fault != nil {
			return false, p.fault
		}
		var err error
		if reply, err = rpc.Call(ctx, p.rpc, method, request); err != nil && !Refused(err) {
			err = c.unreachable(p.address, p.key, err)
		}
		return Elsewhere(err), err
	})
	return reply, err
}

// AtScheduler calls try with the address where the active ResourceManager serves
// AMs, and again with the other's after a failover.
func (c *Client) AtScheduler(ctx context.Context, try func(address string) error) error {
	return c.follow(ctx, func(m *manager) (bool, error) {
		err := try(m.scheduler)
		if err != nil && !Refused(err) {
			err = fmt.Errorf("the scheduler does not answer: %w", err)
		}
		return Elsewhere(err), err
	})
}
