package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Group owns the processes that work in one directory. Containers leave their parent's session and
// may outlive it, so a member is known by its environment: it has inherited the group's mark, or a
// node has given it log directories inside the group's directory.
type Group struct {
	// Env holds KEY=value settings for every command, under the command's own.
	Env []string

	dir   string
	marks []string

	mu      sync.Mutex
	started []*Process
}

// watchdog ends the members if the test binary dies without its clean-up, as it does on a timeout
// or an interrupt. It waits for the pipe on its standard input to close.
const watchdog = `read -r _
for environ in $(grep -lsF -e "$1" -e "$2" /proc/[0-9]*/environ); do
  pid=${environ#/proc/}; kill -9 "${pid%/environ}"
done`

// NewGroup returns a group whose processes run in dir and log to dir/logs. They end with the test.
func NewGroup(t testing.TB, dir string) *Group {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "logs"), 0o755))
	g := &Group{dir: dir, marks: []string{"FAIRISLE_TEST_DIR=" + dir + "/", "LOG_DIRS=" + dir + "/"}}
	dog := exec.Command("sh", append([]string{"-c", watchdog, "watchdog"}, g.marks...)...)
	dog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	leash, err := dog.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, dog.Start())
	t.Cleanup(func() {
		g.killAll(t)
		_ = leash.Close()
		_ = dog.Wait() // Its status is that of its last kill, if it had any to do.
	})
	return g
}

// Start starts a command. It runs until it ends or the group does, even if t is a subtest.
func (g *Group) Start(t testing.TB, c Command) *Process {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	logs := filepath.Join(g.dir, "logs", fmt.Sprintf("%02d-%s", len(g.started)+1, c.Name))
	p := &Process{name: c.Name, stdout: logs + ".out", stderr: logs + ".err", done: make(chan struct{})}
	stdout, err := os.Create(p.stdout)
	require.NoError(t, err)
	defer stdout.Close()
	stderr, err := os.Create(p.stderr)
	require.NoError(t, err)
	defer stderr.Close()

	p.cmd = exec.Command(c.Args[0], c.Args[1:]...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = g.dir, stdout, stderr
	p.cmd.Env = slices.Concat(os.Environ(), g.Env, c.Env, g.marks[:1])
	if c.Stdin != "" {
		p.cmd.Stdin = strings.NewReader(c.Stdin)
	}
	require.NoError(t, p.cmd.Start(), "starting %s", c.Name)
	go func() {
		_ = p.cmd.Wait() // Result reports the exit code.
		close(p.done)
	}()
	g.started = append(g.started, p)
	return p
}

// Started returns every process that Start has started, oldest first.
func (g *Group) Started() []*Process {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.started)
}

// Members returns the ids of the group's live processes, containers included, that have an
// environment variable beginning with prefix, such as "CONTAINER_ID=container_17".
func (g *Group) Members(prefix string) []int {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	var pids []int
	for _, file := range files {
		environ := "\x00" + read(file)
		has := func(prefix string) bool { return strings.Contains(environ, "\x00"+prefix) }
		if has(prefix) && slices.ContainsFunc(g.marks, has) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// KillMembers is kill -9 for Members(prefix). It goes on until none is left, since one may fork meanwhile.
func (g *Group) KillMembers(t testing.TB, prefix string) {
	t.Helper()
	assert.Eventually(t, func() bool {
		pids := g.Members(prefix)
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return len(pids) == 0
	}, Patience, 20*time.Millisecond, "processes outlived kill -9")
}

func (g *Group) killAll(t testing.TB) {
	// Newest first, so that no log ends with the loss of a daemon that it depends on.
	for _, p := range slices.Backward(g.Started()) {
		p.Kill()
	}
	g.KillMembers(t, "")
}
