package proc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shell(script string) Command { return Command{Name: "sh", Args: []string{"sh", "-c", script}} }

// startContainer leaves behind what a node would: a process without a parent or an inherited environment.
func startContainer(t *testing.T, g *Group) int {
	t.Helper()
	out := g.Start(t, shell(`env -i PATH="$PATH" LOG_DIRS=`+g.dir+`/node/logs sleep 3600 & echo $!`)).Succeed(t)
	pid, err := strconv.Atoi(strings.TrimSpace(out))
	require.NoError(t, err)
	eventually(t, func() bool { return len(g.Members("LOG_DIRS=")) == 1 })
	return pid
}

func alive(pid int) bool { return read("/proc/"+strconv.Itoa(pid)+"/environ") != "" }

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, time.Minute, 5*time.Millisecond)
}

func TestResultHoldsOutputAndExitCode(t *testing.T) {
	command := shell(`read -r line; echo "$line $WHO"; echo trouble >&2; exit 3`)
	command.Env, command.Stdin = []string{"WHO=world"}, "hello\n"

	p := NewGroup(t, t.TempDir()).Start(t, command)

	assert.Equal(t, Result{Exit: 3, Stdout: "hello world\n", Stderr: "trouble\n"}, p.Wait(t))
	assert.True(t, p.Exited())
}

func TestGroupEndsItsOwnProcessesAndNoOthers(t *testing.T) {
	dir := t.TempDir()
	neighbour := startContainer(t, NewGroup(t, filepath.Join(dir, "cluster10")))
	var daemon *Process
	var container int

	t.Run("owner", func(t *testing.T) {
		g := NewGroup(t, filepath.Join(dir, "cluster1"))
		container = startContainer(t, g)
		daemon = g.Start(t, Command{Name: "sleep", Args: []string{"sleep", "3600"}})
	})

	assert.True(t, daemon.Exited())
	assert.False(t, alive(container))
	assert.True(t, alive(neighbour))
}

func TestProcessesEndWhenTheTestBinaryIsKilled(t *testing.T) {
	if dir := os.Getenv("DOOMED_GROUP"); dir != "" {
		startContainer(t, NewGroup(t, dir))
		select {} // Until the outer test kills this one.
	}
	dir := t.TempDir()
	inner := NewGroup(t, dir) // A second view of the doomed binary's group.
	binary := NewGroup(t, t.TempDir()).Start(t, Command{
		Name: "test", Args: []string{os.Args[0], "-test.run=^" + t.Name() + "$", "-test.timeout=5m"}, Env: []string{"DOOMED_GROUP=" + dir},
	})
	eventually(t, func() bool { return len(inner.Members("LOG_DIRS=")) == 1 })

	binary.Kill()

	eventually(t, func() bool { return len(inner.Members("")) == 0 })
}

func TestTailKeepsTheLastLines(t *testing.T) {
	p := NewGroup(t, t.TempDir()).Start(t, shell("seq 100"))
	p.Succeed(t)

	assert.Regexp(t, `^==> .*01-sh.out <==\n71\n(?s).*\n100\n$`, p.Tail())
}
