package restapi

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func TestConfiguredTypesStandUnderTheirOwnNames(t *testing.T) {
	types := append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"})
	body, err := json.Marshal(ResourcesOf(types, resource.Vector{2048, 1, 4}))
	require.NoError(t, err)
	assert.JSONEq(t, `{"memory": 2048, "vCores": 1, "yarn.io/gpu": 4}`, string(body))
}

func TestArgumentsCannotChangeTheRoute(t *testing.T) {
	assert.Equal(t, "/ws/v1/fairisle/apps/a%2Fb/why", WhyPath("a/b"))
	assert.Equal(t, "/ws/v1/fairisle/apps/a/gang/x%3Fcount=1", GangGroupPath("a", "x?count=1"))
}
