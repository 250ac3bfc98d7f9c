//go:build conformance && linux

package restart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The disk is made full by a limit on the size of the daemon's files.
func TestFullDiskRefusesSubmissionsAndLosesNothing(t *testing.T) {
	s := playtest.Start(t, cluster.Options{RM: cluster.Fairisle})
	c := s.Cluster
	limit := func(bytes uint64) {
		require.NoError(t, unix.Prlimit(c.RM.Process().PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	accepted := 0
	submit := func() error {
		_, err := s.Submit(s.Context(), play.AppSpec{AM: playtest.GB(1), Edit: func(ctx *yarnpb.ApplicationSubmissionContext) {
			ctx.AmContainerSpec.Command = []string{strings.Repeat("x", 50<<10)}
		}})
		if err == nil {
			accepted++
		}
		return err
	}
	limit(1 << 20)
	var refusal error
	for refusal == nil && accepted < 100 {
		refusal = submit()
	}
	require.ErrorIs(t, refusal, rpc.YarnException)
	assert.ErrorContains(t, refusal, "resourcemanager.db")
	assert.ErrorContains(t, refusal, "file too large")
	require.Positive(t, accepted)
	assert.Regexp(t, `fairisle_store_write_failures_total [1-9]`, cluster.Do(t, cluster.Request{URL: c.URL("/metrics"), Accept: "text/plain"}).Body)

	limit(unix.RLIM_INFINITY)
	require.NoError(t, submit())
	c.RM.Kill()
	c.RM.Start(t)
	assert.Len(t, c.Apps(t), accepted)
}
