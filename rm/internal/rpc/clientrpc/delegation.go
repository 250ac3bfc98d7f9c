package clientrpc

import (
	"context"
	"errors"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
)

// ServeDelegation adds the three calls about delegation tokens to a server. With
// security off m is nil, which refuses each of them for want of Kerberos: a token
// issued to an unproved name would still be good once Kerberos was turned on.
func ServeDelegation(server *rpc.Server, m *delegation.Manager) {
	d := delegations{m}
	rpc.Handle(server, yarn.ClientGetDelegationToken, d.issue)
	rpc.Handle(server, yarn.ClientRenewDelegationToken, d.renew)
	rpc.Handle(server, yarn.ClientCancelDelegationToken, d.cancel)
}

type delegations struct{ manager *delegation.Manager }

// plain drops an error's class, since Hadoop sends all of these as YarnException.
func plain(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(err.Error())
}

func (d delegations) issue(_ context.Context, caller *rpc.Caller, req *yarnpb.GetDelegationTokenRequest) (*yarnpb.GetDelegationTokenResponse, error) {
	issued, err := d.manager.Issue(caller, req.GetRenewer())
	return &yarnpb.GetDelegationTokenResponse{Token: issued}, plain(err)
}

func (d delegations) renew(_ context.Context, caller *rpc.Caller, req *yarnpb.RenewDelegationTokenRequest) (*yarnpb.RenewDelegationTokenResponse, error) {
	expires, err := d.manager.Renew(caller, req.GetToken())
	return &yarnpb.RenewDelegationTokenResponse{NewExpiryTime: new(uint64(expires.UnixMilli()))}, plain(err)
}

func (d delegations) cancel(_ context.Context, caller *rpc.Caller, req *yarnpb.CancelDelegationTokenRequest) (*yarnpb.CancelDelegationTokenResponse, error) {
	return &yarnpb.CancelDelegationTokenResponse{}, plain(d.manager.Cancel(caller, req.GetToken()))
}
