//go:build conformance

package dropin_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func resourceAt(t *testing.T, path string, visibility yarnpb.LocalResourceVisibility) map[string]*yarnpb.LocalResource {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return map[string]*yarnpb.LocalResource{"wanted": {
		Resource:  &yarnpb.URL{Scheme: new("file"), Port: new(int32(-1)), File: &path},
		Timestamp: new(info.ModTime().UnixMilli()), Type: yarnpb.LocalResourceType_ARCHIVE.Enum(), Visibility: &visibility,
	}}
}

func TestUsersLocaliseOnlyWhatTheyCouldRead(t *testing.T) {
	s := startSharedNode(t, nil)
	in := func(name string) string { return filepath.Join(s.Dir, name) }
	require.NoError(t, os.Mkdir(in("closed"), 0o700))
	require.NoError(t, os.WriteFile(in("closed/file"), []byte(secret), 0o644))
	require.NoError(t, os.Mkdir(in("links"), 0o755))
	require.NoError(t, os.Symlink(in("closed/file"), in("links/file")))

	// The agent's log is a file that it has open, and that only its directory protects.
	require.NoError(t, os.Chmod(in("logs"), 0o700))
	logs, err := filepath.Glob(in("logs/*node1.out"))
	require.NoError(t, err)
	require.Len(t, logs, 1)
	throughProc := resourceAt(t, logs[0], yarnpb.LocalResourceVisibility_PRIVATE)
	throughProc["wanted"].Resource.File = new("/proc/self/fd/1")

	for name, resources := range map[string]map[string]*yarnpb.LocalResource{
		"root's file":               resourceAt(t, s.secret, yarnpb.LocalResourceVisibility_APPLICATION),
		"a closed directory":        resourceAt(t, in("closed/file"), yarnpb.LocalResourceVisibility_PRIVATE),
		"a public link":             resourceAt(t, in("links/file"), yarnpb.LocalResourceVisibility_PUBLIC),
		"a directory of links":      resourceAt(t, in("links"), yarnpb.LocalResourceVisibility_PUBLIC),
		"a file the agent is using": throughProc,
	} {
		app := script{user: tenant, resources: resources}.submit(t, s.Cluster)
		assert.Contains(t, app.awaitExit(t, "-1000"), "permission denied", name)
	}

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	require.NoError(t, w.AddFS(os.DirFS(in("closed"))))
	require.NoError(t, w.Close())
	require.NoError(t, os.WriteFile(in("own.zip"), archive.Bytes(), 0o600))
	require.NoError(t, os.Chown(in("own.zip"), uidOf(t, tenant), -1))
	assert.Equal(t, tenant+" 500\n", s.run(t, script{
		user: tenant, text: `stat -c '%U %a' wanted/file`, resources: resourceAt(t, in("own.zip"), yarnpb.LocalResourceVisibility_PRIVATE),
	}))
}

func TestUsersLogsHoldOnlyTheirOwnFiles(t *testing.T) {
	s := startSharedNode(t, cluster.Site{"yarn.log-aggregation-enable": "true"})
	app, _, logs := s.hold(t, script{user: tenant, text: `echo mine $((6*7)); ln -sf ` + s.secret + ` "$LOG_DIRS/prelaunch.err"; exit 1`})
	// A user can make such a link where fs.protected_hardlinks is off.
	require.NoError(t, os.Remove(logs+"/stderr"))
	require.NoError(t, os.Link(s.secret, logs+"/stderr"))
	require.NoError(t, os.Symlink(s.secret, logs+"/link"))

	for file, want := range map[string]int{"stdout": http.StatusOK, "stderr": http.StatusNotFound, "link": http.StatusNotFound} {
		reply, err := http.Get(fmt.Sprintf("http://%s/ws/v1/node/containers/%s/logs/%s", s.node.WebAddress, filepath.Base(logs), file))
		require.NoError(t, err)
		_, _ = io.Copy(io.Discard, reply.Body)
		require.NoError(t, reply.Body.Close())
		assert.Equal(t, want, reply.StatusCode, file)
	}
	app.release(t)
	assert.NotContains(t, app.awaitExit(t, "1"), secret)

	s.Await(t, "the logs to leave the node", func() bool { return len(s.node.Containers(app.id)) == 0 })
	uploads, err := filepath.Glob(filepath.Join(s.Dir, "shared/app-logs", tenant, "*/*", app.id, "*"))
	require.NoError(t, err)
	require.Len(t, uploads, 1)
	uploaded, err := os.ReadFile(uploads[0])
	require.NoError(t, err)
	assert.Contains(t, string(uploaded), "mine 42")
	assert.NotContains(t, string(uploaded), secret)
	assert.Equal(t, uidOf(t, tenant), ownerOf(t, uploads[0]))
}

func TestUsersCannotHaveRootDeleteForThem(t *testing.T) {
	s := startSharedNode(t, nil)
	app, work, _ := s.hold(t, script{user: tenant, text: `cd ..; mv $CONTAINER_ID old; ln -s ` + s.Conf + ` $CONTAINER_ID; touch own`})
	appDir := filepath.Dir(work)
	// A user can move such a tree here if its top is open to all.
	kept := filepath.Join(appDir, "moved/roots/file")
	require.NoError(t, os.MkdirAll(filepath.Dir(kept), 0o755))
	require.NoError(t, os.Chmod(appDir+"/moved", 0o777))
	require.NoError(t, os.WriteFile(kept, nil, 0o644))
	app.release(t)
	app.awaitExit(t, "0")

	s.Await(t, "the clean-up to give up", func() bool { return strings.Contains(s.node.Process().Stderr(), kept+": permission denied") })
	assert.NoFileExists(t, appDir+"/own")
	assert.FileExists(t, kept)
	assert.FileExists(t, filepath.Join(s.Conf, "yarn-site.xml"))
}
