package activerm

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFind(t *testing.T) {
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	active := serve(func(http.ResponseWriter, *http.Request) {})
	hung := serve(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	other := serve(http.NotFound)
	standby := serve(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "I am not Active!\nno ZooKeeper", http.StatusMethodNotAllowed)
	})
	client := &http.Client{Transport: &http.Transport{}}

	found, err := Find(t.Context(), client, "http://", []string{hung, standby, active})
	require.NoError(t, err)
	assert.Equal(t, 2, found)

	_, err = Find(t.Context(), client, "http://", []string{standby, other})
	require.ErrorIs(t, err, ErrStandby)
	require.EqualError(t, err, "no ResourceManager is active\n"+standby+" stands by: no ZooKeeper\n"+other+" answers 404 Not Found")

	_, err = Find(t.Context(), client, "http://", []string{other})
	assert.NotErrorIs(t, err, ErrStandby)
}
