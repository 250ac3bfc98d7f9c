package settings_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHowLongALaunchWaitsForItsNode(t *testing.T) {
	const own, hadoops = "fairisle.master.launch-timeout", "yarn.client.nodemanager-connect.max-wait-ms"
	for want, p := range map[time.Duration]props{
		3 * time.Minute:  nil,
		10 * time.Minute: {hadoops: "600000"},
		math.MaxInt64:    {hadoops: "-1"},
		5 * time.Second:  {hadoops: "600000", own: "5s"},
	} {
		assert.Equal(t, want, read(t, p).LaunchTimeout, "%v", p)
	}
}
