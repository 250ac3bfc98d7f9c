package hadoopfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestAuthoritiesResolveToNameNodes(t *testing.T) {
	conf := siteconf.FromMap(map[string]string{
		"fs.defaultFS":                    "hdfs://prod",
		"dfs.ha.namenodes.prod":           "a, b",
		"dfs.namenode.rpc-address.prod.a": "nn1:9000",
		"dfs.namenode.rpc-address.prod.b": "nn2",
		"dfs.namenode.rpc-address.single": "nn3:9000",
		"dfs.ha.namenodes.broken":         "a",
	})
	for authority, want := range map[string][]string{
		"":          {"nn1:9000", "nn2:8020"},
		"prod:8020": {"nn1:9000", "nn2:8020"},
		"single":    {"nn3:9000"},
		"other":     {"other:8020"},
		"other:1":   {"other:1"},
	} {
		found, err := Find(conf, authority)
		require.NoError(t, err)
		assert.Equal(t, want, found.NameNodes, authority)
	}
	_, err := Find(conf, "broken")
	assert.ErrorContains(t, err, "dfs.namenode.rpc-address.broken.a is not set")
	_, err = Find(siteconf.FromMap(nil), "")
	assert.ErrorContains(t, err, "must name its NameNode")
}

func TestReadFileTakesLocalNamesLiterally(t *testing.T) {
	conf := siteconf.FromMap(nil)
	path := filepath.Join(t.TempDir(), "a %20:#b")
	require.NoError(t, os.WriteFile(path, []byte("abcdef"), 0o600))
	for _, uri := range []string{path, "file:" + path, "FILE://" + path} {
		data, err := ReadFile(conf, Identity{}, uri, 4)
		require.NoError(t, err)
		assert.Equal(t, "abcd", string(data))
	}
	_, err := ReadFile(conf, Identity{}, path+"x", 4)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = ReadFile(conf, Identity{}, "s3a://bucket/x", 4)
	assert.ErrorContains(t, err, "s3a: is not supported")
}
