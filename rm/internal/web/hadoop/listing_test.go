package hadoop_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

// crowded returns a site whose applications each run a container.
func crowded(t testing.TB, apps int) *webtest.Site {
	s := webtest.New(t, clustertest.Options{Unaudited: true})
	s.AddNode("n1", int64(apps))
	for i := range apps {
		s.Start(clustertest.Unmanaged, named(fmt.Sprint(i), "T")).Call(clustertest.Ask(1))
	}
	return s
}

// reader takes a reply as a client would, without keeping it.
type reader struct {
	*httptest.ResponseRecorder
	onWrite func() error
}

func (r reader) Write(p []byte) (int, error) { return len(p), r.onWrite() }

func poll(s *webtest.Site, onWrite func() error) {
	s.Handler.ServeHTTP(reader{httptest.NewRecorder(), onWrite}, httptest.NewRequest(http.MethodGet, api+"/apps", http.NoBody))
}

func TestALongListIsWholeAndInOrder(t *testing.T) {
	apps := list(crowded(t, 200), "")
	require.Len(t, apps, 200)
	for i, app := range apps {
		assert.Equal(t, fmt.Sprint(i), app.Name)
		assert.Equal(t, 1024, app.AllocatedMB)
	}
}

func TestALongListIsMadeAsItIsReadAndHoldsNoLockMeanwhile(t *testing.T) {
	const apps = 1000
	s, writes := crowded(t, apps), 0
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	poll(s, func() error {
		writes++
		assert.Equal(t, apps, s.Metrics().Containers, "the cluster answers while the reader is slow")
		return http.ErrHandlerTimeout
	})
	runtime.ReadMemStats(&after)
	assert.Equal(t, 1, writes)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(apps*500), "no view is made for a reader that has gone")
}

func BenchmarkListing(b *testing.B) {
	s := crowded(b, 10000)
	b.ReportAllocs()
	for b.Loop() {
		poll(s, func() error { return nil })
	}
}
