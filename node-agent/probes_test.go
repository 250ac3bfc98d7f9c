package nodeagent_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (n *node) awaitReadiness(status int, text string) {
	eventually(n.t, "/readyz to say "+text, func() bool {
		got, body := n.get("/readyz")
		return got == status && strings.Contains(body, text)
	})
}

func TestAnAgentIsReadyWhileItIsHealthy(t *testing.T) {
	n := newNode(t, props{nm + "health-checker.interval-ms": "20", nm + "health-checker.script.path": "/bin/cat"})
	n.props[nm+"health-checker.script.opts"] = filepath.Join(n.dir, "verdict")
	n.startAgent()
	n.awaitReadiness(http.StatusOK, "ready")

	require.NoError(t, os.WriteFile(filepath.Join(n.dir, "verdict"), []byte("ERROR the fan\n"), 0o600))
	n.awaitReadiness(http.StatusServiceUnavailable, "the fan")
	status, _ := n.get("/healthz")
	assert.Equal(t, http.StatusOK, status)
}

func TestAnAgentIsNotReadyBeforeItHasRegistered(t *testing.T) {
	agent, err := newNode(t, props{"yarn.resourcemanager.resource-tracker.address": "127.0.0.1:0"}).tryStart()
	require.NoError(t, err)
	reply, err := http.Get("http://" + agent.HTTPAddress() + "/readyz")
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, reply.StatusCode)
	assert.Contains(t, string(body), "not registered")
}
