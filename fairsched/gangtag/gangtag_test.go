package gangtag

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func types() resource.Types { return append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"}) }

func TestParseReadsGroupsAndOptions(t *testing.T) {
	gang, err := Parse([]string{" Gang:Exec = 4 x 1.5G + 2vcores", "team:a", "gang:train=8x30720m+1yarn.io/gpu", "gang-timeout:90s", "gang-style:hard"}, types())
	require.NoError(t, err)
	assert.Equal(t, &Gang{Timeout: 90 * time.Second, Hard: true, Groups: []Group{
		{Name: "exec", Count: 4, Size: resource.Of(1536, 2)},
		{Name: "train", Count: 8, Size: resource.Vector{30720, 1, 1}},
	}}, gang)

	gang, err = Parse([]string{Example}, types())
	require.NoError(t, err)
	assert.Equal(t, DefaultTimeout, gang.Timeout)
	assert.False(t, gang.Hard)
}

func TestOtherTagsDeclareNoGang(t *testing.T) {
	gang, err := Parse([]string{"gang", "gangster:1", "userid=gang:a"}, types())
	require.NoError(t, err)
	assert.Nil(t, gang)
}

func TestMalformedTagsAreRefusedWithCauseAndExample(t *testing.T) {
	for tags, cause := range map[string]string{
		"gang:exec":                     "expected <group>=<count>x<memory>",
		"gang:=2x1g":                    "expected <group>=<count>x<memory>",
		"gang=exec=2x1g":                "a colon must follow",
		"gang:exec=0x1g":                "at least 1 member",
		"gang:a=9000x1g,gang:b=9000x1g": "at most 10000",
		"gang:exec=2x1024":              "needs the unit",
		"gang:exec=2x0g":                "out of range",
		"gang:exec=2x99999999999t":      "out of range",
		"gang:exec=2x1g+2cores":         `no resource "cores"`,
		"gang:exec=2x1g+1.5vcores":      "whole number",
		"gang:exec=2x1g+":               "after +",
		"gang:a=1x1g+1vcore+2vcores":    "vcores is given twice",
		"gang:a=1x1g,gang:a=2x1g":       "declared twice",
		"gang:a=1x1g,gang-timeout:30":   "duration with a unit",
		"gang:a=1x1g,gang-timeout:-1s":  "above zero",
		"gang:a=1x1g,gang-style:firm":   "hard or soft",
		"gang-style:hard":               "needs a gang",

		"gang:a=1x1g,gang-style:hard,gang-style:soft": "given twice",
	} {
		_, err := Parse(strings.Split(tags, ","), types())
		require.ErrorContains(t, err, cause, tags)
		assert.Regexp(t, `(a correct one is|such as) gang`, err.Error())
	}
}

func FuzzParse(f *testing.F) {
	f.Add("gang:a=2x1.5g+2vcores+1yarn.io/gpu,gang-timeout:1h,gang-style:soft")
	f.Add("gang:a=99999999999999999999x1e9g")
	f.Fuzz(func(t *testing.T, tags string) {
		gang, err := Parse(strings.Split(tags, ","), types())
		if err != nil || gang == nil {
			return
		}
		require.Positive(t, gang.Timeout)
		for _, group := range gang.Groups {
			require.True(t, group.Count > 0 && group.Count <= MaxMembers)
			require.True(t, resource.Of(1, 0).FitsIn(group.Size) && group.Size.FitsIn(resource.All(resource.MaxAmount)))
		}
	})
}
