//go:build conformance

package capacity

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// figures has every value that a side reports about its queues, under keys such as
// "rest root.a capacities/queueCapacitiesByPartition[x]/capacity".
type figures map[string]any

func (s *side) figures(t *testing.T) figures {
	f := figures{}
	root := cluster.Get[struct {
		Scheduler struct{ SchedulerInfo map[string]any }
	}](t, s.Cluster, schedulerPath).Scheduler.SchedulerInfo
	for _, path := range f.addQueue(root) {
		response, err := s.Client.GetQueueInfo(s.Context(), &yarnpb.GetQueueInfoRequest{QueueName: &path})
		require.NoError(t, err, path)
		text, err := protojson.Marshal(response.QueueInfo)
		require.NoError(t, err)
		var info any
		require.NoError(t, json.Unmarshal(text, &info))
		f.add("rpc "+path+" ", info)

		name := "Hadoop:service=ResourceManager,name=QueueMetrics"
		for i, part := range strings.Split(path, ".") {
			name += fmt.Sprintf(",q%d=%s", i, part)
		}
		for _, bean := range cluster.Get[struct{ Beans []any }](t, s.Cluster, "/jmx?qry="+url.QueryEscape(name)).Beans {
			f.add("jmx "+path+" ", bean)
		}
	}
	return f
}

// addQueue returns the paths of the queue and its descendants.
func (f figures) addQueue(q map[string]any) []string {
	paths := []string{q["queuePath"].(string)}
	if children, ok := q["queues"].(map[string]any); ok {
		list, _ := children["queue"].([]any)
		for _, child := range list {
			paths = append(paths, f.addQueue(child.(map[string]any))...)
		}
		q["queues"] = len(list)
	}
	f.add("rest "+paths[0]+" ", q)
	return paths
}

func (f figures) add(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		if !strings.HasSuffix(key, " ") {
			key += "/"
		}
		for name, inner := range value {
			f.add(key+name, inner)
		}
	case []any:
		for _, element := range value {
			f.add(key+"["+identity(element)+"]", element)
		}
	default:
		f[key] = value
	}
}

// identity names an element of a list, because no list has an order that matters.
func identity(element any) string {
	record, ok := element.(map[string]any)
	if !ok {
		return fmt.Sprint(element)
	}
	for _, key := range []string{"partitionName", "username", "accessType", "resourceName", "name"} {
		if name, ok := record[key]; ok {
			return fmt.Sprint(name)
		}
	}
	return ""
}

func figureDifferences(theirs, mine figures) (found []string) {
	all := maps.Clone(theirs)
	maps.Copy(all, mine)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !same(theirs[key], mine[key]) && !isAllowed(key, theirs, mine) {
			found = append(found, fmt.Sprintf("%s: Hadoop %v, Fairisle %v", key, theirs[key], mine[key]))
		}
	}
	return found
}

// same allows for the last digits of 32-bit fractions. Whole numbers must be equal.
func same(a, b any) bool {
	x, isNumber := a.(float64)
	y, alsoNumber := b.(float64)
	if isNumber && alsoNumber && (x != math.Trunc(x) || y != math.Trunc(y)) {
		return math.Abs(x-y) <= 1e-5*math.Abs(x)
	}
	return a == b
}

func (tw *twins) compareFigures(t *testing.T) {
	tw.updateHadoop(t)
	agree(t, "the figures", func() []string { return figureDifferences(tw.sides[hadoop].figures(t), tw.sides[ours].figures(t)) })
}
