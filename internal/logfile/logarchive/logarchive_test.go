package logarchive

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/yarnid"
)

func TestPartsAreFoundInBothLayouts(t *testing.T) {
	root, app := t.TempDir(), yarnid.App{Cluster: 1, Seq: 10042}
	const dir, older = "ann/bucket-logs-tfile/0042/application_1_10042/", "ann/logs-tfile/application_1_10042/"
	for _, name := range []string{dir + "a_1", dir + "b_2_1700000000000", dir + "c_3.tmp", dir + ".a_1.crc", older + "d_4"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte("of another format"), 0o644))
	}
	archive, err := Open(t.Context(), siteconf.FromMap(map[string]string{keys.RemoteLogDir.Name(): root}))
	require.NoError(t, err)
	parts, err := archive.Parts("ann", app)
	require.NoError(t, err)
	require.Len(t, parts, 3)
	assert.Equal(t, []string{"a:1", "b:2", "d:4"}, []string{parts[0].Node, parts[1].Node, parts[2].Node})
	assert.ErrorContains(t, archive.Scan(parts[0], nil), "a_1: it is not a complete TFile")

	parts, err = archive.Parts("bob", app)
	require.NoError(t, err)
	assert.Empty(t, parts)
}

func TestAnotherFileSystemIsRefused(t *testing.T) {
	_, err := Open(t.Context(), siteconf.FromMap(map[string]string{keys.RemoteLogDir.Name(): "s3a://bucket/logs"}))
	assert.ErrorContains(t, err, "use `yarn logs`")
}
