//go:build conformance

package rest

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestSparkPagesOpenThroughTheProxy(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(1, "")})
	release := filepath.Join(c.Dir, "release")
	submit := stock.Spark(t, c, stock.SparkJob{Class: "Hold", Args: []string{"1", release}, Conf: cluster.Site{
		"spark.ui.enabled": "true", "spark.executor.instances": "1",
	}})
	id := stock.AppID(t, c, submit)
	tracking := openPages(t, c, id, "Spark Jobs")
	assert.Equal(t, id, cluster.Get[[]struct{ ID string }](t, c, "/proxy/"+id+"/api/v1/applications")[0].ID)
	followAStranger(t, c, id)

	require.NoError(t, os.WriteFile(release, nil, 0o644))
	submit.Succeed(t)
	assert.Equal(t, http.StatusFound, cluster.Do(t, cluster.Request{URL: tracking}).Status)
}

func TestMapReducePagesOpenThroughTheProxy(t *testing.T) {
	cluster.SkipUnlessFull(t)
	// The tasks are larger than what the AM leaves, so the job runs until it is killed.
	c := cluster.Start(t, cluster.Options{Nodes: []cluster.NodeOptions{{MemoryMB: 2048}}, Yarn: stock.ShuffleSite()})
	input := c.WriteFile(t, "words", "a b")
	id := stock.AppID(t, c, stock.MapReduce(t, c, stock.MapReduceJob{
		Example: "WordCount", Args: []string{input, c.SharedDir("counts")}, Conf: cluster.Site{"mapreduce.map.memory.mb": "2048"},
	}))
	tracking := openPages(t, c, id, "Active Jobs")
	assert.Contains(t, cluster.Do(t, cluster.Request{URL: tracking + "ws/v1/mapreduce/info"}).Body, id)

	cluster.Do(t, cluster.Request{Method: http.MethodPut, URL: c.URL(api + "/apps/" + id + "/state?user.name=dr.who"), ContentType: asJSON, Body: `{"state": "KILLED"}`})
	assert.Equal(t, "/cluster/app/"+id, cluster.Do(t, cluster.Request{URL: tracking}).Header.Get("Location"))
}

// openPages opens an application's front page, and all that it loads or links to
// through the proxy. It returns the page's address.
func openPages(t *testing.T, c *cluster.Cluster, id, heading string) string {
	tracking := c.AwaitApp(t, id, "the AM", func(app cluster.App) bool { return app.State == "RUNNING" }).TrackingURL
	require.Equal(t, c.URL("/proxy/"+id+"/"), tracking)
	var front string
	c.Await(t, "the front page", func() bool {
		front = cluster.Do(t, cluster.Request{URL: tracking, Accept: "text/html"}).Body
		return strings.Contains(front, heading)
	})
	links := regexp.MustCompile(`(?:href|src)="(/proxy/[^"]*)"`).FindAllStringSubmatch(front, -1)
	require.Greater(t, len(links), 5)
	for _, link := range links {
		if !strings.Contains(link[1], "kill") {
			assert.Equal(t, http.StatusOK, cluster.Do(t, cluster.Request{URL: c.URL(link[1]), Accept: "*/*"}).Status, link[1])
		}
	}
	return tracking
}

// followAStranger goes straight to the AM from an address that AmIpFilter
// does not admit, and must be led to the page by way of the proxy.
func followAStranger(t *testing.T, c *cluster.Cluster, id string) {
	attempt := strings.Replace(id, "application", "appattempt", 1) + "_000001"
	am := cluster.Get[struct{ OriginalTrackingURL string }](t, c, api+"/apps/"+id+"/appattempts/"+attempt).OriginalTrackingURL
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 77)}}
	client := http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	reply, err := client.Get(am + "/environment/")
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Equal(t, http.StatusOK, reply.StatusCode)
	assert.Equal(t, "/proxy/"+id+"/environment/", reply.Request.URL.Path)
}
