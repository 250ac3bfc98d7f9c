package conffile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAChangeIsAppliedInOrderToACopy(t *testing.T) {
	before := map[string]string{
		prefix + "root.queues": "a, ab", prefix + "root.a.capacity": "50", prefix + "root.a.state": "STOPPED",
		prefix + "root.ab.capacity": "50", prefix + "root.ab.ordering-policy": "fair", prefix + "root.ab.priority": "1",
	}
	after, err := Change{
		Remove: []string{"root.a"},
		Add:    []QueueChange{{"root.a", map[string]string{"capacity": "1"}}, {"root.ab.x", nil}},
		Update: []QueueChange{{"root.a", map[string]string{"capacity": "2"}}, {"root.ab", map[string]string{"priority": ""}}},
		Global: map[string]string{prefix + "root.ab.capacity": "98"},
	}.Apply(before)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		prefix + "root.queues": "ab,a", prefix + "root.a.capacity": "2", prefix + "root.ab.capacity": "98", prefix + "root.ab.queues": "x",
	}, after)
	assert.Len(t, before, 6)
}

func TestChangesThatCannotBeApplied(t *testing.T) {
	for want, change := range map[string]Change{
		"no such queue":  {Remove: []string{"root.b"}},
		"below root":     {Remove: []string{"root"}},
		"exists already": {Add: []QueueChange{{Queue: "root.a"}}},
		"no queue-name":  {Update: []QueueChange{{}}},
	} {
		_, err := change.Apply(map[string]string{prefix + "root.queues": "a"})
		assert.ErrorContains(t, err, want)
	}
}
