package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// asMain makes the test binary act as fairisle, so that tests can signal it.
	asMain = "FAIRISLE_TEST_AS_MAIN"
	// patience is reached only by a hang.
	patience = 3 * time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		os.Exit(Main())
	}
	os.Exit(m.Run())
}

// shell is one user's terminal, with a home of its own.
type shell struct {
	t    *testing.T
	home string
	env  []string
}

func newShell(t *testing.T) *shell {
	home := t.TempDir()
	return &shell{t, home, []string{
		asMain + "=1", "HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}}
}

// in returns the same terminal for a subtest.
func (s *shell) in(t *testing.T) *shell { return &shell{t, s.home, s.env} }

func (s *shell) write(name, text string) {
	path := filepath.Join(s.home, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o755))
}

func (s *shell) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(s.t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = s.home, s.env
	return cmd
}

type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	logs  string
	ended chan struct{}
}

func (s *shell) start(args ...string) *process { return s.launch(s.command(args...)) }

func (s *shell) launch(cmd *exec.Cmd) *process {
	p := &process{t: s.t, cmd: cmd, logs: s.t.TempDir(), ended: make(chan struct{})}
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(p.logs, name))
		require.NoError(s.t, err)
		s.t.Cleanup(func() { file.Close() })
		return file
	}
	if stdout := create("stdout"); cmd.Stdout == nil {
		cmd.Stdout = stdout
	}
	cmd.Stderr = create("stderr")
	require.NoError(s.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // The exit code is in cmd.ProcessState.
		close(p.ended)
	}()
	s.t.Cleanup(func() { p.stop(syscall.SIGTERM) })
	return p
}

// exits runs a command that must end with the given code.
func (s *shell) exits(code int, args ...string) *process {
	s.t.Helper()
	return s.start(args...).exits(code)
}

func (p *process) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.logs, name))
	require.NoError(p.t, err)
	return string(data)
}

func (p *process) stdout() string { return p.read("stdout") }
func (p *process) stderr() string { return p.read("stderr") }

func (p *process) wait() {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		require.NoError(p.t, p.cmd.Process.Kill())
		p.t.Fatalf("%v did not end:\n%s", p.cmd.Args[1:], p.stderr())
	}
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	p.wait()
	require.Equal(p.t, code, p.cmd.ProcessState.ExitCode(), "%v:\n%s%s", p.cmd.Args[1:], p.stdout(), p.stderr())
	return p
}

func (p *process) stop(signal syscall.Signal) *process {
	p.t.Helper()
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	p.wait()
	return p
}

// says waits until the process has printed the text, on either stream.
func (p *process) says(text string) *process {
	p.t.Helper()
	said := func() bool { return strings.Contains(p.stdout()+p.stderr(), text) }
	for deadline := time.After(patience); !said(); {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-p.ended:
			require.True(p.t, said(), "%v ended without saying %q:\n%s", p.cmd.Args[1:], text, p.stderr())
		case <-deadline:
			p.t.Fatalf("%v never said %q:\n%s", p.cmd.Args[1:], text, p.stderr())
		}
	}
	return p
}
