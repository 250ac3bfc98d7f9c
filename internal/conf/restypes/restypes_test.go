package restypes

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestDefaultsAreHadoops(t *testing.T) {
	c, err := Load(siteconf.FromMap(nil))
	require.NoError(t, err)
	assert.Equal(t, Config{resource.Standard(), resource.Of(1024, 1), resource.Of(8192, 4), resource.Of(1024, 1)}, c)
}

func TestConfiguredTypesAndUnits(t *testing.T) {
	conf := siteconf.FromMap(map[string]string{
		"yarn.resource-types":                                "yarn.io/gpu, disk",
		"yarn.resource-types.disk.units":                     "G",
		"yarn.resource-types.yarn.io/gpu.maximum-allocation": "8",
		"yarn.resource-types.memory-mb.increment-allocation": "2 Gi",
		"yarn.scheduler.increment-allocation-mb":             "128",
		"yarn.scheduler.minimum-allocation-mb":               "0",
		"yarn.nodemanager.resource-type.yarn.io/gpu":         "4",
		"yarn.nodemanager.resource-type.disk":                "2T",
	})
	c, err := Load(conf)
	require.NoError(t, err)
	assert.Equal(t, append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"}, resource.Type{Name: "disk", Unit: "G"}), c.Types)
	assert.Equal(t, resource.Of(0, 1), c.Minimum)
	assert.Equal(t, resource.Vector{8192, 4, 8, resource.MaxAmount}, c.Maximum)
	assert.Equal(t, resource.Vector{2048, 1, 1, 1}, c.Increment)

	capacity, err := NodeCapacity(conf, c.Types)
	require.NoError(t, err)
	assert.Equal(t, resource.Vector{0, 0, 4, 2000}, capacity)
	_, err = NodeCapacity(conf, resource.Standard())
	assert.ErrorContains(t, err, "resource-type.disk: yarn.resource-types does not list this type")
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"yarn.resource-types", "vcores", "is built in"},
		{"yarn.resource-types", "a,a", "listed twice"},
		{"yarn.resource-types", "1gpu", "not a resource name"},
		{"yarn.resource-types", "a,b,c,d,e,f,g", "limit of 6"},
		{"yarn.scheduler.maximum-allocation-mb", "512", "512 is below yarn.scheduler.minimum-allocation-mb, which is 1024"},
		{"yarn.scheduler.maximum-allocation-mb", "8192m", "not a whole number"},
		{"yarn.scheduler.minimum-allocation-vcores", "-1", "negative"},
		{"yarn.scheduler.increment-allocation-mb", "0", "above zero"},
		{"yarn.resource-types.memory-mb.increment-allocation", "1GB", `"GB" is not a unit`},
	} {
		_, err := Load(siteconf.FromMap(map[string]string{c[0]: c[1]}))
		assert.ErrorContains(t, err, c[0]+": ")
		assert.ErrorContains(t, err, c[2])
	}
}

func TestConvertIsExactOrFails(t *testing.T) {
	got, err := Convert(1, "G", "Mi")
	require.NoError(t, err)
	assert.EqualValues(t, 953, got)
	_, err = Convert(1<<40, "Pi", "p")
	assert.ErrorContains(t, err, "too large")
}
