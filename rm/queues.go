package rm

import (
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/rm/internal/config/queuestore"
	"github.com/fairisle/fairisle/rm/internal/config/reload"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// notePolicy stores which queue policy runs. It refuses to go from the fair one to the other
// merely because a capacity-scheduler.xml lies in the directory, as Hadoop ships one: that
// would drop the site's ACLs and take its applications out of their queues.
func (c *config) notePolicy(st store.Store, recovered *store.State) error {
	switch policy := c.settings.Choice.Policy; {
	case policy == schedconf.Fair && recovered.Policy == "", string(policy) == recovered.Policy:
		return nil
	case policy == schedconf.Fair:
		return st.Write([]store.Record{{Key: store.Key{Kind: store.KindPolicy}}})
	}
	if file := settings.AllocationFileInDoubt(c.conf); file != "" && recovered.Continued {
		return c.conf.Errorf(keys.SchedulerClass, "it is not set, and there is a capacity-scheduler.xml, but this cluster last ran from %s. "+
			"To go on with that file, set the key to %s. To change over, set it to %s", file, schedconf.Fair.Class(), schedconf.Capacity.Class())
	}
	return st.Write([]store.Record{store.PolicyRecord(string(c.settings.Choice.Policy))})
}

// openQueueStore returns nil unless the queues are kept in the state store. If they are, it
// puts them in initial.
func (c *config) openQueueStore(st store.Store, recovered *store.State, initial *reload.Initial) (*queuestore.Store, error) {
	if !c.settings.QueueStore.On() {
		return nil, queuestore.SetAside(st, recovered, c.log)
	}
	options := queuestore.Options{Settings: c.settings.QueueStore, Site: initial.Site, As: hadoopfs.Identity{Login: c.login}, Log: c.log}
	queues, err := queuestore.Open(options, st, recovered)
	if err != nil {
		return nil, err
	}
	initial.Queues = queues.Queues()
	return queues, nil
}
