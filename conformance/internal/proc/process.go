// Package proc runs the processes of a test, keeps their output in files, and ends them and all that
// they started.
package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It is long because only a hang should reach it, even on a busy machine.
const Patience = 8 * time.Minute

const cleanUpTime = 5 * time.Second

// Deadline returns when a wait that starts now gives up: after Patience, or in time for the test to
// report and clean up before `go test -timeout` ends it.
func Deadline(t testing.TB) time.Time {
	deadline := time.Now().Add(Patience)
	if test, ok := t.(*testing.T); ok {
		if limit, ok := test.Deadline(); ok && limit.Add(-cleanUpTime).Before(deadline) {
			return limit.Add(-cleanUpTime)
		}
	}
	return deadline
}

// Command says what to run.
type Command struct {
	// Name names the log files.
	Name string
	// Args holds the program, then its arguments.
	Args []string
	// Env holds KEY=value settings on top of the test's own environment.
	Env []string
	// Stdin is the program's whole input.
	Stdin string
}

// Process is a started command.
type Process struct {
	name           string
	cmd            *exec.Cmd
	stdout, stderr string
	done           chan struct{}
}

// Result is what a finished process left.
type Result struct {
	// Exit is the exit code, or -1 after a signal.
	Exit           int
	Stdout, Stderr string
}

// Name is that of its Command.
func (p *Process) Name() string { return p.name }

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return read(p.stdout) }

// Stderr returns what the process has logged so far.
func (p *Process) Stderr() string { return read(p.stderr) }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends a signal to this process alone. One that has ended ignores it.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9: it ends the process, but not its children.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop sends SIGTERM and waits for the end.
func (p *Process) Stop(t testing.TB) Result {
	t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait(t)
}

// Wait waits for the end, whatever the exit code.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(time.Until(Deadline(t))):
		t.Fatalf("gave up waiting for %s to end\n%s", p.name, p.Tail())
	}
	return Result{Exit: p.cmd.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.Stderr()}
}

// Succeed waits for the end, requires exit code 0 and returns the standard output.
func (p *Process) Succeed(t testing.TB) string {
	t.Helper()
	result := p.Wait(t)
	require.Zero(t, result.Exit, "exit code of %s\n%s", p.name, p.Tail())
	return result.Stdout
}

// Tail returns the end of the process's output, for a failure message.
func (p *Process) Tail() string { return Tail(p.stdout) + Tail(p.stderr) }

// Tail returns the last lines of a file under its name, or nothing if it is empty.
func Tail(path string) string {
	const maxLines, maxWidth = 30, 400
	text := strings.TrimSpace(read(path))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	var tail strings.Builder
	fmt.Fprintf(&tail, "==> %s <==\n", path)
	for _, line := range lines[max(0, len(lines)-maxLines):] {
		fmt.Fprintf(&tail, "%.*s\n", maxWidth, line)
	}
	return tail.String()
}

// read returns a log's text. A log that cannot be read counts as empty.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
