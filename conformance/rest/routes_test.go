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
	supported := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z]+ /\\S*)` \\| (supported|refused)").FindAllStringSubmatch(string(page), -1) {
		supported[row[1]] = row[2] == "supported"
	}

	c := p.hadoop.Cluster
	jar := product.Jar(t, os.DirFS("testdata/java"), product.Hadoop(t))
	inJars := c.Processes.Start(t, c.Java(t, c.Conf, []string{jar}, "Routes")).Succeed(t)
	assert.ElementsMatch(t, strings.Split(strings.TrimSpace(inJars), "\n"), slices.Collect(maps.Keys(supported)))

	wildcard := regexp.MustCompile(`\{\w+\}`)
	for route, isSupported := range supported {
		if isSupported {
			pattern := regexp.MustCompile("^" + wildcard.ReplaceAllString(route, "[^/?]+") + `(\?|$)`)
			assert.True(t, slices.ContainsFunc(p.asked, pattern.MatchString), "%s was not compared", route)
			continue
		}
		method, path, _ := strings.Cut(wildcard.ReplaceAllString(route, "x"), " ")
		reply := cluster.Do(t, cluster.Request{Method: method, URL: p.ours.Cluster.URL(api + path)})
		assert.Equal(t, http.StatusBadRequest, reply.Status, route)
		assert.Contains(t, reply.Body, "Fairisle does not support "+method, route)
	}
}
