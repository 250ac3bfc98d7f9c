package reload

import (
	"errors"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
)

// Initial is all that a refresh can change in a cluster. A new one starts with it,
// so that its recovered applications are judged by today's values.
type Initial struct {
	// Queues is nil if they are kept in the state store. Site is then what to read them with.
	Queues        policy.Config
	Site          *siteconf.Conf
	MaxAllocation resource.Vector
	Hosts         hostrules.Rules
	Policy        cluster.Policy
}

// Initial does every refresh at once, by the functions that each of them uses. It
// serves start-up and each takeover, since a standby cannot be told to refresh.
func (s *Site) Initial() (*Initial, error) {
	initial := &Initial{}
	return initial, s.refresh(func(conf *siteconf.Conf) (err error) {
		if _, err = s.loadNodeSizes(); err != nil {
			return err
		}
		if initial.Hosts, err = s.readHostRules(conf, true); err != nil {
			return err
		}
		if err = s.loadAll(conf); err != nil && !s.started {
			return err
		} else if err != nil {
			// A bad edit must not keep a standby from taking over.
			s.log.Error("a setting or the file of queues is refused, so the last good one stays in force", "cause", err)
		}
		s.started = true
		initial.Queues, initial.Site, initial.MaxAllocation = s.queuesInForce(), s.sized, s.maxAllocation
		initial.Policy = cluster.Policy{Admins: settings.Admins(conf), Operator: s.operator, MaxPriority: s.maxPriority}
		return nil
	})
}

// loadAll takes each value that is good, whatever is wrong with the others.
func (s *Site) loadAll(conf *siteconf.Conf) error {
	maxAllocation, sizeErr := s.readMaxAllocation(conf)
	if sizeErr == nil {
		s.maxAllocation, s.sized = maxAllocation, conf
	}
	queuesErr := s.loadInitialQueues(conf)
	var servicesErr error
	if s.Services.Enabled() {
		servicesErr = s.Services.Refresh()
	}
	s.loadProxyUsers(conf)
	return errors.Join(sizeErr, queuesErr, servicesErr, s.loadGroups(conf), s.loadMaxPriority(conf))
}
