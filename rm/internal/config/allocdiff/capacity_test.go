package allocdiff

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestCapacityDifferencesHaveTheFilesKeys(t *testing.T) {
	before := clustertest.Options{Capacity: map[string]string{
		"root.queues": "a", "root.a.capacity": "100", "root.a.user-settings.bob.weight": "0.5", "user.bob.max-parallel-apps": "2",
	}}.Config(t)
	after := clustertest.Options{Capacity: map[string]string{
		"root.queues": "a", "root.a.capacity": "3w", "user-limit-factor": "2", "queue-mappings-override.enable": "true",
	}}.Config(t)
	assert.Equal(t, []restapi.Difference{
		{Setting: "capacity", Before: "100%", After: "3w"},
		{Setting: "user-limit-factor", Before: "1", After: "2"},
		{Setting: "user-settings.bob.weight", Before: "0.5", After: "none"},
	}, Queues(resource.Standard(), before.RootQueue().Rules.Declared()[0], after.RootQueue().Rules.Declared()[0]))
	assert.Equal(t, []restapi.Difference{
		{Setting: "queue-mappings-override.enable", Before: "false", After: "true"},
		{Setting: "user.bob.max-parallel-apps", Before: "2", After: "none"},
	}, Files(resource.Standard(), before, after))
}
