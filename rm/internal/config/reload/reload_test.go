package reload_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/config/reload"
)

type fixture struct {
	*rig.Rig
	site *reload.Site
	t    *testing.T
	dir  string
	log  bytes.Buffer
}

func queues(weight string) string {
	return "<allocations>\n<queue name=\"a\"><weight>" + weight + "</weight></queue></allocations>"
}

func load(t *testing.T, content string) *fixture {
	f := &fixture{Rig: rig.New(t, rig.Options{}), t: t, dir: t.TempDir()}
	if content != "" {
		f.write(content)
	}
	site, err := reload.Load(rig.Must(siteconf.Load(f.dir)), resource.Standard(), nil, func(string, error) {}, hclog.New(&hclog.LoggerOptions{Output: &f.log}))
	require.NoError(t, err)
	f.site = site
	f.Reload(rig.Must(site.Initial()).Queues)
	return f
}

func (f *fixture) path() string { return filepath.Join(f.dir, "fair-scheduler.xml") }

func (f *fixture) write(content string) {
	require.NoError(f.t, os.WriteFile(f.path(), []byte(content), 0o600))
}

func (f *fixture) weight() float64 {
	if q, ok := f.Queue("a"); ok {
		return q.Settings.Weight
	}
	return 0
}

// poll returns the weight of the queue a after so many polls.
func (f *fixture) poll(times int) float64 {
	for range times {
		f.site.Poll(f.Cluster)
	}
	return f.weight()
}

func TestFileIsTakenOnceItHasStoppedChanging(t *testing.T) {
	f := load(t, queues("1"))
	f.write(queues("2"))
	assert.EqualValues(t, 1, f.poll(1))
	f.write(queues("3"))
	require.NoError(t, os.Chtimes(f.path(), time.Unix(1, 0), time.Unix(1, 0)))
	assert.EqualValues(t, 1, f.poll(1))
	assert.EqualValues(t, 3, f.poll(1), "its old timestamp does not matter")
}

func TestNoPartOfAFileIsEverTaken(t *testing.T) {
	f := load(t, queues("1"))
	whole := queues("2")
	for end := range len(whole) {
		f.write(whole[:end])
		require.EqualValues(t, 1, f.poll(3), "%q", whole[:end])
	}
	f.write(whole)
	assert.EqualValues(t, 2, f.poll(2))
}

func TestBadOrMissingFileIsLoggedOnceAndChangesNothing(t *testing.T) {
	f := load(t, queues("1"))
	f.write(queues("heavy"))
	assert.EqualValues(t, 1, f.poll(5))
	assert.Equal(t, 1, strings.Count(f.log.String(), "fair-scheduler.xml:2: error"))
	require.NoError(t, os.Remove(f.path()))
	assert.EqualValues(t, 1, f.poll(5))
	assert.Equal(t, 2, strings.Count(f.log.String(), "was not reloaded"))
}

func TestFileThatAppearsIsFound(t *testing.T) {
	f := load(t, "")
	assert.Zero(t, f.poll(2))
	f.write(queues("2"))
	assert.EqualValues(t, 2, f.poll(2))
}

func TestRefreshQueuesIsAllOrNothing(t *testing.T) {
	f := load(t, queues("1"))
	refresh := func(weight, key, value string) error {
		f.write(queues(weight))
		require.NoError(t, siteconf.WriteFile(filepath.Join(f.dir, "yarn-site.xml"), map[string]string{key: value}))
		return f.site.RefreshQueues(f.Cluster)
	}
	const maximum = "yarn.scheduler.maximum-allocation-mb"
	assert.ErrorContains(t, refresh("heavy", maximum, "2048"), "fair-scheduler.xml:2: error")
	assert.ErrorContains(t, refresh("2", maximum, "512"), "maximum")
	assert.ErrorContains(t, refresh("2", "yarn.resource-types", "yarn.io/gpu"), "needs a restart")
	assert.EqualValues(t, 1, f.weight())
	assert.EqualValues(t, 8192, f.MaxAllocation()[resource.Memory])

	require.NoError(t, refresh("2", maximum, "2048"))
	assert.EqualValues(t, 2, f.weight())
	assert.EqualValues(t, 2048, f.MaxAllocation()[resource.Memory])
}
