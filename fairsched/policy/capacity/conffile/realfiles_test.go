package conffile

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// realFiles is an optional collection of sites' files. Its HADOOP.tsv has the figures that
// Hadoop gave each queue, or "refused".
const realFiles = "../../../../../shared/data/capacity"

func TestRealFilesGiveHadoopsFigures(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(realFiles, "HADOOP.tsv"))
	if err != nil {
		t.Skip("no collection of real files:", err)
	}
	hadoop := map[string][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		name, row, _ := strings.Cut(line, "\t")
		hadoop[name] = append(hadoop[name], strings.Join(strings.Fields(row), " "))
	}
	require.NotEmpty(t, hadoop)
	for name, want := range hadoop {
		t.Run(name, func(t *testing.T) {
			result := Parse(readProperties(t, name), Options{})
			for _, f := range result.Findings {
				t.Log(f.In(name))
			}
			if strings.HasPrefix(want[0], "refused") {
				assert.Error(t, result.Err())
				return
			}
			require.NoError(t, result.Err())
			assert.ElementsMatch(t, want, rowsOf(result.Config))
		})
	}
}

func readProperties(t *testing.T, name string) []Property {
	data, err := os.ReadFile(filepath.Join(realFiles, name))
	require.NoError(t, err)
	var file struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	require.NoError(t, xml.Unmarshal(data, &file))
	properties := []Property{{Name: "yarn.node-labels.enabled", Value: "true"}}
	for _, p := range file.Properties {
		properties = append(properties, Property{Name: p.Name, Value: p.Value})
	}
	return properties
}

// rowsOf writes the table's rows for the cluster on which it was made.
func rowsOf(c *capacity.Config) (rows []string) {
	var trees []capacity.PartitionTree
	for label := range c.Root.Capacities {
		size := resource.Of(32768, 16)
		if label == "" {
			size = resource.Of(98304, 48)
		}
		trees = append(trees, capacity.PartitionTree{Partition: policy.Partition{Label: label, Capacity: size}, Root: c.Root.Party()})
	}
	figures := c.Figures(trees...)
	for q := range c.Root.All() {
		for label, f := range figures[q.Name].Partitions {
			amounts := fmt.Sprint(f.Min[0], f.Min[1], f.Max[0], f.Max[1])
			switch {
			case q == c.Root:
			case label != "":
				rows = append(rows, fmt.Sprintf("%s %s - - %s", q.Name, label, amounts))
			default:
				state, limits := map[bool]string{false: "RUNNING", true: "STOPPED"}[q.Stopped], "- - - - -"
				if !q.IsParent {
					am := q.AMLimit(policy.AMBasis{Min: f.Min, Max: f.Max, Reach: f.Max})
					limits = fmt.Sprint(am[0], figures[q.Name].MaxApplications, figures[q.Name].MaxApplicationsPerUser, q.UserLimitPercent, q.UserLimitFactor)
				}
				rows = append(rows, fmt.Sprintf("%s - %s %s %s %s %s %s", q.Name, state, q.Ordering, amounts, short(f.Capacity), short(f.MaxCapacity), limits))
			}
		}
	}
	return rows
}

func short(percent float32) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(float64(percent), 'f', 2, 32), "0"), ".")
}
