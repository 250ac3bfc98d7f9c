package shuffle

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
)

var badQueries = []string{
	"", "job=job_1_0001&reduce=0", "job=job_1_0001&map=a", "reduce=0&map=a",
	"job=job_1_0001&job=job_1_0002&reduce=0&map=a", "job=1_0001&reduce=0&map=a", "job=job_1_0001/..&reduce=0&map=a",
	"job=job_1_0001&reduce=-1&map=a", "job=job_1_0001&reduce=2147483648&map=a",
	"job=job_1_0001&reduce=0&map=a,", "job=job_1_0001&reduce=0&map=..", "job=job_1_0001&reduce=0&map=a%2Fb",
	"job=job_1_0001&reduce=0&map=a%00", "job=job_1_0001&reduce=0&map=%zz",
}

func TestParseFetch(t *testing.T) {
	got, err := parseFetch("job=job_1700000000000_0001&reduce=3&map=a,b&map=c&keepAlive=true")
	require.NoError(t, err)
	assert.Equal(t, fetch{app: testApp, reduce: 3, maps: []string{"a", "b", "c"}, keepAlive: true}, got)
	for _, query := range badQueries {
		_, err := parseFetch(query)
		assert.Error(t, err, query)
	}
}

// Whatever is accepted names directories right below the job's output.
func FuzzParseFetch(f *testing.F) {
	f.Add("job=job_1700000000000_0001&reduce=0&map=" + map0 + "," + map1)
	for _, query := range badQueries {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		var got fetch
		var err error
		fuzzcheck.Bounded(t, len(query), 256, func() { got, err = parseFetch(query) })
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, got.reduce, int32(0))
		require.NotEmpty(t, got.maps)
		for _, id := range got.maps {
			dir, name := filepath.Split(filepath.Join("/output", id))
			require.Equal(t, "/output/", dir)
			require.Equal(t, id, name)
		}
	})
}
