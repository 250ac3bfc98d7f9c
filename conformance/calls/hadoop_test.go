//go:build conformance

package calls

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

func TestTheListHasEveryCallOfHadoops(t *testing.T) {
	t.Parallel()
	method := regexp.MustCompile(`(\w+)\(`)
	processes := proc.NewGroup(t, t.TempDir())
	for protocol, calls := range documented(t) {
		class := "org.apache.hadoop.yarn.proto." + protocol + "$" + protocol + "Service$BlockingInterface"
		if protocol == "HAServiceProtocol" {
			class = "org.apache.hadoop.ha.proto.HAServiceProtocolProtos$HAServiceProtocolService$BlockingInterface"
		}
		listing := processes.Start(t, proc.Command{Name: "javap", Args: []string{
			"javap", "-cp", filepath.Join(product.Hadoop(t), "*"), class,
		}}).Succeed(t)
		var theirs []string
		for _, match := range method.FindAllStringSubmatch(listing, -1) {
			theirs = append(theirs, match[1])
		}
		assert.ElementsMatch(t, theirs, slices.Collect(maps.Keys(calls)), protocol)
	}
}
