package yarnconv

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Resource reads an amount of resources, each in its type's unit. As in Hadoop,
// a type that the cluster does not have is left out; UnknownTypes names those.
// An amount that is negative or above resource.MaxAmount is an error.
func Resource(types resource.Types, r *yarnpb.Resource) (resource.Vector, error) {
	v := resource.Of(r.GetMemory(), int64(r.GetVirtualCores()))
	for _, entry := range r.GetResourceValueMap() {
		// Java lists memory and vcores here as well, and ignores them on reading.
		i := types.Index(entry.GetKey())
		if i <= resource.VCores {
			continue
		}
		v[i] = entry.GetValue()
		if entry.Units != nil && v[i] > 0 {
			var err error
			if v[i], err = restypes.Convert(v[i], entry.GetUnits(), types[i].Unit); err != nil {
				return resource.Vector{}, fmt.Errorf("%s: %w", types[i].Name, err)
			}
		}
	}
	for i, t := range types {
		if v[i] < 0 || v[i] > resource.MaxAmount {
			return resource.Vector{}, fmt.Errorf("%s is %d, outside the range 0 to %d", t.Name, v[i], int64(resource.MaxAmount))
		}
	}
	return v, nil
}

// UnknownTypes returns the types of which r has some but the cluster has none.
func UnknownTypes(types resource.Types, r *yarnpb.Resource) []string {
	var names []string
	for _, entry := range r.GetResourceValueMap() {
		if entry.GetValue() != 0 && types.Index(entry.GetKey()) < 0 {
			names = append(names, entry.GetKey())
		}
	}
	return names
}

// ResourcePB writes an amount of resources. Vcores are held to 32 bits.
func ResourcePB(types resource.Types, v resource.Vector) *yarnpb.Resource {
	m := &struct {
		memory int64
		vcores int32
		pb     yarnpb.Resource
	}{memory: v[resource.Memory], vcores: vcores(&v)}
	m.pb.Memory, m.pb.VirtualCores = &m.memory, &m.vcores
	for i := resource.VCores + 1; i < len(types); i++ {
		m.pb.ResourceValueMap = append(m.pb.ResourceValueMap, &yarnpb.ResourceInformation{
			Key: new(types[i].Name), Value: new(v[i]), Units: new(types[i].Unit), Type: yarnpb.ResourceTypes_COUNTABLE.Enum(),
		})
	}
	return &m.pb
}

// ResourceTypesPB writes the list of a cluster's types.
func ResourceTypesPB(types resource.Types) []*yarnpb.ResourceTypeInfo {
	list := make([]*yarnpb.ResourceTypeInfo, len(types))
	for i, t := range types {
		list[i] = &yarnpb.ResourceTypeInfo{Name: &t.Name, Units: &t.Unit, Type: yarnpb.ResourceTypes_COUNTABLE.Enum()}
	}
	return list
}
