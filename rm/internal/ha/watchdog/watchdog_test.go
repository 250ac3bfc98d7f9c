package watchdog_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/rm/internal/ha/watchdog"
)

func TestAStallBeginsAtTheLimitAndEndsWithTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stalls, pings atomic.Int32
		w := &watchdog.Watchdog{Limit: 30 * time.Second}
		release := make(chan struct{})
		go w.Run(t.Context(), func() {
			if pings.Add(1) == 1 {
				<-release
			}
		}, func(error) { stalls.Add(1) })
		after := func(d time.Duration) error {
			time.Sleep(d) // The bubble's clock.
			synctest.Wait()
			return w.Err()
		}
		assert.NoError(t, after(32*time.Second), "the first ping was sent after 3 s")
		assert.EqualError(t, after(time.Second), "its scheduler has not answered for 30s")
		assert.Error(t, after(time.Hour))
		close(release)
		assert.NoError(t, after(0))
		assert.NoError(t, after(time.Hour))
		assert.EqualValues(t, 1, stalls.Load())
	})
}
