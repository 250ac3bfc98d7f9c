package cluster

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/proc"
)

// Request is an HTTP request. By default it is a GET that asks for JSON.
type Request struct {
	Method, URL, Body   string
	Accept, ContentType string
}

// Reply is an HTTP reply. Redirects are not followed.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// URL returns the address of a path on the ResourceManager's web port.
func (c *Cluster) URL(path string) string { return "http://" + c.RM.WebAddress + path }

// Do sends a request and returns the reply, whatever its status.
func Do(t testing.TB, request Request) Reply {
	t.Helper()
	reply, err := fetch(request)
	require.NoError(t, err)
	return reply
}

// Get reads a path on the ResourceManager's web port as JSON, and requires status 200.
func Get[T any](t testing.TB, c *Cluster, path string) T {
	t.Helper()
	reply := Do(t, Request{URL: c.URL(path)})
	require.Equal(t, http.StatusOK, reply.Status, "GET %s: %s", path, reply.Body)
	var value T
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &value), "GET %s: %s", path, reply.Body)
	return value
}

func fetch(r Request) (Reply, error) {
	request, err := http.NewRequest(cmp.Or(r.Method, http.MethodGet), r.URL, strings.NewReader(r.Body))
	if err != nil {
		return Reply{}, err
	}
	request.Close = true // A kept connection would not survive a restart.
	request.Header.Set("Accept", cmp.Or(r.Accept, "application/json"))
	if r.Body != "" {
		request.Header.Set("Content-Type", cmp.Or(r.ContentType, "application/json"))
	}
	client := http.Client{
		Transport:     &http.Transport{}, // No proxy: every daemon is local.
		Timeout:       proc.Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(body)}, err
}
