package reload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/allocsource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

// queueFile is what is known of the allocation file.
type queueFile struct {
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

func (s *Site) loadQueues(install func(*fair.Config) error) error {
	source, data, err := s.read(s.queues.source)
	if err != nil {
		return err
	}
	return s.apply(source, data, install)
}

// readMaxAllocation holds it to the types and the minimum that the daemon started with.
func (s *Site) readMaxAllocation(conf *siteconf.Conf) (resource.Vector, error) {
	sizes, err := restypes.Load(conf)
	if err != nil {
		return sizes.Maximum, err
	}
	if !slices.Equal(sizes.Types, s.types) {
		return sizes.Maximum, errors.New("the resource types have changed, which needs a restart")
	}
	for i, t := range s.types {
		if sizes.Maximum[i] < s.minAllocation[i] {
			return sizes.Maximum, fmt.Errorf("the maximum allocation of %s is below the minimum in force, %d, which only a restart can lower", t.Name, s.minAllocation[i])
		}
	}
	return sizes.Maximum, nil
}

// apply parses the file and offers it to install. If either refuses, nothing
// changes.
func (s *Site) apply(source allocsource.Source, data []byte, install func(*fair.Config) error) error {
	result := source.Parse(data, s.queues.config)
	if err := result.Err(source.URI); err != nil {
		return err
	}
	if err := install(result.Config); err != nil {
		return err
	}
	s.queues = queueFile{source: source, config: result.Config, applied: data}
	for _, finding := range result.Findings {
		s.log.Warn(finding.In(source.URI))
	}
	if source.URI != "" {
		s.log.Info("loaded the allocation file", "file", source.URI)
	}
	return nil
}

// RefreshQueues reads the allocation file and the largest container size. Its
// error names the line and the cause.
func (s *Site) RefreshQueues(c *cluster.Cluster) error {
	return s.refresh(func(conf *siteconf.Conf) error {
		maxAllocation, err := s.readMaxAllocation(conf)
		if err == nil {
			err = s.loadQueues(func(queues *fair.Config) error { return c.Admin().Reconfigure(queues, maxAllocation) })
		}
		if err == nil {
			s.maxAllocation = maxAllocation
		}
		return err
	})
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

// Watch polls the allocation file until ctx ends.
func (s *Site) Watch(ctx context.Context, c *cluster.Cluster, interval time.Duration) {
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			s.Poll(c)
			timer.Reset(interval)
		}
	}
}

// Poll applies the allocation file if it differs from the one in force and is
// the same as at the last poll, so that a file that is still being written is
// passed over. Timestamps play no part: a restored file may be older.
func (s *Site) Poll(c *cluster.Cluster) {
	s.refreshing.Lock()
	source := s.queues.source
	s.refreshing.Unlock()
	// Unlocked, so that a slow HDFS does not hold up yarn rmadmin. A refresh
	// meanwhile clears seen, so this older reading cannot be applied over it.
	source, data, err := s.read(source)

	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	q := &s.queues
	switch {
	case err != nil:
		q.seen = nil
	case bytes.Equal(data, q.applied):
		q.seen, q.complaint = nil, ""
	case q.seen == nil || !bytes.Equal(data, q.seen):
		q.seen = data
	default:
		err = s.apply(source, data, func(queues *fair.Config) error {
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

// QueuesStale reports whether the last poll left an earlier allocation file in
// force, because the present one is bad or gone.
func (s *Site) QueuesStale() bool { return s.stale.Load() }
