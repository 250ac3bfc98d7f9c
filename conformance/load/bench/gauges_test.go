//go:build conformance

package bench

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/fairisle/fairisle/conformance/internal/proc"
)

func TestCPUTimeIsUserPlusSystemTime(t *testing.T) {
	usage := func() time.Duration {
		var u unix.Rusage
		require.NoError(t, unix.Getrusage(unix.RUSAGE_SELF, &u))
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	// The kernel counts another running thread's time only at its ticks.
	const slack = 50 * time.Millisecond
	before := usage()
	for before < 4*slack {
		before = usage()
	}
	s, err := spent(os.Getpid())
	require.NoError(t, err)
	assert.GreaterOrEqual(t, s.rm, before-slack)
	assert.LessOrEqual(t, s.rm, usage()+slack)
	assert.Zero(t, s.compilers)
}

func TestTheEndOfAResourceManagerEndsItsRunWithTheReason(t *testing.T) {
	group := proc.NewGroup(t, t.TempDir())
	for lastWords, reason := range map[string]string{
		"Terminating due to java.lang.OutOfMemoryError: Java heap space": "it ran out of heap",
		"something else": "its process ended",
	} {
		p := group.Start(t, proc.Command{Name: "rm", Args: []string{"echo", lastWords}})
		r := &rig{ctx: whileRunning(t.Context(), p)}
		err := r.within(func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		assert.ErrorContains(t, err, reason)
		_, err = r.warmThenWatch(time.Hour, time.Hour)
		assert.ErrorContains(t, err, reason)
	}
}
