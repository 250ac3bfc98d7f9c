package racks

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// resolver returns a Resolver whose key names a file with the given content.
func resolver(t *testing.T, key, content, timeout string) (r *Resolver, path string, log *bytes.Buffer) {
	path, log = filepath.Join(t.TempDir(), "topology"), new(bytes.Buffer)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
	r, err := New(siteconf.FromMap(map[string]string{key: path, keys.TopologyTimeout.Name(): timeout}), hclog.New(&hclog.LoggerOptions{Output: log}))
	require.NoError(t, err)
	return r, path, log
}

func TestAScriptIsAskedOnceByAddress(t *testing.T) {
	r, path, _ := resolver(t, "topology.script.file.name", "#!/bin/sh\necho \"/of/$1\"\n", "1m")
	assert.Equal(t, "/of/127.0.0.1", r.Resolve("localhost"))
	assert.Equal(t, Default, r.Resolve("--help"))
	require.NoError(t, os.Remove(path))
	assert.Equal(t, "/of/127.0.0.1", r.Resolve("localhost"))
}

func TestAFailingScriptGivesTheDefaultRack(t *testing.T) {
	for _, c := range [][3]string{
		{"exit 3", "1m", "exit status 3"},
		{"echo /a /b", "1m", "printed 2 words"},
		{"sleep 600; echo /a", "50ms", "did not answer"},
	} {
		r, _, log := resolver(t, keys.TopologyScript.Name(), "#!/bin/sh\n"+c[0], c[1])
		assert.Equal(t, Default, r.Resolve("127.0.0.1"))
		assert.Contains(t, log.String(), c[2])
	}
}

func TestTable(t *testing.T) {
	r, _, log := resolver(t, keys.TopologyTable.Name(), "\ufeff127.0.0.2\t/a/\r\n# note\r\nlocalhost b # row 2\r\nalone\r\n", "1m")
	assert.Equal(t, "/a", r.Resolve("127.0.0.2"))
	assert.Equal(t, "/b", r.Resolve("localhost"))
	assert.Equal(t, Default, r.Resolve("127.0.0.3"))
	assert.Contains(t, log.String(), "line=4")
}

func TestATablesLinesMayEndInACarriageReturnAlone(t *testing.T) {
	r, _, log := resolver(t, keys.TopologyTable.Name(), "# note\r127.0.0.2 /a\r127.0.0.3 /b\r", "1m")
	assert.Equal(t, "/a", r.Resolve("127.0.0.2"))
	assert.Equal(t, "/b", r.Resolve("127.0.0.3"))
	assert.Empty(t, log.String())
}

func TestAnUnknownMappingClassIsReported(t *testing.T) {
	r, _, log := resolver(t, keys.TopologyMapping.Name(), "", "1m")
	assert.Equal(t, Default, r.Resolve("127.0.0.1"))
	assert.Contains(t, log.String(), "is not supported")
}

func TestAScriptWithoutAnInterpreterLineIsRunByTheShell(t *testing.T) {
	r, _, _ := resolver(t, keys.TopologyScript.Name(), "echo /of/$1\n", "1m")
	assert.Equal(t, "/of/127.0.0.1", r.Resolve("127.0.0.1"))
}

func TestAScriptThatFailsOnceIsRunAgainAtOnce(t *testing.T) {
	r, _, _ := resolver(t, keys.TopologyScript.Name(), `mkdir "$0.ran" && exit 1; echo /a`, "1m")
	assert.Equal(t, "/a", r.Resolve("127.0.0.1"))
	assert.False(t, r.HasFailed())
}

func TestOnlySoManyLookUpsRunAtOnceAndNoneFailsForWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, _ := resolver(t, keys.TopologyScript.Name(), "", "10s")
		var running atomic.Int32
		r.find = func(ctx context.Context, _ string) (string, error) {
			assert.LessOrEqual(t, running.Add(1), int32(16))
			defer running.Add(-1)
			time.Sleep(9 * time.Second)
			return "/a", ctx.Err()
		}
		began := time.Now()
		var nodes sync.WaitGroup
		for i := range 160 {
			nodes.Go(func() { assert.Equal(t, "/a", r.Resolve(strconv.Itoa(i))) })
		}
		nodes.Wait()
		assert.Equal(t, 90*time.Second, time.Since(began))
	})
}
