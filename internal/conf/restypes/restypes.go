// Package restypes reads a site's resource types, the sizes that a container
// may have, and what a node offers.
package restypes

import (
	"regexp"
	"strings"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const typesKey = "yarn.resource-types"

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
		minKey, maxKey, incrementKey := limitKey(r, t, "minimum"), limitKey(r, t, "maximum"), limitKey(r, t, "increment")
		c.Maximum[i], c.Increment[i] = resource.MaxAmount, 1
		read := func(key string, into *int64) {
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
	for _, name := range r.List(typesKey) {
		unitKey := typesKey + "." + name + ".units"
		switch {
		case name == "memory" || name == resource.MemoryName || name == resource.VCoresName:
			r.Failf(typesKey, "%s is built in and must not be listed", name)
		case !typeName.MatchString(name):
			r.Failf(typesKey, "%q is not a resource name such as gpu or yarn.io/gpu", name)
		case types.Index(name) >= 0:
			r.Failf(typesKey, "%s is listed twice", name)
		case len(types) == resource.MaxTypes:
			r.Failf(typesKey, "it lists more than the limit of %d types beside memory and vcores", resource.MaxTypes-2)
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
func limitKey(r *siteconf.Reader, t resource.Type, limit string) string {
	key := typesKey + "." + t.Name + "." + limit + "-allocation"
	if value := r.Get(key); value != "" && value != "-1" {
		return key
	}
	switch t.Name {
	case resource.MemoryName:
		return "yarn.scheduler." + limit + "-allocation-mb"
	case resource.VCoresName:
		return "yarn.scheduler." + limit + "-allocation-vcores"
	}
	return key
}

func readAmount(r *siteconf.Reader, key string, t resource.Type) int64 {
	// The older keys name their unit, and 8192m there would round to nothing.
	if strings.HasPrefix(key, "yarn.scheduler.") {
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
	const prefix = "yarn.nodemanager.resource-type."
	r := conf.Reader()
	var capacity resource.Vector
	for _, key := range r.Keys(prefix) {
		switch i := types.Index(strings.TrimPrefix(key, prefix)); i {
		case -1:
			r.Failf(key, "%s does not list this type", typesKey)
		case resource.Memory, resource.VCores:
			r.Failf(key, "use yarn.nodemanager.resource.memory-mb and yarn.nodemanager.resource.cpu-vcores")
		default:
			capacity[i] = readAmount(r, key, types[i])
		}
	}
	return capacity, r.Err()
}
