package settings

import (
	"path"
	"slices"
	"time"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm/internal/ha"
	"github.com/fairisle/fairisle/rm/internal/ha/zookeeper"
	"github.com/fairisle/fairisle/rm/internal/store/zkstore"
)

// ZooKeeperStore is the class by which a site chooses ZooKeeper.
const ZooKeeperStore = "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore"

const (
	haKey       = rm + "ha.enabled"
	failover    = rm + "ha.automatic-failover."
	storeKey    = rm + "store.class"
	ensembleKey = rm + "zk-address"
)

func usesZooKeeper(conf *siteconf.Conf) bool {
	return conf.Bool(haKey) || conf.Get(storeKey) == ZooKeeperStore && stateDir(conf) != ""
}

// zooKeeper is nil unless the state is kept there.
func (r reader) zooKeeper(id string) *ha.Settings {
	if !usesZooKeeper(r.Conf) {
		return nil
	}
	// The configuration treats this key and hadoop.zk.address as one.
	ensemble, err := zookeeper.Parse(r.Get(ensembleKey))
	if err != nil {
		r.Failf(ensembleKey, "%v", err)
	}
	ensemble.Timeout = r.positive(rm+"zk-timeout-ms", time.Millisecond)
	s := &ha.Settings{ID: id, ClusterID: r.Get(rm + "cluster-id"), Store: zkstore.Options{
		Ensemble:   ensemble,
		Parent:     r.Get(rm + "zk-state-store.parent-path"),
		Split:      r.split(rm + "zk-appid-node.split-index"),
		TokenSplit: r.split(rm + "zk-delegation-token-node.split-index"),
		MaxNode:    r.atLeast(rm+"zk-max-znode-size.bytes", 64<<10),
	}}
	r.zooKeeperAccess(&s.Store, id)
	s.Automatic = id != "" && r.Bool(failover+"enabled")
	if s.Automatic && r.Bool(failover+"embedded") {
		s.Election = path.Join(ensemble.Root, r.Get(failover+"zk-base-path"), s.ClusterID)
		if s.ClusterID == "" {
			r.Failf(rm+"cluster-id", "must be set, since it names the election's lock")
		}
		if key := rm + "ha.curator-leader-elector.enabled"; r.Bool(key) {
			r.Failf(key, "Fairisle takes only the lock of Hadoop's default elector, so both could be elected; set this to false on each ResourceManager")
		}
	}
	return s
}

func (r reader) split(key string) int {
	split := r.atLeast(key, 0)
	if split > zkstore.MaxSplit {
		r.Failf(key, "must be at most %d", zkstore.MaxSplit)
	}
	return split
}

// peers returns the web addresses of the other ResourceManagers.
func (r reader) peers(id string) []string {
	if id == "" {
		return nil
	}
	own := slices.Index(r.List(rm+"ha.rm-ids"), id)
	if own < 0 {
		r.Failf(rm+"ha.id", "%q is not one of %sha.rm-ids", id, rm)
		return nil
	}
	return slices.Delete(r.ResourceManagers(webport.ResourceManager.AddressKey(r.Conf)), own, own+1)
}
