//go:build conformance

package ha

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
	manager "github.com/fairisle/fairisle/rm"
)

// stallingLog holds up the scheduler, which asks for the log's level under its lock.
type stallingLog struct {
	hclog.Logger
	stall    atomic.Bool
	released chan struct{}
}

func (l *stallingLog) GetLevel() hclog.Level {
	if l.stall.Load() {
		<-l.released
	}
	return l.Logger.GetLevel()
}

// The first of the pair runs in the test's own process.
func TestALeaderWhoseSchedulerDoesNotAnswerHandsOver(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, pairOfOurs(0, cluster.Site{rm + "work-preserving-recovery.scheduling-wait-ms": "0"}))
	stuck, other := c.RMs[0], c.RMs[1]
	c.ZooKeeper.Start(t)
	conf, err := siteconf.Load(c.Conf)
	require.NoError(t, err)
	log := &stallingLog{Logger: hclog.NewNullLogger(), released: make(chan struct{})}
	daemon, err := manager.Start(t.Context(), conf.With(map[string]string{rm + "ha.id": stuck.ID, "fairisle.scheduler.stall-timeout": "2s"}), log)
	require.NoError(t, err)
	defer daemon.Close()
	release := sync.OnceFunc(func() { close(log.released) })
	defer release()
	c.AwaitActive(t, stuck)
	other.Start(t)
	s := playtest.On(t, c)
	app, err := s.Submit(s.Context(), play.AppSpec{})
	require.NoError(t, err)

	log.stall.Store(true)
	go func() { _ = app.Kill(t.Context()) }() // It is never acknowledged.
	c.AwaitActive(t, other)
	assert.Equal(t, "ACCEPTED", c.App(t, app.ID.String()).State)
	assert.Equal(t, http.StatusServiceUnavailable, get(t, stuck, "/healthz").Status)
	assert.Equal(t, "STANDBY", stuck.HAState())
	_, err = haClient(t, stuck, siteconf.UserName()).MonitorHealth(t.Context(), &yarnpb.MonitorHealthRequest{})
	require.ErrorIs(t, err, yarn.HealthCheckFailed)

	release()
	c.Await(t, "it to stand for election again", func() bool { return strings.Contains(get(t, stuck, "/readyz").Body, "rm2 has been elected") })
	assert.Equal(t, http.StatusOK, get(t, stuck, "/healthz").Status)
	assert.Equal(t, "ACCEPTED", c.App(t, app.ID.String()).State, "what it did on waking was not stored")
}
