package zkstore

import (
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// inFlight is how many reads are sent without waiting for an answer.
const inFlight = 256

// each calls read for 0 to n-1, many at a time.
func each(n int, read func(i int) error) error {
	var next atomic.Int64
	var readers errgroup.Group
	for range min(n, inFlight) {
		readers.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := read(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return readers.Wait()
}

// Load fences all other writers, claims the next epoch and returns everything.
func (s *Store) Load() (*store.Contents, error) {
	contents, err := s.load()
	return contents, s.explain(err)
}

func (s *Store) load() (*store.Contents, error) {
	if err := s.takeOver(); err != nil {
		return nil, err
	}
	h, err := s.readHeader()
	if err != nil {
		return nil, err
	}
	for _, folder := range s.folders() {
		if err := s.conn.MakePath(folder); err != nil {
			return nil, err
		}
	}
	if err := s.protect(); err != nil {
		return nil, err
	}
	contents := &store.Contents{Epoch: s.nextEpoch(&h)}
	contents.Stale = contents.Epoch != h.marker.NextEpoch
	if contents.Records, err = s.loadOwn(contents.Stale); err != nil {
		return nil, err
	}
	if contents.Records, err = s.withHadoopsConf(contents.Records); err != nil {
		return nil, err
	}
	if err := s.claim(&h, contents.Epoch); err != nil {
		return nil, err
	}
	keys, err := s.get(s.amrmKeys())
	if err != nil {
		return nil, err
	}
	if len(keys.data) > 0 {
		contents.Records = append(contents.Records, store.Record{Key: store.Key{Kind: store.KindAMRMKeys}, Value: keys.data})
	}
	delegation, err := s.loadDelegation()
	if err != nil {
		return nil, err
	}
	apps, err := s.loadApps()
	contents.Records = slices.Concat(contents.Records, delegation, apps)
	return contents, err
}

// loadOwn deletes what has gone stale. That has to come before the claim, after
// which nothing would show that it is.
func (s *Store) loadOwn(stale bool) ([]store.Record, error) {
	names, _, err := s.conn.Children(s.records())
	if err != nil {
		return nil, err
	}
	var kept []store.Record
	var gone []change
	var nodes []string
	for _, name := range names {
		key, node := keyOf(name), s.records()+"/"+name
		if stale && (key.Kind == store.KindNode || key.Kind == store.KindGang) {
			gone = append(gone, change{remove, node, nil})
		} else {
			kept, nodes = append(kept, store.Record{Key: key}), append(nodes, node)
		}
	}
	if err := s.apply(gone); err != nil {
		return nil, err
	}
	return kept, s.fill(kept, nodes)
}

// fill reads each record's value from its node.
func (s *Store) fill(records []store.Record, nodes []string) error {
	return each(len(records), func(i int) error {
		node, err := s.get(nodes[i])
		records[i].Value = node.data
		return err
	})
}

func (s *Store) loadApps() ([]store.Record, error) {
	var ids []string
	err := s.findSplit(s.apps, "application_", func(id, node string) {
		if ids = append(ids, id); node != s.app(id) {
			s.elsewhere[id] = node
		}
	})
	if err != nil {
		return nil, err
	}
	records := make([][]store.Record, len(ids))
	err = each(len(ids), func(i int) (err error) {
		records[i], err = s.loadApp(ids[i])
		return err
	})
	return slices.Concat(records...), err
}

// findSplit finds the names that have a prefix. It looks in the folder of every
// split, since a site may have changed the setting.
func (s *Store) findSplit(folder func(split int) string, prefix string, found func(name, node string)) error {
	for split := range MaxSplit + 1 {
		names, _, err := s.conn.Children(folder(split))
		if err != nil {
			return err
		}
		for _, name := range names {
			node := folder(split) + "/" + name
			if !strings.HasPrefix(name, prefix) {
				continue
			} else if split == 0 {
				found(name, node)
				continue
			}
			ends, _, err := s.conn.Children(node)
			if err != nil {
				return err
			}
			for _, end := range ends {
				found(name+end, node+"/"+end)
			}
		}
	}
	return nil
}

func (s *Store) loadApp(id string) ([]store.Record, error) {
	node := s.app(id)
	app, err := s.get(node)
	if err != nil || !app.exists {
		return nil, err
	}
	record := store.Record{Key: store.Key{Kind: store.KindApp, Name: id}, Value: app.data}
	parsed, err := yarnid.ParseApp(id)
	if record.Damage = err; err != nil {
		return []store.Record{record}, nil //nolint:nilerr // The record carries it.
	}
	// Attempts are nearly always numbered from 1, which saves asking for the list.
	names := make([]string, app.stat.NumChildren)
	for i := range names {
		names[i] = yarnid.Attempt{App: parsed, Number: int32(i + 1)}.String()
	}
	attempts, err := s.loadAttempts(parsed, node, names)
	if err == nil && len(attempts) < len(names) {
		if names, _, err = s.conn.Children(node); err == nil {
			attempts, err = s.loadAttempts(parsed, node, names)
		}
	}
	return append([]store.Record{record}, attempts...), err
}

func (s *Store) loadAttempts(app yarnid.App, parent string, names []string) (records []store.Record, err error) {
	for _, name := range names {
		if id, err := yarnid.ParseAttempt(name); err != nil || id.App != app {
			continue
		}
		node, err := s.get(parent + "/" + name)
		if err != nil {
			return nil, err
		}
		if node.exists {
			records = append(records, store.Record{Key: store.Key{Kind: store.KindAttempt, Name: name}, Value: node.data})
		}
	}
	return records, nil
}
