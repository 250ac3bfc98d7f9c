package zkstore

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/fairisle/fairisle/rm/internal/ha/zookeeper"
	"github.com/fairisle/fairisle/rm/internal/store"
)

const (
	// envelope is room in a request for all but the data: its paths and its fence.
	envelope = 2 << 10
	// growth is room for what is added to an application's record as it runs.
	growth = 8 << 10
	// perChange bounds what a change takes in a request or a reply, besides its
	// path and data.
	perChange = 128
	// placement is room for what a new record holds besides its submission and user.
	placement = 2 << 10
	// maxTransaction bounds one of several changes. A server takes that much unless
	// its jute.maxbuffer has been lowered, whatever the site says of it.
	maxTransaction = 512 << 10
)

// MaxSubmission is the size of the largest submission, with its user's name, that Write is sure to take.
func (o *Options) MaxSubmission() int { return o.MaxNode - envelope - growth - placement }

type verb int

const (
	create verb = iota
	replace
	remove
)

// change is one step of a transaction.
type change struct {
	verb verb
	node string
	data []byte
}

func put(node string, data []byte, exists bool) change {
	if exists {
		return change{replace, node, data}
	}
	return change{create, node, data}
}

func (c change) size() int { return perChange + len(c.node) + len(c.data) }

func (c change) request(acl []zk.ACL) any {
	switch c.verb {
	case create:
		return &zk.CreateRequest{Path: c.node, Data: c.data, Acl: acl}
	case replace:
		return &zk.SetDataRequest{Path: c.node, Data: c.data, Version: zookeeper.AnyVersion}
	default:
		return &zk.DeleteRequest{Path: c.node, Version: zookeeper.AnyVersion}
	}
}

// apply commits changes in order, in as few transactions as ZooKeeper allows.
func (s *Store) apply(changes []change) error {
	for len(changes) > 0 {
		n, size := 1, changes[0].size()
		for ; n < len(changes) && size+changes[n].size() < min(s.options.MaxNode/2, maxTransaction); n++ {
			size += changes[n].size()
		}
		if err := s.commit(changes[:n]); err != nil {
			return err
		}
		changes = changes[n:]
	}
	return nil
}

// Write asks ZooKeeper what exists, and remembers nothing, so that a write whose
// answer was lost can simply be made again.
func (s *Store) Write(records []store.Record) error {
	if err := s.Err(); err != nil {
		return err
	}
	return store.WriteApart(records, s.write, s.works)
}

// works reports whether an empty transaction succeeds. A server answers a request
// that is too large by hanging up, and the library may take a moment to notice.
func (s *Store) works() bool {
	const tries = 3
	for range tries {
		if s.conn.Await(s.lost) != nil {
			return false
		}
		if s.commit(nil) == nil {
			return true
		}
	}
	return false
}

func (s *Store) write(records []store.Record) error {
	p, err := s.survey(records)
	for i := 0; err == nil && i < len(records); i++ {
		err = p.add(records[i], p.nodes[i])
	}
	if err == nil {
		err = s.apply(p.changes)
	}
	if err == nil {
		err = s.dropEmpty(p.thinned)
	}
	if errors.Is(err, zk.ErrConnectionClosed) && slices.ContainsFunc(records, func(r store.Record) bool { return len(r.Value) > maxTransaction }) {
		return fmt.Errorf("%s hung up, as it does if its jute.maxbuffer is below yarn.resourcemanager.zk-max-znode-size.bytes: %w", s.options.Ensemble, err)
	}
	return s.explain(err)
}

// plan turns records into changes.
type plan struct {
	*Store
	// nodes has one entry for each record.
	nodes []string
	// present is as it will be after the changes so far.
	present map[string]bool
	// children are those that a node had before the first.
	children map[string][]string
	changes  []change
	// thinned has the groups that have lost a member.
	thinned map[string]bool
}

func (s *Store) survey(records []store.Record) (*plan, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	if s.unsure {
		if _, err := s.conn.Sync(s.root); err != nil {
			return nil, err
		}
		s.unsure = false
	}
	p := &plan{Store: s, present: map[string]bool{}, children: map[string][]string{}, thinned: map[string]bool{}}
	var asked []string
	for _, record := range records {
		node, err := s.node(record.Key)
		if err != nil {
			return nil, err
		}
		p.nodes = append(p.nodes, node)
		for _, n := range append(s.mirrors(record), node, path.Dir(node)) {
			if _, seen := p.present[n]; !seen {
				p.present[n], asked = false, append(asked, n)
			}
		}
	}
	found := make([]bool, len(asked))
	err := each(len(asked), func(i int) (err error) {
		found[i], _, err = s.conn.Exists(asked[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, node := range asked {
		p.present[node] = found[i]
	}
	return p, p.listChildrenToDelete(records)
}

// listChildrenToDelete finds the children of the applications that are to be deleted. They
// may include attempts that were never recovered.
func (p *plan) listChildrenToDelete(records []store.Record) error {
	lists := make([][]string, len(records))
	err := each(len(records), func(i int) (err error) {
		if records[i].Kind == store.KindApp && records[i].Value == nil && p.present[p.nodes[i]] {
			lists[i], _, err = p.conn.Children(p.nodes[i])
		}
		return err
	})
	for i, names := range lists {
		for _, name := range names {
			child := p.nodes[i] + "/" + name
			p.present[child], p.children[p.nodes[i]] = true, append(p.children[p.nodes[i]], child)
		}
	}
	return err
}

func (p *plan) add(record store.Record, node string) error {
	isApp, parent, most := record.Kind == store.KindApp, path.Dir(node), p.options.MaxNode-envelope
	switch {
	case record.Value == nil:
		p.remove(node)
		if (isApp || record.Kind == store.KindDelegationToken) && p.group(node) != "" {
			p.thinned[parent] = true
		}
	case record.Kind == store.KindSchedulerConf:
		return p.addSchedulerConf(record, node, most)
	case isApp && !p.present[node] && len(record.Value) > most-growth:
		return fmt.Errorf("%s takes %d bytes, and %d is the most that fits; see yarn.resourcemanager.zk-max-znode-size.bytes",
			record.Name, len(record.Value), most-growth)
	// Trying these two again would never help, and would hold up all other records.
	case len(record.Value) > most:
		p.log.Error("A RECORD IS NOT STORED: it is too large for ZooKeeper", "record", record.String(), "bytes", len(record.Value))
	case record.Kind == store.KindAttempt && !p.present[parent]:
		p.log.Error("A RECORD IS NOT STORED: its application has been removed from ZooKeeper", "record", record.String())
	default:
		if !p.present[parent] {
			p.put(parent, nil)
		}
		p.put(node, record.Value)
	}
	return nil
}

func (p *plan) put(node string, data []byte) {
	p.changes, p.present[node] = append(p.changes, put(node, data, p.present[node])), true
}

func (p *plan) remove(node string) {
	for _, child := range p.children[node] {
		p.remove(child)
	}
	if p.present[node] {
		p.changes, p.present[node] = append(p.changes, change{remove, node, nil}), false
	}
}

func (s *Store) dropEmpty(groups map[string]bool) error {
	var empty []change
	for group := range groups {
		exists, stat, err := s.conn.Exists(group)
		if err != nil {
			return err
		}
		if exists && stat.NumChildren == 0 {
			empty = append(empty, change{remove, group, nil})
		}
	}
	return s.apply(empty)
}

// SetAside moves a record out of Hadoop's sight as well, which could not become
// active with it there.
func (s *Store) SetAside(key store.Key) error {
	node, err := s.node(key)
	if err != nil {
		return err
	}
	damaged, err := s.get(node)
	if err == nil && damaged.exists {
		err = s.commit([]change{{create, fmt.Sprintf("%s/%d:%s", s.aside(), s.claimed, nodeName(key)), damaged.data}})
	}
	if err != nil {
		return s.explain(err)
	}
	return s.Write([]store.Record{{Key: key}})
}
