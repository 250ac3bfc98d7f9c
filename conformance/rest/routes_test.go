//go:build conformance

package rest

import (
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

// checkRoutes holds the table in docs/compatibility.md to three things: it has
// the routes in Hadoop's jars, each supported one has just been compared with
// Hadoop's, and each refused one is refused.
func checkRoutes(t *testing.T, p *pair) {
	page, err := os.ReadFile("../../docs/compatibility.md")
	require.NoError(t, err)
	states := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z]+ /\\S*)` \\| (supported|refused|with SPNEGO)").FindAllStringSubmatch(string(page), -1) {
		states[row[1]] = row[2]
	}

	c := p.hadoop.Cluster
	jar := product.Jar(t, os.DirFS("testdata/java"), product.Hadoop(t))
	inJars := c.Processes.Start(t, c.Java(t, c.Conf, []string{jar}, "Routes")).Succeed(t)
	assert.ElementsMatch(t, strings.Split(strings.TrimSpace(inJars), "\n"), slices.Collect(maps.Keys(states)))

	wildcard := regexp.MustCompile(`\{\w+\}`)
	for route, state := range states {
		if state == "supported" {
			pattern := regexp.MustCompile("^" + wildcard.ReplaceAllString(route, "[^/?]+") + `(\?|$)`)
			assert.True(t, slices.ContainsFunc(p.asked, pattern.MatchString), "%s was not compared", route)
			continue
		}
		method, path, _ := strings.Cut(wildcard.ReplaceAllString(route, "x"), " ")
		reply := cluster.Do(t, cluster.Request{Method: method, URL: p.ours.Cluster.URL(api + path + "?user.name=alice")})
		if state == "with SPNEGO" {
			assert.Equal(t, http.StatusForbidden, reply.Status, route)
			assert.Contains(t, reply.Body, "Kerberos", route)
			continue
		}
		assert.Equal(t, http.StatusBadRequest, reply.Status, route)
		assert.Contains(t, reply.Body, "Fairisle does not support "+method, route)
	}
}
