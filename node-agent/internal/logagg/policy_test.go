package logagg

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/yarnid"
)

func TestHadoopsPolicies(t *testing.T) {
	late := yarnid.Container{ID: 101}
	endings := []Ending{{late, true, 0}, {late, false, 0}, {late, false, 1}, {late, false, 143}}
	f := newFixture(t, map[string]string{keys.LogPolicy.Name(): policyPackage + "AMOnlyLogAggregationPolicy"})
	assert.Empty(t, f.warnings.String())
	for class, want := range map[string][]bool{
		"AllContainerLogAggregationPolicy":            {true, true, true, true},
		"LimitSizeContainerLogAggregationPolicy":      {true, true, true, true},
		"NoneContainerLogAggregationPolicy":           {false, false, false, false},
		"FailedContainerLogAggregationPolicy":         {false, false, true, false},
		"AMOrFailedContainerLogAggregationPolicy":     {true, false, true, false},
		"FailedOrKilledContainerLogAggregationPolicy": {false, false, true, true},
		"SampleContainerLogAggregationPolicy":         {true, false, true, true},
		"Unknown":                                     {true, false, false, false},
	} {
		for i, ending := range endings {
			assert.Equal(t, want[i], f.Wants(Policy{Class: policyPackage + class}, ending), "%s: %+v", class, ending)
		}
	}
	assert.False(t, f.Wants(Policy{}, endings[2]), "the site's")
}

func TestSamplingTakesTheFirstContainersAndAPartOfTheRest(t *testing.T) {
	for parameters, want := range map[string]int{"": 20 + 196, "SR:0.5, MIN:0": 500, "SR:0,MIN:3": 3, "SR:1": 1000, "SR:7,MIN:x": 20 + 196} {
		taken := 0
		for number := range int64(1000) {
			if sampled(yarnid.Container{ID: 3<<40 + 2 + number}, parameters) {
				taken++
			}
		}
		assert.Equal(t, want, taken, parameters)
	}
}
