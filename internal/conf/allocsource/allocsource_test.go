package allocsource

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/policy/fair/allocfile"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func load(t *testing.T, dir string, props map[string]string) (allocfile.Result, error) {
	conf, err := siteconf.Load(dir)
	require.NoError(t, err)
	source, err := Find(conf.With(props))
	require.NoError(t, err)
	return source.Load(nil)
}

func TestTheFileIsReadWithTheSitesSettings(t *testing.T) {
	dir := t.TempDir()
	content := `<allocations><queue name="a"><maxResources>gpu=2, vcores=1, memory-mb=512</maxResources></queue></allocations>`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "fair-scheduler.xml"), []byte(content), 0o600))

	result, err := load(t, dir, map[string]string{"yarn.resource-types": "gpu"})
	require.NoError(t, err)
	assert.EqualValues(t, 2, result.Config.Root.Children[0].Max.Amount[2])
	assert.Contains(t, result.Findings[0].Message, "a container needs at least 1 GB")
}

func TestOnlyTheDefaultFileMayBeMissing(t *testing.T) {
	dir := t.TempDir()
	result, err := load(t, dir, map[string]string{"yarn.scheduler.fair.user-as-default-queue": "false"})
	require.NoError(t, err)
	assert.Equal(t, mapping.Implicit(false, true), result.Config.Placement)

	for _, name := range []string{filepath.Join(dir, "fair-scheduler.xml"), "pools.xml"} {
		_, err = load(t, dir, map[string]string{keys.AllocationFile.Name(): name})
		assert.ErrorIs(t, err, fs.ErrNotExist, name)
	}
}
