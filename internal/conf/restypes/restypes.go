// Package restypes reads a site's resource types, the sizes that a container
// may have, and what a node offers.
package restypes

import (
	"regexp"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

var typeName = regexp.MustCompile(`^([[:alnum:]]([[:alnum:].-]*[[:alnum:]])?/)?[[:alpha:]][\w.-]*$`)

// Config is the cluster's resource types and the bounds on one container.
// Positions beyond Types are zero in every vector.
type Config struct {
	Types resource.Types
	// An ask is raised to Minimum and rounded up to a multiple of Increment,
	// and may not exceed Maximum, which is resource.MaxAmount where unset.
	Minimum, Maximum, Increment resource.Vector
}

// Load reads the resource types and allocation limits.
func Load(conf *siteconf.Conf) (Config, error) {
	r := conf.Reader()
	c := Config{Types: readTypes(r)}
	for i, t := range c.Types {
		minKey := limitKey(r, t, keys.ResourceMinimum, keys.MinimumMB, keys.MinimumVCores)
		maxKey := limitKey(r, t, keys.ResourceMaximum, keys.MaximumMB, keys.MaximumVCores)
		incrementKey := limitKey(r, t, keys.ResourceIncrement, keys.IncrementMB, keys.IncrementVCores)
		c.Maximum[i] = resource.MaxAmount
		read := func(key keys.Key, into *int64) {
			if r.Get(key) != "" || i <= resource.VCores {
				*into = readAmount(r, key, t)
			}
		}
		read(minKey, &c.Minimum[i])
		read(maxKey, &c.Maximum[i])
		read(incrementKey, &c.Increment[i])
		if c.Minimum[i] > c.Maximum[i] {
			r.Failf(maxKey, "%d is below %s, which is %d", c.Maximum[i], minKey, c.Minimum[i])
		}
		if c.Increment[i] == 0 && i <= resource.VCores {
			r.Failf(incrementKey, "it must be above zero")
		}
		c.Increment[i] = max(c.Increment[i], 1)
	}
	return c, r.Err()
}

func readTypes(r *siteconf.Reader) resource.Types {
	types := resource.Standard()
	for _, name := range r.List(keys.ResourceTypes) {
		unitKey := keys.ResourceUnits.For(name)
		switch {
		case name == "memory" || name == resource.MemoryName || name == resource.VCoresName:
			r.Failf(keys.ResourceTypes, "%s is built in and must not be listed", name)
		case !typeName.MatchString(name):
			r.Failf(keys.ResourceTypes, "%q is not a resource name such as gpu or yarn.io/gpu", name)
		case types.Index(name) >= 0:
			r.Failf(keys.ResourceTypes, "%s is listed twice", name)
		case len(types) == resource.MaxTypes:
			r.Failf(keys.ResourceTypes, "it lists more than the limit of %d types beside memory and vcores", resource.MaxTypes-2)
		default:
			if err := checkUnit(r.Get(unitKey)); err != nil {
				r.Failf(unitKey, "%w", err)
			}
			types = append(types, resource.Type{Name: name, Unit: r.Get(unitKey)})
		}
	}
	return types
}

// limitKey returns the key that decides a type's minimum, maximum or increment.
// Memory and vcores have an older key, which the newer one overrides.
func limitKey(r *siteconf.Reader, t resource.Type, family keys.Family[keys.Text], memory, vcores keys.Int) keys.Key {
	key := family.For(t.Name)
	if value := r.Get(key); r.IsSet(key) && value != "" && value != "-1" {
		return key
	}
	switch t.Name {
	case resource.MemoryName:
		return memory
	case resource.VCoresName:
		return vcores
	}
	return key
}

func readAmount(r *siteconf.Reader, key keys.Key, t resource.Type) int64 {
	// The older keys name their unit, and 8192m there would round to nothing.
	if key, older := key.(keys.Int); older {
		amount := r.Int(key)
		if amount < 0 {
			r.Failf(key, "%d is negative", amount)
		}
		return int64(max(amount, 0))
	}
	amount, err := parseAmount(r.Get(key), t.Unit)
	if err != nil {
		r.Failf(key, "%w", err)
	}
	return min(amount, resource.MaxAmount)
}

// NodeCapacity returns what this node offers of the configured types, from the
// keys yarn.nodemanager.resource-type.NAME. Memory and vcores are left zero.
func NodeCapacity(conf *siteconf.Conf, types resource.Types) (resource.Vector, error) {
	r := conf.Reader()
	var capacity resource.Vector
	for _, name := range siteconf.Members(conf, keys.NodeResource) {
		key := keys.NodeResource.For(name)
		switch i := types.Index(name); i {
		case -1:
			r.Failf(key, "%s does not list this type", keys.ResourceTypes)
		case resource.Memory, resource.VCores:
			r.Failf(key, "use yarn.nodemanager.resource.memory-mb and yarn.nodemanager.resource.cpu-vcores")
		default:
			capacity[i] = readAmount(r, key, types[i])
		}
	}
	return capacity, r.Err()
}
