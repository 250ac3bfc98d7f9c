package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/cli/applogs"
)

func TestLogs(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const script = `echo first; printf '\033[2J' >&2; ` + untilFile + `; seq 3; printf end`
	// talk follows a job from its first line, and checks its logs once they are where they stay.
	talk := func(signal string, aggregated bool) {
		job := s.start("run", "sh", "-c", script, filepath.Join(s.home, signal))
		id := job.says("first").appID()
		container := listed[applogs.File](s, "logs", "--list", id)[0].Container
		follower := s.start("logs", "-f", container, "--file", "stdout").says("first")
		s.write(signal, "")
		job.exits(0)
		assert.Equal(t, "first\n1\n2\n3\nend", follower.exits(0).stdout())

		s.await("the logs to come to rest", func() bool { return listed[applogs.File](s, "logs", "--list", id)[0].Aggregated == aggregated })
		heading := func(name string) string { return "==> " + container + " " + name + ` on \S+ <==\n` }
		assert.Regexp(t, "^"+heading("stderr")+"\x1b\\[2J\n"+heading("stdout")+"first\n1\n2\n3\nend\n$", s.exits(0, "logs", id).stdout())
		assert.Equal(t, "3\nend", s.exits(0, "logs", "-f", "-n", "2", "--file", "stdout", container).stdout())
		s.exits(0, "logs", "--file", "launch*", id).says("FAIRISLE_INDEX")
		s.exits(exitFailure, "logs", "--file", "syslog", id).says("`fairisle logs --list` shows the names")
		s.exits(exitFailure, "logs", "--master", id).says("did not run in a container")
		s.exits(0, "why", container).says("Exit status  0")
	}
	dev := s.start("dev", "--nodes", "1").says("Fairisle is ready")
	talk("on-the-node", false)
	s.exits(exitFailure, "logs", someApp).says("there is no " + someApp)
	dev.stop(syscall.SIGTERM).exits(0)

	path := filepath.Join(s.home, ".cache/fairisle/dev/conf/yarn-site.xml")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	const on = "<property><name>yarn.log-aggregation-enable</name><value>true</value></property></configuration>"
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), "</configuration>", on, 1)), 0o644))
	dev = s.start("dev", "--nodes", "1").says("Fairisle is ready")
	talk("aggregated", true)
	s.exits(exitFailure, "logs", someApp).says("add --owner USER")
	dev.stop(syscall.SIGTERM).exits(0)
}
