package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
)

func TestTheManualsRESTRecipeSubmitsAndKills(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("the recipe needs", tool)
		}
	}
	manual, err := os.ReadFile("../../docs/rest.md")
	require.NoError(t, err)
	_, recipe, found := strings.Cut(string(manual), "```sh\nRM=http://localhost:8088/ws/v1/cluster\n")
	require.True(t, found)
	recipe, _, _ = strings.Cut(recipe, "```")

	s := newShell(t)
	printed := s.start("dev", "--nodes", "1").says("fairisle top").stdout()
	script := exec.Command("sh", "-ec", recipe)
	script.Env = append(script.Env, "PATH="+os.Getenv("PATH"), "RM="+regexp.MustCompile(`http://\S+/ws/v1/cluster`).FindString(printed))
	assert.NotContains(t, s.launch(script).exits(0).stdout(), "RemoteException")
	assert.Len(t, listed[rmclient.App](s, "apps", "--user", "alice", "--name", "nap", "--state", "killed"), 1)
}
