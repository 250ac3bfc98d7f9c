package limits

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThisMachineIsMeasured(t *testing.T) {
	usage := new(Machine).Measure()
	assert.Positive(t, usage.PhysicalBytes)
	assert.LessOrEqual(t, usage.PhysicalBytes>>20, InstalledMemoryMB())
	assert.Positive(t, Cores())
}
