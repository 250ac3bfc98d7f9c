package cli

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALogInJSONIsJSONToItsLastLine(t *testing.T) {
	var stdout, stderr strings.Builder
	missing := filepath.Join(t.TempDir(), "missing")
	require.Equal(t, exitFailure, execute(t.Context(), []string{"rm", "--conf", missing, "--log-format", "json"}, &stdout, &stderr))
	var entry map[string]string
	require.NoError(t, json.Unmarshal([]byte(stderr.String()), &entry), stderr.String())
	assert.Equal(t, "error", entry["@level"])
	assert.Contains(t, entry["cause"], missing)

	assert.Equal(t, exitUsage, execute(t.Context(), []string{"rm", "--conf", missing, "--log-format", "xml"}, &stdout, &stderr))
}
