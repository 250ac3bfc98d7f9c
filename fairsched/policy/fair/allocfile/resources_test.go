package allocfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func parseLimits(text string) Result {
	return parse(`<queue name="a"><minResources>`+text+`</minResources><maxResources>`+text+`</maxResources></queue>`,
		Options{Types: append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"})})
}

func TestResourceSpellings(t *testing.T) {
	const all = resource.Unbounded
	cluster := resource.Vector{1000, 100, 10}
	for text, want := range map[string][2][3]int64{ // the minimum, then the maximum
		"1024 mb, 2 vcores":                {{1024, 2, 0}, {1024, 2, 0}},
		"1024\u00a0mb,\u00a02\u00a0vcores": {{1024, 2, 0}, {1024, 2, 0}},
		"2vcores,1024MB,":                  {{1024, 2, 0}, {1024, 2, 0}},
		"1024.9 mb\n2 vcores":              {{1024, 2, 0}, {1024, 2, 0}},
		"1024 mbytes, 2 vcores 1 gpu":      {{1024, 2, 0}, {1024, 2, 0}},
		"10,240 mb, 4 vcores":              {{240, 4, 0}, {240, 4, 0}},
		"50.5 %":                           {{505, 50, 5}, {505, 50, 5}},
		"25% Memory, 150% CPU":             {{250, 150, 0}, {250, 150, 0}},
		"vcores = 2 , memory-mb=4096":      {{4096, 2, 0}, {4096, 2, all}},
		"memory-mb=4096":                   {{4096, 0, 0}, {4096, all, all}},
		"yarn.io/gpu=99999999999999999":    {{0, 0, resource.MaxAmount}, {all, all, all}},
		"vcores=50%, memory-mb=12.5 %":     {{125, 50, 0}, {125, 50, 10}},
	} {
		result := parseLimits(text)
		require.NoError(t, result.Err("file"), text)
		q := result.Config.Root.Children[0]
		minimum, maximum := q.Min.In(cluster), q.Max.In(cluster)
		assert.Equal(t, want, [2][3]int64{[3]int64(minimum[:]), [3]int64(maximum[:])}, text)
	}
}

func TestRefusedResourceSpellings(t *testing.T) {
	for _, text := range []string{
		"", "1024", "1024 mb", "1 gb, 2 vcores", "1024 mb, 1 vcore", "1 mb, 2 vcores, 3 gpus", "-1 mb, 2 vcores",
		"2147483648 mb, 1 vcores", "1024 mb 2 vcores, 3", "1e3 mb, 1 vcores", ".5%", "-5%", "50% cpu", "50% cpu 25% memory",
		"50% vcores, 25% mb", "vcores=50%, memory-mb=4096", "memory-mb=4Gi", "vcores=1.5", "vcores=-1", "Vcores=1",
		"vcores=1 memory-mb=2", "vcores=1,,memory-mb=2",
	} {
		assert.ErrorContains(t, parseLimits(text).Err("file"), "file:1: error: <minResources>", text)
	}
}
