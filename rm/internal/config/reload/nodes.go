package reload

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	"github.com/fairisle/fairisle/rm/internal/config/hostfile"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// readHostRules takes a missing include file for an error: to go on without it
// would admit every node.
func (s *Site) readHostRules(conf *siteconf.Conf, starting bool) (hostrules.Rules, error) {
	include, includeErr := s.readHosts(conf, keys.IncludePath)
	exclude, excludeErr := s.readHosts(conf, keys.ExcludePath)
	// Sites name an exclude file long before they first need it. A refresh that finds
	// it gone, or newly misspelt, is another matter: it would let barred nodes back in.
	if errors.Is(excludeErr, fs.ErrNotExist) && (starting || conf.Get(keys.ExcludePath) == s.missingExclude) {
		s.log.Warn("the exclude file does not exist, so it bars no node", "cause", excludeErr)
		s.missingExclude, excludeErr = conf.Get(keys.ExcludePath), nil
	} else if excludeErr == nil {
		s.missingExclude = ""
	}
	return hostrules.Rules{Include: include, Exclude: exclude}, errors.Join(includeErr, excludeErr)
}

func (s *Site) readHosts(conf *siteconf.Conf, key keys.Text) (hostfile.Hosts, error) {
	path := conf.Get(key)
	if path == "" {
		return nil, nil
	}
	if hadoopfs.Parse(path).Scheme == "" && !filepath.IsAbs(path) {
		path = filepath.Join(conf.Dir(), path)
	}
	data, err := hadoopfs.ReadFile(conf, s.reader, path, xmldoc.MaxSize+1)
	if err != nil {
		return nil, conf.Errorf(key, "%w", err)
	}
	return hostfile.Parse(path, data)
}

// RefreshNodes applies the include and exclude files. A graceful refresh
// without a timeout takes the site's.
func (s *Site) RefreshNodes(c *cluster.Cluster, graceful bool, timeout *time.Duration) error {
	return s.refresh(func(conf *siteconf.Conf) error {
		r := conf.Reader()
		if timeout == nil {
			timeout = new(r.Duration(keys.DecommissionTimeout))
		}
		rules, err := s.readHostRules(conf, false)
		if err := errors.Join(r.Err(), err); err != nil {
			return err
		}
		c.Admin().SetHosts(rules, graceful, *timeout)
		return nil
	})
}

// loadNodeSizes reads dynamic-resources.xml, in which an administrator overrides
// the memory and vcores that nodes report.
func (s *Site) loadNodeSizes() (map[string]cluster.NodeSize, error) {
	conf, err := s.conf.LoadFile("dynamic-resources.xml")
	if err != nil {
		return nil, err
	}
	r, sizes := conf.Reader(), map[string]cluster.NodeSize{}
	for _, id := range r.List(keys.DynamicNodes) {
		if _, err := yarnconv.ParseNode(id); err != nil {
			r.Failf(keys.DynamicNodes, "%v", err)
		}
		number := func(family keys.Family[keys.Int], least int) int64 {
			key := family.For(id)
			n := r.Int(key)
			if n < least {
				r.Failf(key, "must be at least %d", least)
			}
			return int64(n)
		}
		sizes[id] = cluster.NodeSize{
			ID:         id,
			Capacity:   resource.Of(number(keys.DynamicMemory, 0), number(keys.DynamicVCores, 0)),
			Overcommit: time.Duration(number(keys.DynamicOvercommitTimeout, -1)) * time.Millisecond,
		}
	}
	if r.Err() == nil {
		s.nodeSizes.Store(&sizes)
	}
	return sizes, r.Err()
}

// NodeCapacity returns a node's capacity with any override applied.
func (s *Site) NodeCapacity(id string, reported resource.Vector) resource.Vector {
	if size, ok := (*s.nodeSizes.Load())[id]; ok {
		reported[resource.Memory], reported[resource.VCores] = size.Capacity[resource.Memory], size.Capacity[resource.VCores]
	}
	return reported
}

// RefreshNodeSizes applies dynamic-resources.xml to the nodes that are here. The
// others get their sizes when they register.
func (s *Site) RefreshNodeSizes(c *cluster.Cluster) error {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	overrides, err := s.loadNodeSizes()
	if err != nil {
		return err
	}
	var sizes []cluster.NodeSize
	for _, node := range c.View().Nodes(model.NodeRunning, model.NodeUnhealthy, model.NodeDecommissioning) {
		if size, ok := overrides[node.ID]; ok {
			size.Capacity = s.NodeCapacity(node.ID, node.Capacity)
			sizes = append(sizes, size)
		}
	}
	return c.Admin().ResizeNodes(sizes...)
}
