package yarnconv

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

var types = append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"}, resource.Type{Name: "disk", Unit: "Mi"})

func TestIDsSurviveTheWire(t *testing.T) {
	id, err := yarnid.ParseContainer("container_e03_1700000000000_0007_02_000009")
	require.NoError(t, err)
	data, err := proto.Marshal(ContainerPB(id))
	require.NoError(t, err)
	var read yarnpb.ContainerId
	require.NoError(t, proto.Unmarshal(data, &read))
	assert.Equal(t, id, Container(&read))
	assert.Equal(t, id.Attempt, Attempt(AttemptPB(id.Attempt)))
	assert.Equal(t, id.Attempt.App, App(AppPB(id.Attempt.App)))
	assert.Zero(t, Container(nil))
}

func TestNodeText(t *testing.T) {
	for _, text := range []string{"host:8041", "::1:0"} {
		id, err := ParseNode(text)
		require.NoError(t, err)
		assert.Equal(t, text, Node(id))
	}
	for _, text := range []string{"", "8041", ":1", "host:", "host:-1", "host:65536"} {
		_, err := ParseNode(text)
		assert.ErrorContains(t, err, "not a node id", text)
	}
}

func with(name string, value int64, units *string) *yarnpb.Resource {
	r := ResourcePB(resource.Standard(), resource.Of(1024, 2))
	r.ResourceValueMap = []*yarnpb.ResourceInformation{{Key: &name, Value: &value, Units: units}}
	return r
}

func TestResource(t *testing.T) {
	for name, c := range map[string]struct {
		in   *yarnpb.Resource
		want resource.Vector
		err  string
	}{
		"absent":                {in: nil},
		"the plain fields win":  {in: with("memory-mb", 7, new("Gi")), want: resource.Of(1024, 2)},
		"unknown type":          {in: with("fpga", 1, nil), want: resource.Of(1024, 2)},
		"no unit is the type's": {in: with("disk", 5, nil), want: resource.Vector{1024, 2, 0, 5}},
		"binary unit":           {in: with("disk", 2, new("Gi")), want: resource.Vector{1024, 2, 0, 2048}},
		"decimal rounds down":   {in: with("disk", 1, new("G")), want: resource.Vector{1024, 2, 0, 953}},
		"fraction":              {in: with("yarn.io/gpu", 2500, new("m")), want: resource.Vector{1024, 2, 2}},
		"unknown unit":          {in: with("disk", 1, new("GB")), err: `disk: "GB" is not a unit`},
		"negative fraction":     {in: with("yarn.io/gpu", -1, new("m")), err: "yarn.io/gpu is -1"},
		"negative memory":       {in: &yarnpb.Resource{Memory: new(int64(-1))}, err: "memory-mb is -1"},
		"too large":             {in: with("disk", 1<<41, nil), err: "outside the range"},
		"overflow":              {in: with("disk", math.MaxInt64, new("Pi")), err: "too large"},
	} {
		got, err := Resource(types, c.in)
		if c.err != "" {
			assert.ErrorContains(t, err, c.err, name)
			continue
		}
		assert.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestUnknownTypes(t *testing.T) {
	assert.Equal(t, []string{"fpga"}, UnknownTypes(types, with("fpga", 1, nil)))
	assert.Empty(t, UnknownTypes(types, with("fpga", 0, nil)))
	assert.Empty(t, UnknownTypes(types, with("disk", 1, nil)))
}

func TestResourcePB(t *testing.T) {
	v := resource.Vector{4096, 3, 1, 77}
	got, err := Resource(types, ResourcePB(types, v))
	require.NoError(t, err)
	assert.Equal(t, v, got)
	assert.EqualValues(t, math.MaxInt32, ResourcePB(types, resource.All(resource.Unbounded)).GetVirtualCores())
	assert.Equal(t, "Mi", ResourceTypesPB(types)[3].GetUnits())
}
