package capacity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const all = resource.Unbounded

func TestGuaranteesAndMaximums(t *testing.T) {
	const (
		vectors = "legacy-queue-mode.enabled=false; root.queues=a,b; "
		gpu     = twoLeaves + "root.b.accessible-node-labels.gpu.capacity=100; root.a.maximum-capacity=50; "
	)
	for _, c := range []struct {
		name, site, queue string
		label             string
		lends             bool
		// want is the guarantee and the maximum, in MB and vcores.
		want [4]int64
	}{
		{name: "root has everything", site: twoLeaves, queue: "root", want: [4]int64{102400, 100, all, all}},
		{name: "a percent", site: twoLeaves, want: [4]int64{25600, 25, all, all}},
		{name: "a maximum is of the parent's maximum", queue: "root.a.x", want: [4]int64{25600, 25, 25600, 25},
			site: twoLeaves + "root.a.maximum-capacity=50; root.a.queues=x; root.a.x.capacity=100; root.a.x.maximum-capacity=50"},
		{name: "nothing is owed beyond the maximum", site: twoLeaves + "root.a.maximum-capacity=12.5", want: [4]int64{12800, 12, 12800, 12}},
		{name: "brackets do not cap a percent", site: twoLeaves + "root.a.maximum-capacity=[memory=30000,vcores=1]", want: [4]int64{25600, 25, all, all}},
		{name: "weights", site: "root.queues=a,b; root.a.capacity=1w; root.b.capacity=3w", want: [4]int64{25600, 25, all, all}},
		{name: "amounts", want: [4]int64{4096, 2, 8192, all},
			site: "root.queues=a; root.a.capacity=[memory=4Gi,vcores=2]; root.a.maximum-capacity=[memory=8192]"},
		{name: "amounts are scaled to a small cluster, vcores upwards", want: [4]int64{25600, 50, all, all},
			site: "root.queues=a,b; root.a.capacity=[memory=50Gi,vcores=1]; root.b.capacity=[memory=150Gi,vcores=1]"},
		{name: "a percent is of what amounts leave", site: vectors + "root.a.capacity=50; root.b.capacity=[memory=51200,vcores=20]", want: [4]int64{25600, 40, all, all}},
		{name: "a weight takes the rest", site: vectors + "root.a.capacity=[memory=1w,vcores=7]; root.b.capacity=75", want: [4]int64{25600, 7, all, all}},
		{name: "no memory is nothing", site: vectors + "root.a.capacity=[memory=1w,vcores=7]; root.b.capacity=100", want: [4]int64{0, 0, all, all}},
		{name: "a mixed maximum cuts the guarantee", site: vectors + "root.a.capacity=50; root.a.maximum-capacity=[memory=25%,vcores=9]", want: [4]int64{25600, 9, 25600, 9}},
		{name: "a label has its own figures", site: gpu, queue: "root.b", label: "gpu", want: [4]int64{102400, 100, all, all}},
		{name: "a label without a key is closed", site: gpu, label: "gpu"},
		{name: "a label with a key is open", site: gpu + "root.a.accessible-node-labels.gpu.capacity=0", label: "gpu", want: [4]int64{0, 0, all, all}},
		{name: "a loan is held to the plain maximum", site: gpu + "root.a.accessible-node-labels= ", label: "gpu", lends: true, want: [4]int64{0, 0, 51200, 50}},
	} {
		t.Run(c.name, func(t *testing.T) {
			config, partition := load(t, c.site), cluster(c.label)
			root := config.Root.Party()
			partition.Lends = c.lends
			config.Bound(partition, root)
			if c.queue == "" {
				c.queue = "root.a"
			}
			got := find(root, c.queue)
			assert.Equal(t, c.want, [4]int64{got.Min[0], got.Min[1], got.Max[0], got.Max[1]})
		})
	}
}

func TestWeightsAreSpreadOverDynamicSiblings(t *testing.T) {
	for _, mode := range []string{"true", "false"} {
		c := load(t, "legacy-queue-mode.enabled="+mode+"; root.queues=a; root.a.capacity=1w; root.auto-queue-creation-v2.enabled=true; root.big.capacity=2w")
		root := c.Root.Party()
		create(c, root, "root.plain", 0)
		create(c, root, "root.big", 0)
		c.Bound(cluster(""), root)
		assert.Equal(t, []float64{0.25, 0.25, 0.5}, []float64{root.Children[0].Portion, root.Children[1].Portion, root.Children[2].Portion}, mode)
	}
}

func TestLegacyLeavesGetTheTemplateInOrderOfUse(t *testing.T) {
	for _, site := range []string{
		"root.a.capacity=100; root.a.leaf-queue-template.capacity=50",
		"root.a.capacity=[memory=100Gi,vcores=8]; root.a.leaf-queue-template.capacity=[memory=50Gi,vcores=1]",
		"root.a.capacity=100; root.a.leaf-queue-template.capacity=50; legacy-queue-mode.enabled=false",
	} {
		c := load(t, "root.queues=a; root.a.auto-create-child-queue.enabled=true; "+site)
		root := c.Root.Party()
		for i, busySince := range []uint64{0, 9, 3, 5} {
			create(c, root, "root.a."+string(rune('p'+i)), busySince)
		}
		// The guarantees must not stick at what an empty cluster gave.
		c.Bound(policy.Partition{}, root)
		c.Bound(cluster(""), root)
		var got []int64
		for _, leaf := range root.Children[0].Children {
			assert.True(t, leaf.Queue.BoundFollowsUse)
			got = append(got, leaf.Min[resource.Memory])
		}
		assert.Equal(t, []int64{0, 0, 51200, 51200}, got, site)
	}
}

func TestDivide(t *testing.T) {
	child := func(portion float64, most int64) policy.Party {
		return policy.Party{Portion: portion, Min: resource.Of(int64(portion*1000), 0), Max: resource.All(most)}
	}
	for name, c := range map[string]struct {
		children []policy.Party
		want     []int64
	}{
		"spare room goes by guarantee":           {[]policy.Party{child(0.1, all), child(0.3, all)}, []int64{250, 750}},
		"up to the maximum":                      {[]policy.Party{child(0.1, all), child(0.3, 400)}, []int64{600, 400}},
		"no guarantee gets nothing":              {[]policy.Party{child(0, all), child(0.3, all)}, []int64{0, 1000}},
		"unless the others can take no more":     {[]policy.Party{child(0, all), child(0.3, 400)}, []int64{600, 400}},
		"without any guarantee shares are equal": {[]policy.Party{child(0, all), child(0, all)}, []int64{500, 500}},
	} {
		load(t, oneLeaf).Root.Divide(resource.Of(1000, 10), 2, c.children)
		assert.Equal(t, []resource.Vector{{c.want[0]}, {c.want[1]}}, []resource.Vector{c.children[0].Share, c.children[1].Share}, name)
	}
	both := []policy.Party{child(0.5, all)}
	load(t, dominant+oneLeaf).Root.Divide(resource.Of(1000, 10), 2, both)
	assert.Equal(t, resource.Of(1000, 10), both[0].Share)
}
