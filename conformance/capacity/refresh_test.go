//go:build conformance

package capacity

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

// keys reads "KEY=VALUE KEY=VALUE", in which @ stands for the path of a queue.
func keys(path, text string) cluster.Site {
	site := cluster.Site{}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(text, "@", path)) {
		key, value, _ := strings.Cut(pair, "=")
		site[key] = value
	}
	return site
}

// below returns a file in which root has one child, with these keys.
func below(name, text string) cluster.Site {
	return keys("root."+name, "root.queues="+name+" @.capacity=100 "+text)
}

func testRefreshes(t *testing.T, tw *twins) {
	const before = "@.queues=a,b @.a.capacity=40 @.b.capacity=60 @.b.maximum-allocation-mb=4096 "
	for i, c := range []struct {
		name, change string
		accepted     bool
	}{
		{"other percents", "@.a.capacity=70 @.b.capacity=30", true},
		{"percents that sum to 90", "@.a.capacity=30", false},
		{"a percent beside a weight", "@.a.capacity=1w", false},
		{"amounts under a percent", "@.a.capacity=[memory=1024,vcores=1] @.b.capacity=[memory=1024,vcores=1]", false},
		{"a running queue goes", "@.queues=b @.b.capacity=100", false},
		{"a stopped queue goes", "@.queues=b @.b.capacity=100 @.a.state=STOPPED", true},
		{"a running leaf gets children", "@.a.queues=c @.a.c.capacity=100", false},
		{"a stopped leaf gets children", "@.a.queues=c @.a.c.capacity=100 @.a.state=STOPPED", true},
		{"a lower maximum allocation", "@.b.maximum-allocation-mb=2048", false},
		{"a higher maximum allocation", "@.b.maximum-allocation-mb=6144", true},
		{"a maximum allocation above the cluster's", "@.b.maximum-allocation-mb=16384", false},
		{"legacy auto-creation goes on", "@.auto-create-child-queue.enabled=true", false},
		{"fair on a parent", "@.ordering-policy=fair", false},
		{"an unknown state", "@.a.state=PAUSED", false},
		{"a user's weight above its bound", "@.a.user-settings.ann.weight=2", false},
		{"a default lifetime above the maximum", "@.a.maximum-application-lifetime=10 @.a.default-application-lifetime=20", false},
		{"a mapping to no queue", "queue-mappings=u:ann:nowhere", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			name := fmt.Sprint("r", i)
			tw.load(t, below(name, before))
			for _, s := range tw.sides {
				old := s.tree(t).Queues
				err := s.refresh(t, cluster.Merge(tw.base, below(name, before+c.change)))
				if c.accepted {
					require.NoError(t, err, s.Cluster.RM.Kind)
					continue
				}
				require.Error(t, err, s.Cluster.RM.Kind)
				requireRefusal(t, err)
				if !s.isHadoop() {
					assert.Equal(t, old, s.tree(t).Queues, "a refused file changes nothing")
				}
			}
		})
	}
}
