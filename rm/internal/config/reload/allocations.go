package reload

import (
	"bytes"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/internal/conf/allocsource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

// allocationFile is what is known of the allocation file.
type allocationFile struct {
	source allocsource.Source
	// config is in force, and was parsed from applied.
	config  *fair.Config
	applied []byte
	// seen is what the last poll read.
	seen []byte
	// complaint is the last problem that polling logged.
	complaint string
}

func (s *Site) findQueues() (allocsource.Source, error) {
	source, err := allocsource.Find(s.conf)
	source.As = s.reader
	return source, err
}

func (s *Site) warnOfNoFile() {
	s.log.Warn("there is no allocation file, so every queue has the default settings", "looked for", s.conf.Get(keys.AllocationFile), "in", s.conf.Dir())
}

func (s *Site) loadAllocations(install installer) error {
	source, data, err := s.read(s.allocations.source)
	if err != nil {
		return err
	}
	return s.apply(source, data, install)
}

// apply parses the file and offers it to install. If either refuses, nothing
// changes.
func (s *Site) apply(source allocsource.Source, data []byte, install installer) error {
	result := source.Parse(data, s.allocations.config)
	if err := result.Err(source.URI); err != nil {
		return err
	}
	if err := install(result.Config); err != nil {
		return err
	}
	s.allocations = allocationFile{source: source, config: result.Config, applied: data}
	for _, finding := range result.Findings {
		s.log.Warn(finding.In(source.URI))
	}
	if source.URI != "" {
		s.log.Info("loaded the allocation file", "file", source.URI)
	}
	return nil
}

// read looks for the file again only if there was none. One that vanishes is an
// error, and no reason to go back to the defaults.
func (s *Site) read(source allocsource.Source) (_ allocsource.Source, data []byte, err error) {
	if source.URI == "" {
		if source, err = s.findQueues(); err != nil {
			return source, nil, err
		}
	}
	data, err = source.Read()
	return source, data, err
}

// pollAllocations applies the allocation file if it differs from the one in force and is
// the same as at the last poll, so that a file that is still being written is
// passed over. Timestamps play no part: a restored file may be older.
func (s *Site) pollAllocations(c *cluster.Cluster) {
	s.refreshing.Lock()
	source := s.allocations.source
	s.refreshing.Unlock()
	// Unlocked, so that a slow HDFS does not hold up yarn rmadmin. A refresh
	// meanwhile clears seen, so this older reading cannot be applied over it.
	source, data, err := s.read(source)

	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	q := &s.allocations
	switch {
	case err != nil:
		q.seen = nil
	case bytes.Equal(data, q.applied):
		q.seen, q.complaint = nil, ""
	case q.seen == nil || !bytes.Equal(data, q.seen):
		q.seen = data
	default:
		err = s.apply(source, data, func(queues policy.Config) error {
			c.Admin().Reload(queues)
			s.onPoll(source.URI, nil)
			return nil
		})
	}
	if err != nil && err.Error() != q.complaint {
		q.complaint = err.Error()
		s.log.Error("the allocation file was not reloaded, and the queues stay as they were", "cause", err)
		s.onPoll(source.URI, err)
	}
	s.stale.Store(q.complaint != "")
}
