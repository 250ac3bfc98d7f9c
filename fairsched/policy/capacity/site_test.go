package capacity_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const (
	dominant  = "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator; "
	oneLeaf   = "root.queues=a; root.a.capacity=100; "
	twoLeaves = "root.queues=a,b; root.a.capacity=25; root.b.capacity=75; "
)

// load reads "key=value; key=value". A key that does not start with "yarn." gets the prefix.
func load(t *testing.T, text string) *capacity.Config {
	t.Helper()
	var properties []conffile.Property
	for item := range strings.SplitSeq(text, "; ") {
		name, value, _ := strings.Cut(item, "=")
		if !strings.HasPrefix(name, "yarn.") {
			name = capacity.Prefix + name
		}
		properties = append(properties, conffile.Property{Name: name, Value: value})
	}
	result := conffile.Parse(properties, conffile.Options{})
	require.NoError(t, result.Err())
	return result.Config
}

// find returns the party of a queue in a tree.
func find(party *policy.Party, name string) *policy.Party {
	if party.Queue.Name == name {
		return party
	}
	for i := range party.Children {
		if found := find(&party.Children[i], name); found != nil {
			return found
		}
	}
	return nil
}

// create adds a dynamic leaf to a tree.
func create(c *capacity.Config, root *policy.Party, name string, busySince uint64) {
	parent := find(root, name[:strings.LastIndexByte(name, '.')])
	parent.Children = append(parent.Children, policy.Party{Queue: c.Dynamic(parent.Queue, name, false), Dynamic: true, BusySince: busySince})
}

// cluster has 100 GB and 100 vcores.
func cluster(label string) policy.Partition {
	return policy.Partition{Label: label, Capacity: resource.Of(102400, 100)}
}
