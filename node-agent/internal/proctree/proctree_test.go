package proctree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withStat stages process 9.
func withStat(t *testing.T, stat string) procfs.Proc {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "9"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "9", "stat"), []byte(stat), 0o600))
	staged, err := procfs.NewFS(dir)
	require.NoError(t, err)
	proc, err := staged.Proc(9)
	require.NoError(t, err)
	return proc
}

func TestANameWithBlanksAndBracketsDoesNotShiftTheFields(t *testing.T) {
	p, ok := describe(withStat(t, "9 (a) Z 1 (b) S 4 5 6 0 -1 0 0 0 0 0 30 20 0 0 20 0 1 0 777 8192 2 0"+strings.Repeat(" 0", 27)))
	require.True(t, ok)
	assert.Equal(t, Process{
		ID: ID{9, 777}, Parent: 4, Group: 5, Name: "a) Z 1 (b",
		VirtualBytes: 8192, ResidentBytes: 2 * int64(os.Getpagesize()), CPU: 500 * time.Millisecond,
	}, p)
	_, ok = describe(withStat(t, ""))
	assert.False(t, ok)
}

func TestBelowSurvivesACycle(t *testing.T) {
	one, two, three := Process{ID: ID{PID: 1}}, Process{ID: ID{PID: 2}}, Process{ID: ID{PID: 3}}
	assert.Equal(t, []Process{two, three}, Table{1: {two}, 2: {three}, 3: {one}}.Below(1))
}

func TestASignalSparesAProcessThatOnlySharesTheID(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", "600")
	require.NoError(t, child.Start())
	p, ok := Find(child.Process.Pid)
	require.True(t, ok)

	ID{p.PID, p.Born - 1}.Signal(syscall.SIGKILL)
	p.Signal(syscall.SIGTERM)
	assert.EqualError(t, child.Wait(), "signal: terminated")
}
