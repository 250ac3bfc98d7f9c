package schedconf_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestGoodValuesAreReadAndBadOnesLeftInTheReader(t *testing.T) {
	r := siteconf.FromMap(map[string]string{"yarn.scheduler.fair.preemption": "true", "fairisle.reservation.kill-timeout": "0"}).Reader()
	settings, err := schedconf.Read(r)
	require.NoError(t, err)
	assert.True(t, settings.Preemption)
	assert.EqualError(t, r.Err(), "fairisle.reservation.kill-timeout: must be positive")
}
