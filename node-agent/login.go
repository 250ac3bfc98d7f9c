package nodeagent

import (
	"errors"
	"net"

	"github.com/fairisle/fairisle/internal/auth/groups"
	"github.com/fairisle/fairisle/internal/auth/machines"
	"github.com/fairisle/fairisle/internal/auth/proxyuser"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/auth/servicepolicy"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// logIn settles who the agent is, and who may call it.
func (a *Agent) logIn(conf *siteconf.Conf, mapper *groups.Mapper) (err error) {
	if a.policy, err = servicepolicy.Load(conf, mapper.Groups); err != nil {
		return err
	}
	if a.login, err = security.AsNode(conf, a.settings.Host, a.log); err != nil {
		return err
	}
	// The RPC port takes only tokens, and the shuffle only signed requests.
	web := security.Port{Name: a.settings.HTTPKey.Name(), Address: a.settings.HTTPAddress, Authenticated: a.login.Secure() || a.settings.HTTPConfined}
	for _, warning := range append(security.OpenPorts(web), webport.Warnings(conf)...) {
		a.log.Warn(warning)
	}
	var tlsErr error
	a.webTLS, tlsErr = webport.ServerTLS(conf, a.log)
	a.gate, err = webport.NewGate(conf, webport.Options{
		Daemon: webport.Node, Hosts: []string{a.settings.Host, ""}, Login: a.login,
		MayActAs: func(realUser, user string, from net.Addr) error {
			return proxyuser.OnNode(conf).Check(realUser, user, mapper.Groups(user), machines.Address(from))
		},
	})
	return errors.Join(tlsErr, err)
}
