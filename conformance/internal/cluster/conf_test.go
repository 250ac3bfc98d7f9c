package cluster

import (
	"encoding/xml"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readSite(t *testing.T, dir, name string) Site {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	var file struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	require.NoError(t, xml.Unmarshal(text, &file))
	site := Site{}
	for _, p := range file.Properties {
		site[p.Name] = p.Value
	}
	return site
}

func TestSettingsAreLayered(t *testing.T) {
	const minimum = "yarn.scheduler.minimum-allocation-mb"
	c := New(t, Options{
		Yarn:  Site{"shared": "<a> & @DIR@", "overridden": "cluster", minimum: Unset},
		Nodes: []NodeOptions{{MemoryMB: 512, Yarn: Site{"overridden": "node"}}},
	})

	cluster, node := readSite(t, c.Conf, "yarn-site.xml"), readSite(t, c.Nodes[0].Conf, "yarn-site.xml")

	assert.Subset(t, cluster, Site{"shared": "<a> & " + c.Dir, "overridden": "cluster"})
	assert.Subset(t, node, Site{
		"shared": "<a> & " + c.Dir, "overridden": "node",
		"yarn.nodemanager.address": c.Nodes[0].ID, "yarn.nodemanager.resource.memory-mb": "512",
		"yarn.resourcemanager.resource-tracker.address": c.RM.TrackerAddress,
	})
	assert.NotContains(t, cluster, minimum)
	assert.NotContains(t, node, minimum)
}

func TestEnvironmentChoosesOnlyTheKindsLeftOpen(t *testing.T) {
	t.Setenv(rmVariable, "")
	t.Setenv(nodesVariable, "hadoop")

	c := New(t, Options{Nodes: []NodeOptions{{}, {Kind: Fairisle}}})

	assert.Equal(t, []Kind{Fairisle, Hadoop, Fairisle}, []Kind{c.RM.Kind, c.Nodes[0].Kind, c.Nodes[1].Kind})
}

func TestDirectoryGoesWithAPassingTest(t *testing.T) {
	t.Setenv("FAIRISLE_CONFORMANCE_KEEP", "")
	var dir string
	t.Run("owner", func(t *testing.T) {
		dir = New(t, Options{}).Dir
		require.DirExists(t, dir)
	})
	assert.NoDirExists(t, dir)
}

func TestFreePortCanBeBoundButNotChosenAgain(t *testing.T) {
	address := loopback(FreePort(t))

	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	_, err = net.ListenPacket("udp4", address)
	assert.Error(t, err, "the claim is held")
}
