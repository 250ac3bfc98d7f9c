package ha

import (
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// What needs a server is tested in conformance/ha.

func TestWhoMayAskForATransition(t *testing.T) {
	for source, want := range map[yarnpb.HAStateChangeRequestInfo_HARequestSource]struct{ manual, automatic bool }{
		yarnpb.HAStateChangeRequestInfo_REQUEST_BY_USER:        {true, false},
		yarnpb.HAStateChangeRequestInfo_REQUEST_BY_USER_FORCED: {true, true},
		yarnpb.HAStateChangeRequestInfo_REQUEST_BY_ZKFC:        {false, true},
	} {
		allowed := func(automatic bool, notAdmin error) bool {
			s := service{&Controller{settings: Settings{Automatic: automatic}}, func(string) error { return notAdmin }}
			return s.allow(&rpc.Caller{}, &yarnpb.HAStateChangeRequestInfo{ReqSource: &source}) == nil
		}
		assert.Equal(t, want.manual, allowed(false, nil), source)
		assert.Equal(t, want.automatic, allowed(true, nil), source)
		assert.False(t, allowed(false, assert.AnError) || allowed(true, assert.AnError), source)
	}
}

func TestALeaderIsDeposedByTheClockAlone(t *testing.T) {
	c := New(Settings{}, ActiveServices{}, hclog.NewNullLogger())
	c.lease.Store(new(time.Now().Add(time.Hour)))
	require.NoError(t, c.LeadershipLost())
	c.lease.Store(new(time.Now().Add(-time.Millisecond)))
	assert.ErrorIs(t, c.LeadershipLost(), errLapsed)
}

func TestNoTermBeginsAfterClose(t *testing.T) {
	c := New(Settings{}, ActiveServices{}, hclog.NewNullLogger())
	c.Close()
	_, err := c.activate(t.Context())
	assert.ErrorIs(t, err, errStopping)
}
