package reload

import (
	"maps"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/internal/conf/capacitysource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

// capacityFile is what is known of capacity-scheduler.xml.
type capacityFile struct {
	// config is in force, and written is what the file held then.
	config  *capacity.Config
	written map[string]string
	// complaint is the last problem that polling logged.
	complaint string
}

// loadCapacity reads the file and offers it to install. If either refuses, nothing changes.
// previous is nil for a cluster that has yet to be made.
func (s *Site) loadCapacity(conf *siteconf.Conf, previous *capacity.Config, install installer) error {
	source, err := capacitysource.Find(conf)
	if err != nil {
		return err
	}
	// Read first, so that an edit in between is seen by the next poll. Load reports an error.
	written, _ := source.Written()
	result := source.Load(previous)
	if err := result.Err(); err != nil {
		return err
	}
	if err := install(result.Config); err != nil {
		return err
	}
	s.capacity = capacityFile{config: result.Config, written: written}
	s.stale.Store(false)
	capacitysource.LogWarnings(s.log, result, previous)
	s.log.Info("loaded the capacity queues", "file", source.Path)
	return nil
}

// capacityPollInterval holds even while nothing is watched, since a refresh may list the policy.
func (s *Site) capacityPollInterval() time.Duration {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	return max(s.capacity.config.Site.AutoRefreshInterval, 100*time.Millisecond)
}

// pollCapacity refreshes the queues if the file has changed and the site lists
// QueueConfigurationAutoRefreshPolicy. A file that is half written is no XML, and is refused.
func (s *Site) pollCapacity(c *cluster.Cluster) {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	if !s.capacity.config.Site.AutoRefresh {
		return
	}
	source, _ := capacitysource.Find(s.conf) // The daemon has started with these sizes.
	if written, err := source.Written(); err == nil && maps.Equal(written, s.capacity.written) {
		s.capacity.complaint = ""
		s.stale.Store(false)
		return
	}
	conf, err := s.conf.Reload()
	if err == nil {
		err = s.refreshQueues(conf, c)
	}
	if err == nil {
		s.onPoll(source.Path, nil)
	} else if err.Error() != s.capacity.complaint {
		s.capacity.complaint = err.Error()
		s.log.Error("capacity-scheduler.xml was not reloaded, and the queues stay as they were", "cause", err)
		s.onPoll(source.Path, err)
	}
	s.stale.Store(err != nil)
}
