package nodeagent

import (
	"github.com/fairisle/fairisle/internal/groups"
	"github.com/fairisle/fairisle/internal/security"
	"github.com/fairisle/fairisle/internal/servicepolicy"
	"github.com/fairisle/fairisle/internal/siteconf"
)

// logIn settles who the agent is, and who may call it.
func (a *Agent) logIn(conf *siteconf.Conf, mapper *groups.Mapper) (err error) {
	if a.policy, err = servicepolicy.Load(conf, mapper.Groups); err != nil {
		return err
	}
	// The RPC port takes only tokens, and the shuffle only signed requests.
	for _, warning := range security.OpenPorts(security.Port{Name: "yarn.nodemanager.webapp.address", Address: a.settings.HTTPAddress}) {
		a.log.Warn(warning)
	}
	a.login, err = security.AsNode(conf, a.settings.Host, a.log)
	return err
}
