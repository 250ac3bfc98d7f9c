package rmclient

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANodeManagersLogIsReadOnceThoughItGrowsBetweenCalls(t *testing.T) {
	var whole strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&whole, i)
	}
	sizes := make(chan int, 10)
	for _, size := range []int{10, 10, 5000, 30_000, 30_001, 30_002, whole.Len(), whole.Len()} {
		sizes <- size
	}
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/ws/v1/node/containers/c/logs/a b" {
			http.NotFound(w, r)
			return
		}
		window, _ := strconv.Atoi(r.FormValue("size"))
		log := whole.String()[:<-sizes]
		fmt.Fprintf(w, "Container: c\nLogLength:%d\nLogContents:\n%sEnd of LogType:a b.\n", len(log), log[max(len(log)+window, 0):])
	})
	var read strings.Builder
	log := &NodeLog{Node: client.managers[0].web, Container: "c", Name: "a b"}
	for len(sizes) > 0 {
		_, err := client.ReadLog(t.Context(), log, &read)
		require.NoError(t, err)
	}
	assert.Equal(t, whole.String(), read.String())

	_, err := client.ReadLog(t.Context(), &NodeLog{Node: log.Node, Container: "c", Name: "other"}, &read)
	assert.ErrorIs(t, err, ErrNotFound)
}
