package reload_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/config/reload"
)

type capacityFixture struct {
	*fixture
	keys map[string]string
}

func loadCapacity(t *testing.T, extra map[string]string) *capacityFixture {
	keys := map[string]string{"root.queues": "a,b", "root.a.capacity": "1w", "root.b.capacity": "1w"}
	f := &capacityFixture{&fixture{Rig: rig.New(t, rig.Options{Capacity: keys}), t: t, dir: t.TempDir()}, keys}
	f.edit(extra)
	f.site = rig.Must(reload.Load(rig.Must(siteconf.Load(f.dir)), resource.Standard(), nil, func(string, error) {}, hclog.New(&hclog.LoggerOptions{Output: &f.log})))
	f.Reload(rig.Must(f.site.Initial()).Queues)
	return f
}

func (f *capacityFixture) edit(changes map[string]string) {
	maps.Copy(f.keys, changes)
	require.NoError(f.t, siteconf.WriteFile(filepath.Join(f.dir, "capacity-scheduler.xml"), rig.CapacityKeys(f.keys)))
}

func (f *capacityFixture) has(queue string) bool {
	_, exists := f.Queue(queue)
	return exists
}

func TestOnlyARefreshReadsTheCapacityFileAndABadOneChangesNothing(t *testing.T) {
	f := loadCapacity(t, nil)
	f.edit(map[string]string{"root.queues": "a,b,c", "root.c.capacity": "1w"})
	f.poll(3)
	assert.False(t, f.has("c"))
	require.NoError(t, f.site.RefreshQueues(f.Cluster))
	assert.True(t, f.has("c"))

	f.edit(map[string]string{"root.queues": "a,b,d", "root.d.capacity": "1w"})
	assert.Regexp(t, `capacity-scheduler.xml:\d+: error: .*root.c cannot be removed`, f.site.RefreshQueues(f.Cluster))
	assert.False(t, f.has("d"))
	f.edit(map[string]string{"root.c.state": "STOPPED", "resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"})
	require.NoError(t, f.site.RefreshQueues(f.Cluster))
	assert.False(t, f.has("c"))
	assert.Contains(t, f.log.String(), "changes only with a restart")
}

func TestTheAutoRefreshPolicyWatchesTheFile(t *testing.T) {
	f := loadCapacity(t, map[string]string{
		"yarn.resourcemanager.scheduler.monitor.enable":   "true",
		"yarn.resourcemanager.scheduler.monitor.policies": "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.QueueConfigurationAutoRefreshPolicy",
	})
	f.edit(map[string]string{"root.queues": "a,b,c", "root.c.capacity": "much"})
	f.poll(1)
	assert.True(t, f.site.QueuesStale())
	f.edit(map[string]string{"root.c.capacity": "1w"})
	f.poll(1)
	assert.True(t, f.has("c"))
	assert.False(t, f.site.QueuesStale())
}

func TestARefreshCannotChangeThePolicy(t *testing.T) {
	f := loadCapacity(t, nil)
	require.NoError(t, os.Remove(filepath.Join(f.dir, "capacity-scheduler.xml")))
	assert.ErrorContains(t, f.site.RefreshQueues(f.Cluster), "only a restart can change it")
	assert.NoError(t, rig.Err(f.site.Initial()), "a standby still takes over")

	fair := &capacityFixture{load(t, queues("1")), map[string]string{}}
	fair.edit(nil)
	assert.ErrorContains(t, fair.site.RefreshQueues(fair.Cluster), "only a restart can change it")
}

func TestARefreshIsRefusedWhileTheQueuesAreInTheStore(t *testing.T) {
	conf := rig.Options{Site: map[string]string{"yarn.scheduler.configuration.store.class": "memory"}, Capacity: map[string]string{}}.Conf()
	site := rig.Must(reload.Load(conf, resource.Standard(), nil, func(string, error) {}, hclog.NewNullLogger()))
	assert.Nil(t, rig.Must(site.Initial()).Queues, "no file is needed")
	assert.ErrorContains(t, site.RefreshQueues(nil), "yarn schedulerconf")
}
