package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const teamQueues = `<queue name="team"><queue name="etl"/><queue name="ml"><maxResources>1024 mb, 9 vcores</maxResources></queue></queue><queue name="teams"/><queue name="tenants" type="parent"/>`

func TestFindingAndMovingApplications(t *testing.T) {
	t.Parallel()
	s := newStage(t, nil, teamQueues)
	s.node(4)
	etl := s.app(play.AppSpec{Queue: "team.etl", Name: "Nightly \u009b\u202eload", User: "ann", Tags: []string{"red"}}, play.Ask{Size: gb(1), Count: 5}, 4)
	failed := s.app(play.AppSpec{Queue: "teams"}, play.Ask{Size: gb(1)}, 0)
	require.NoError(t, failed.FinishAs(t.Context(), yarnpb.FinalApplicationStatus_APP_FAILED, "out of luck"))
	waiting := s.submit(play.AppSpec{Queue: "$(reboot)", Name: "`reboot`", AM: gb(1)})
	id := etl.ID.String()

	for flags, want := range map[string]string{
		"": "123", "--active": "13", "--state failed": "2", "--state Accepted,finished": "23", "--queue team": "1", "--queue root.teams --queue x": "2",
		"--user ann": "1", "--tag RED": "1", "--name nightly": "1", "--type spark": "", "--last 2": "23", "--user ann --state failed": "",
	} {
		got := ""
		for _, app := range listed[rmclient.App](s.shell, "apps", strings.Fields(flags)...) {
			got += app.ID[len(app.ID)-1:]
		}
		assert.Equal(t, want, got, flags)
	}
	assert.Contains(t, s.exits(0, "apps", "--json").stdout(), `"Nightly \u009b\u202eload"`)
	detail := words(s.exits(0, "apps", id).stdout())
	for _, want := range []string{`Name Nightly \u009b\u202eload`, "Uses 4 GB, 4 vcores in 4 containers", "Waits the cluster is full", "_01_000004 RUNNING"} {
		assert.Contains(t, detail, want)
	}
	s.exits(0, "why", failed.ID.String()).says("ended as FAILED").says("out of luck")
	assert.Regexp(t, `4 GB of 4 GB(?s:.*)`+waiting.ID.String()+` +ACCEPTED +cluster-full .*\n`+id+` +RUNNING +cluster-full +4 GB +4 `, s.exits(0, "top").stdout())
	assert.Equal(t, 2, strings.Count(s.exits(0, "top", "-n", "2", "--interval", "100ms", "--queue", "team").stdout(), "\napplication_"))
	assert.Contains(t, words(s.exits(0, "queues", "team", "--resource", "vcores").stdout()), "POLICY root.team - 4 0 5 ")
	s.exits(exitFailure, "queues", "--resource", "gpu").says("it has memory, vcores")

	offered := func(args ...string) (offers []string) {
		// Completion soon gives up on a slow answer, and then offers nothing.
		s.await("completions", func() bool {
			for line := range strings.Lines(s.exits(0, append([]string{"__complete"}, args...)...).stdout()) {
				assert.NotContains(t, line, "`")
				if word, _, described := strings.Cut(line, "\t"); described {
					offers = append(offers, word)
				}
			}
			return len(offers) > 0
		})
		return offers
	}
	assert.Equal(t, []string{waiting.ID.String()}, offered("kill", id, "app"))
	assert.Equal(t, []string{"team.etl", "team.ml", "teams"}, offered("move", id, "te"))
	assert.Equal(t, []string{"root", "root.team", "root.team.etl", "root.team.ml", "root.teams", "root.tenants"}, offered("apps", "--queue", ""))
	assert.Len(t, offered("logs", strings.Replace(id, "application", "container", 1)), 4)
	assert.Len(t, offered("drain", ""), 1)

	s.exits(exitFailure, "move", id, "ml").says("did you mean root.team.ml?")
	s.exits(exitFailure, "move", id, "team").says("name a leaf such as root.team.etl")
	s.exits(exitFailure, "move", id, "tenants").says("root.tenants holds queues, not applications; it has no leaf now")
	s.exits(exitFailure, "move", id, "team.ml").says("fairisle: " + id + " cannot move to root.team.ml")
	s.exits(exitFailure, "move", failed.ID.String(), "teams").says("has ended as FAILED")
	s.exits(exitFailure, "move", someApp, "teams").says("`fairisle apps` lists")
	s.exits(0, "move", id, "teams").says("from root.team.etl to root.teams")
	assert.Equal(t, "root.teams", asJSON[rmclient.Detail](s.shell, "apps", id).Queue)
	s.exits(0, "kill", "--reason", "enough", id)
	s.exits(0, "apps", id).says("enough").says("STOPPED")
}

func TestAnEmptyAnswerSaysWhatIsEmpty(t *testing.T) {
	t.Parallel()
	s := newStage(t, nil, teamQueues)
	id := s.submit(play.AppSpec{Queue: "team.etl", AM: gb(1)}).ID.String()

	for _, command := range []string{"apps", "top"} {
		assert.Equal(t, "fairisle: there is no queue root.etl; did you mean root.team.etl?\n", s.exits(0, command, "--queue", "etl").stderr())
		assert.Empty(t, s.exits(0, command, "--queue", "teams").stderr())
	}
	s.exits(0, "top", "--user", "nobody").says("No matching application is")
	assert.Contains(t, words(s.exits(0, "apps", id).stdout()), "Uses nothing")
}

func TestWhyTakesIdsAsTheyAreCopied(t *testing.T) {
	t.Parallel()
	s := newStage(t, nil, "")
	id := s.submit(play.AppSpec{AM: gb(1)}).ID.String()
	for _, copied := range []string{strings.Replace(id, "application", "appattempt", 1) + "_000001", " " + id + "\r"} {
		s.exits(0, "why", copied).says(id + " (")
	}
}

func TestDrain(t *testing.T) {
	t.Parallel()
	exclude := filepath.Join(t.TempDir(), "exclude")
	require.NoError(t, os.WriteFile(exclude, nil, 0o644))
	s := newStage(t, site{"yarn.resourcemanager.nodes.exclude-path": exclude}, "")
	node := s.node(4)
	app := s.app(play.AppSpec{}, play.Ask{Size: gb(1), Count: 1}, 1)
	spare, other := s.node(4), s.node(4)

	s.exits(exitFailure, "drain", "nowhere", node.Host).says("no node nowhere is in the cluster").says("Draining " + node.ID)
	assert.Len(t, listed[rmclient.Node](s.shell, "nodes", "--state", "decommissioning"), 1)
	s.exits(0, "drain", "--cancel", node.ID).says("takes containers again")
	assert.Len(t, listed[rmclient.Node](s.shell, "nodes", "--state", "running"), 3)

	drain := s.start("drain", "--wait", node.ID).says("runs 1 container")
	require.NoError(t, app.Kill(t.Context()))
	drain.exits(0).says("Drained " + node.ID)
	s.exits(0, "drain", "--wait", "--timeout", "0s", spare.ID)
	require.NoError(t, os.WriteFile(exclude, []byte(other.Host), 0o644))
	s.exits(0, "reload", "--nodes")
	s.await("the nodes to be shut down", func() bool { return node.ShutDown() && spare.ShutDown() && other.ShutDown() })
}
