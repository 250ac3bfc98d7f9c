package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/fairisle/fairisle/conformance/play"
)

// onTerminal starts a command on a terminal of 100 by 16, and returns it with the
// terminal's keyboard and a function that waits for the exit and all of the output.
func (s *shell) onTerminal(args ...string) (p *process, keyboard *os.File, output func() string) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { keyboard.Close() })
	fd := int(keyboard.Fd())
	require.NoError(s.t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	require.NoError(s.t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: 100, Row: 16}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	require.NoError(s.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(s.t, err)
	defer terminal.Close()

	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout = terminal, terminal
	p = s.launch(cmd)
	shown, err := os.OpenFile(p.logs+"/stdout", os.O_WRONLY, 0)
	require.NoError(s.t, err)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer shown.Close()
		_, _ = io.Copy(shown, keyboard) // It fails when the command has ended.
	}()
	return p, keyboard, func() string {
		p.exits(0)
		<-copied
		return p.stdout()
	}
}

func TestOnATerminal(t *testing.T) {
	t.Parallel()
	s := newStage(t, nil, "")
	s.node(4)
	s.env = append(s.env, "LANG=en_GB.UTF-8")
	s.app(play.AppSpec{Queue: "a", Name: "\x1b[5m"}, play.Ask{Size: gb(1), Count: 4}, 4)

	_, _, output := s.onTerminal("queues")
	assert.Regexp(t, "^\x1b\\[1mQUEUE(?s:.*)─ root.a +██████████ 100%", output())
	plain := &shell{t, s.home, append(s.env[:len(s.env):len(s.env)], "NO_COLOR=1", "LC_ALL=C")}
	_, _, output = plain.onTerminal("queues")
	assert.Regexp(t, `^QUEUE[ -~\r\n]*$`, output())

	top, keyboard, output := s.onTerminal("top", "--interval", "100ms")
	top.says("1 application running")
	for range 20 {
		s.submit(play.AppSpec{Queue: "a", AM: gb(1)})
	}
	top.says("20 waiting").says("more")
	_, err := keyboard.WriteString("q")
	require.NoError(t, err)
	text := output()
	assert.True(t, strings.HasPrefix(text, "\x1b[?1049h") && strings.HasSuffix(text, "\x1b[?25h\x1b[?1049l"), "the terminal is put back")
	assert.NotContains(t, text, "\x1b[5m")
	for _, frame := range strings.Split(text, "\x1b[H")[1:] {
		assert.Equal(t, 15, strings.Count(frame, "\n"))
	}
}

func TestLogsCannotDriveATerminal(t *testing.T) {
	t.Parallel()
	s := devShell(t)
	_, _, output := s.onTerminal("logs", s.exits(0, "run", "printf", `\033]0;title\007\tdone\r\n`).appID())
	assert.Contains(t, output(), "\\x1b]0;title\\a\tdone\r\n")
}
