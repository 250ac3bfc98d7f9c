//go:build conformance

package rest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/internal/stock"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
)

func TestPythonClientListsSubmitsAndKills(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(1, "")})
	script, err := filepath.Abs("testdata/client.py")
	require.NoError(t, err)
	printed := c.Processes.Start(t, proc.Command{
		Name: "python",
		Args: []string{"python3", script, c.URL("")},
		Env:  []string{"PYTHONPATH=" + product.Python(t, "yarn-api-client==1.0.3"), "no_proxy=*"},
	}).Succeed(t)
	var saw struct {
		First, Queue string
		Waiting, All [][]string
		Nodes        int
	}
	require.NoError(t, json.Unmarshal([]byte(printed), &saw))
	assert.Equal(t, "hello from python\n", c.ContainerLogs(t, saw.First, "stdout"))
	assert.Equal(t, [][]string{{"sleeper", "alice"}}, saw.Waiting)
	// A command that never registers as an AM fails, whatever its exit code.
	assert.Equal(t, [][]string{{"greeter", "bob", "FAILED"}, {"sleeper", "alice", "KILLED"}}, saw.All)
	assert.Equal(t, 1, saw.Nodes)
	assert.Equal(t, "root", saw.Queue)
}

func TestYarnTop(t *testing.T) {
	s := playtest.Start(t, cluster.Options{})
	s.Nodes(2, 8)
	app := s.App(play.AppSpec{Name: "topmost", User: "alice", AM: playtest.GB(1)}, play.Ask{Size: playtest.GB(2), Count: 2})
	s.AwaitRunning(app, 2)

	command := stock.YarnCommand(t, s.Cluster, "top", "-cols", "200", "-rows", "20")
	command.Env = append(command.Env, "TERM=xterm")
	top := s.Cluster.Processes.Start(t, command)
	s.Await("a screen", func() bool { return strings.Contains(top.Stdout(), "topmost") || top.Exited() })
	screen := top.Stop(t).Stdout
	// The uptime is the one figure that comes over HTTP.
	assert.Regexp(t, `up 0d, 0:\d`, screen)
	assert.Regexp(t, `NodeManager\(s\): 2 total, 2 active`, screen)
	assert.Regexp(t, `Queue\(s\) Mem\(GB\): 11 available, 5 allocated`, screen)
	assert.Regexp(t, app.ID.String()+` +alice +yarn +root.default +0 +3 `, screen)
}
