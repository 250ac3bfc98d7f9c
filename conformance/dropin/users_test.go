//go:build conformance

package dropin_test

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Every Debian has these accounts, so the tests create none.
const (
	tenant    = "games"
	neighbour = "man"
	banned    = "daemon"
	system    = "mail"

	secret        = "for root's eyes only"
	linuxExecutor = "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor"
)

// sharedNode is a cluster whose one agent runs containers as their users.
type sharedNode struct {
	*cluster.Cluster
	node *cluster.Node
	// secret is a file that only root may read.
	secret string
}

func needUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run containers as other users")
	}
	for _, name := range []string{tenant, neighbour, banned, system, "nobody"} {
		if _, err := user.Lookup(name); err != nil {
			t.Skip("this machine lacks the account " + name)
		}
	}
}

func sharedNodeOptions(site cluster.Site) cluster.Options {
	return cluster.Options{
		RM: cluster.Fairisle, Nodes: cluster.Nodes(1, cluster.Fairisle),
		Yarn: cluster.Merge(cluster.Site{
			"yarn.nodemanager.container-executor.class":                            linuxExecutor,
			"yarn.nodemanager.linux-container-executor.nonsecure-mode.limit-users": "false",
		}, site),
		Files: map[string]string{"container-executor.cfg": "banned.users=" + banned + "\nallowed.system.users=root," + tenant + "," + neighbour + "," + banned},
	}
}

func startSharedNode(t *testing.T, site cluster.Site) sharedNode {
	needUsers(t)
	c := cluster.Start(t, sharedNodeOptions(site))
	s := sharedNode{c, c.Nodes[0], filepath.Join(c.Dir, "secret")}
	require.NoError(t, os.WriteFile(s.secret, []byte(secret), 0o640))
	return s
}

// run returns what a script prints.
func (s sharedNode) run(t *testing.T, job script) string {
	t.Helper()
	app := job.submit(t, s.Cluster)
	app.awaitExit(t, "0")
	return s.ContainerLogs(t, app.id, "stdout")
}

// hold starts a script that ends on release, and returns its working and log directories.
func (s sharedNode) hold(t *testing.T, job script) (app *scriptApp, work, logs string) {
	t.Helper()
	job.text = "started; hold\n" + job.text
	app = job.submit(t, s.Cluster)
	app.awaitStart(t)
	container := s.node.Containers(app.id)[0]
	return app, filepath.Join(s.node.LocalDir, "usercache", job.user, "appcache", app.id, container), filepath.Join(s.node.LogDir, app.id, container)
}

func uidOf(t *testing.T, name string) int {
	account, err := user.Lookup(name)
	require.NoError(t, err)
	uid, err := strconv.Atoi(account.Uid)
	require.NoError(t, err)
	return uid
}

func ownerOf(t *testing.T, path string) int {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return int(info.Sys().(*syscall.Stat_t).Uid)
}

func (s sharedNode) shared(t *testing.T, name string, visibility yarnpb.LocalResourceVisibility) *yarnpb.LocalResource {
	resource := localFile(t, s.Cluster, name, []byte(name), yarnpb.LocalResourceType_FILE)
	resource.Visibility = &visibility
	return resource
}

func TestUsersContainersRunAsThem(t *testing.T) {
	s := startSharedNode(t, nil)

	t.Run("with their groups and nothing of root's", func(t *testing.T) {
		identity, err := exec.Command("id", tenant).Output()
		require.NoError(t, err)
		got := s.run(t, script{user: tenant, text: `
			id; umask; grep CapPrm /proc/self/status
			echo "${FAIRISLE_TEST_DIR-not inherited}"
			read -r _ _ _ supervisor _ < /proc/$JVM_PID/stat
			cat /proc/$supervisor/comm; kill -0 $supervisor || echo out of reach
			stat -L -c %U . container_tokens script.sh "$LOCAL_DIRS" "$LOG_DIRS" | uniq`})
		assert.Equal(t, string(identity)+"0027\nCapPrm:\t0000000000000000\nnot inherited\ncontainer-super\nout of reach\n"+tenant+"\n", got)
	})

	t.Run("unless they may not", func(t *testing.T) {
		for name, says := range map[string]string{
			"root": "running as root is not allowed", "0": "is not found", "no-such-user": "is not found", banned: "is banned", system: "below min.user.id (1000)",
		} {
			app := script{user: name, text: "started"}.submit(t, s.Cluster)
			assert.Contains(t, app.awaitExit(t, "-1000"), says)
			assert.False(t, app.hasStarted())
			assert.NoDirExists(t, filepath.Join(s.node.LocalDir, "usercache", name))
		}
	})

	t.Run("apart from each other", func(t *testing.T) {
		app, work, logs := s.hold(t, script{user: tenant, resources: map[string]*yarnpb.LocalResource{
			"private": s.shared(t, "private", yarnpb.LocalResourceVisibility_PRIVATE), "public": s.shared(t, "public", yarnpb.LocalResourceVisibility_PUBLIC),
		}})
		paths, err := filepath.Glob(filepath.Join(s.Dir, "node1/recovery/agent/*/*/*.json"))
		require.NoError(t, err)
		require.NotEmpty(t, paths, "the agent's records")
		paths = append(paths, work+"/container_tokens", work+"/launch_container.sh", logs+"/stdout")
		for _, link := range []string{"private", "script.sh", "public"} {
			target, err := os.Readlink(filepath.Join(work, link))
			require.NoError(t, err)
			paths = append(paths, target)
		}
		public := paths[len(paths)-1]
		readable := s.run(t, script{user: neighbour, text: `for f in ` + strings.Join(paths, " ") + `; do if cat $f >/dev/null; then echo $f; fi; done`})
		assert.Equal(t, public+"\n", readable)
		assert.Zero(t, ownerOf(t, public), "the user who fetched it must not be able to change it")
		app.release(t)
		app.awaitExit(t, "0")
		awaitNothingLeft(t, s.Cluster, app.id)
	})

	t.Run("across a restart of the agent", func(t *testing.T) {
		app, _, _ := s.hold(t, script{user: tenant, text: `cat script.sh >/dev/null && mkdir -p "$LOCAL_DIRS/a/b" && chmod 0 "$LOCAL_DIRS/a" "$LOCAL_DIRS" && exit 7`})
		s.node.Kill()
		s.node.Start(t)
		app.release(t)
		app.awaitExit(t, "7")
		awaitNothingLeft(t, s.Cluster, app.id)
	})
}

func TestUsersShareOneAccountWithoutKerberos(t *testing.T) {
	s := startSharedNode(t, cluster.Site{"yarn.nodemanager.linux-container-executor.nonsecure-mode.limit-users": cluster.Unset})
	assert.Equal(t, "nobody root\n", s.run(t, script{user: "root", text: `echo $(id -un) $USER`}))
}

func TestUsersNodeStartsOnlyOnDirectoriesOfRoots(t *testing.T) {
	needUsers(t)
	c := cluster.New(t, sharedNodeOptions(nil))
	node := c.Nodes[0]
	// As a NodeManager leaves them.
	left := filepath.Join(node.LocalDir, "usercache", tenant, "filecache")
	require.NoError(t, os.MkdirAll(left, 0o755))
	for dir, owner := range map[string]string{left: tenant, filepath.Dir(left): tenant, node.LocalDir + "/usercache": banned, node.LocalDir: banned} {
		require.NoError(t, os.Chown(dir, uidOf(t, owner), -1))
	}
	refusal := c.Fairisle(t, "agent", "--conf", node.Conf).Wait(t)
	assert.Equal(t, 1, refusal.Exit)
	assert.Contains(t, refusal.Stderr, node.LocalDir+" belongs to user")

	require.NoError(t, os.Chown(node.LocalDir, 0, -1))
	c.RM.Start(t)
	node.Start(t)
	assert.NoDirExists(t, left)
	assert.Zero(t, ownerOf(t, node.LocalDir+"/usercache"))
	assert.Equal(t, tenant+"\n", sharedNode{Cluster: c}.run(t, script{user: tenant, text: "id -un"}))
}
