package view_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/capacitysource"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

// realFiles is an optional collection of sites' files. Its HADOOP.tsv has what Hadoop
// answered for each queue and partition, or "refused".
const realFiles = "../../../../shared/data/capacity"

func TestRealFilesGiveHadoopsAnswers(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(realFiles, "HADOOP.tsv"))
	if err != nil {
		t.Skip("no collection of real files:", err)
	}
	hadoop := map[string][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		name, row, _ := strings.Cut(line, "\t")
		hadoop[name] = append(hadoop[name], strings.Join(strings.Fields(row), " "))
	}
	require.Len(t, hadoop, len(rig.Must(filepath.Glob(filepath.Join(realFiles, "*.xml")))))
	for name, want := range hadoop {
		t.Run(name, func(t *testing.T) {
			options := rig.Options{Site: map[string]string{"yarn.node-labels.enabled": "true"}, Capacity: propertiesOf(t, name)}
			if strings.HasPrefix(want[0], "refused") {
				result := rig.Must(capacitysource.Find(options.Conf())).LoadProperties(name, options.Capacity, nil)
				assert.Error(t, result.Err())
				return
			}
			s := siteOfTable(t, options, want)
			client := dial(t, s)
			var got []string
			for _, q := range scheduler(s).below() {
				got = append(got, rowsOf(t, &q, queueInfo(t, client, q.QueuePath))...)
			}
			assert.ElementsMatch(t, want, got)
		})
	}
}

func propertiesOf(t *testing.T, name string) map[string]string {
	var file struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	require.NoError(t, xml.Unmarshal(rig.Must(os.ReadFile(filepath.Join(realFiles, name))), &file))
	properties := map[string]string{}
	for _, p := range file.Properties {
		properties[strings.TrimSpace(p.Name)] = p.Value
	}
	return properties
}

// siteOfTable has the nodes with which the table was made.
func siteOfTable(t *testing.T, options rig.Options, rows []string) *webtest.Site {
	s := webtest.New(t, options)
	require.NoError(t, s.ResizeNode("yarn", s.AddNode("plain", 96).ID(), resource.Of(98304, 48), -1))
	var labels []string
	for _, row := range rows {
		if label := strings.Fields(row)[1]; label != "-" && !slices.Contains(labels, label) {
			labels = append(labels, label)
			node := s.AddLabelledNode("host"+strconv.Itoa(len(labels)), 32, rig.Exclusive(label)[0])
			require.NoError(t, s.ResizeNode("yarn", node.ID(), resource.Of(32768, 16), -1))
		}
	}
	return s
}

// rowsOf writes a queue's rows of the table, and checks that REST and RPC agree where both have a figure.
func rowsOf(t *testing.T, q *restQueue, info *yarnpb.QueueInfo) (rows []string) {
	assert.Equal(t, "Q_"+q.State, info.GetState().String())
	require.Len(t, info.QueueConfigurationsMap, len(q.Capacities.QueueCapacitiesByPartition))
	for i, p := range q.Capacities.QueueCapacitiesByPartition {
		least, most := p.EffectiveMinResource, p.EffectiveMaxResource
		overRPC := info.QueueConfigurationsMap[i].GetQueueConfigurations()
		assert.Equal(t, least.Memory, overRPC.GetEffectiveMinCapacity().GetMemory())
		assert.Equal(t, most.Memory, overRPC.GetEffectiveMaxCapacity().GetMemory())
		amounts := fmt.Sprint(least.Memory, least.VCores, most.Memory, most.VCores)
		if p.PartitionName != "" {
			rows = append(rows, fmt.Sprintf("%s %s - - %s", q.QueuePath, p.PartitionName, amounts))
			continue
		}
		limits := "- - - - -"
		if q.QueueType == "leaf" {
			limits = fmt.Sprint(q.AMResourceLimit.Memory, q.MaxApplications, q.MaxApplicationsPerUser, q.UserLimit, q.UserLimitFactor)
		}
		rows = append(rows, fmt.Sprintf("%s - %s %s %s %s %s %s",
			q.QueuePath, q.State, q.OrderingPolicyInfo, amounts, percentText(info.GetCapacity()), percentText(info.GetMaximumCapacity()), limits))
	}
	return rows
}

func percentText(fraction float32) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.2f", 100*float64(fraction)), "0"), ".")
}
