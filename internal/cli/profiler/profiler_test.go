package profiler_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/cli/profiler"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func start(t *testing.T, key keys.Address, address string) (logged string, err error) {
	var out strings.Builder
	conf := siteconf.FromMap(map[string]string{keys.RMProfilerAddress.Name(): address})
	stop, err := profiler.Start(t.Context(), conf, key, hclog.New(&hclog.LoggerOptions{Output: &out}))
	if err == nil {
		t.Cleanup(stop)
	}
	return out.String(), err
}

func TestServesProfilesAtTheAddressThatItLogs(t *testing.T) {
	logged, err := start(t, keys.RMProfilerAddress, "127.0.0.1:0")
	require.NoError(t, err)
	response, err := http.Get(regexp.MustCompile(`http://[^"\s]+`).FindString(logged) + "goroutine?debug=1")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(body), t.Name())
}

func TestIsOffUnlessItsOwnKeyIsSet(t *testing.T) {
	logged, err := start(t, keys.AgentProfilerAddress, "127.0.0.1:0")
	require.NoError(t, err)
	assert.Empty(t, logged)
}

func TestAnAddressNeedsAHostAndAPort(t *testing.T) {
	for _, address := range []string{"6060", ":6060", "localhost"} {
		_, err := start(t, keys.RMProfilerAddress, address)
		assert.ErrorContains(t, err, keys.RMProfilerAddress.Name(), address)
	}
}
