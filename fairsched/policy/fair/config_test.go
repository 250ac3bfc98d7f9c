package fair

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

func TestUndeclaredQueuesInheritOnlyWhatHadoopHandsDown(t *testing.T) {
	c := Defaults()
	c.Root.Weight, c.Root.MaxApps = 3, 7
	c.Root.MinShareTimeout, c.Root.Preemptable = time.Minute, false
	c.Root.MaxChild = &Limit{Amount: resource.Of(2048, 2)}

	parent := c.Undeclared(c.Root, "root.a", true)
	leaf := c.Undeclared(parent, "root.a.b", false)

	assert.Equal(t, *c.Root.MaxChild, parent.Max)
	assert.Equal(t, NoLimit(), leaf.Max, "maxChildResources binds direct children only")
	assert.Equal(t, time.Minute, leaf.MinShareTimeout)
	assert.False(t, leaf.Preemptable)
	assert.Equal(t, 1.0, leaf.Weight)
	assert.Equal(t, policy.UnlimitedApps, leaf.MaxApps)
	assert.False(t, leaf.Submit.Allows("ann", nil))
}

func TestPercentagesRoundDown(t *testing.T) {
	half := Limit{Relative: true, Percent: [resource.MaxTypes]float64{50, 50}}
	assert.Equal(t, resource.Of(512, 1), half.In(resource.Of(1025, 3)))
}

func TestOnlyDRFAdmitsDRF(t *testing.T) {
	assert.True(t, DRF.Admits(DRF))
	assert.True(t, Fair.Admits(FIFO))
	assert.False(t, Fair.Admits(DRF))
	assert.False(t, FIFO.Admits(Fair))
}
