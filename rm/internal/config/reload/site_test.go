package reload_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func (f *fixture) set(props map[string]string) {
	require.NoError(f.t, siteconf.WriteFile(filepath.Join(f.dir, "yarn-site.xml"), props))
}

func TestAnExcludeFileThatDoesNotExistYetBarsNobody(t *testing.T) {
	f := load(t, "")
	f.set(map[string]string{"yarn.resourcemanager.nodes.exclude-path": "exclude"})
	assert.Empty(t, rig.Must(f.site.Initial()).Hosts.Exclude)
	assert.Contains(t, f.log.String(), "the exclude file does not exist")
	f.AddNode("n1", 8)
	require.NoError(t, f.site.RefreshNodes(f.Cluster, false, nil))
	assert.Len(t, f.Nodes(model.NodeRunning), 1)

	path := filepath.Join(f.dir, "exclude")
	require.NoError(t, os.WriteFile(path, []byte("n1"), 0o600))
	require.NoError(t, f.site.RefreshNodes(f.Cluster, false, nil))
	assert.Empty(t, f.Nodes(model.NodeRunning))

	require.NoError(t, os.Remove(path))
	assert.ErrorContains(t, f.site.RefreshNodes(f.Cluster, false, nil), "exclude-path", "its loss would let n1 back in")
}

func TestAMissingIncludeFileIsAnError(t *testing.T) {
	f := load(t, "")
	f.set(map[string]string{"yarn.resourcemanager.nodes.include-path": "include"})
	assert.ErrorContains(t, rig.Err(f.site.Initial()), "include-path")
	assert.ErrorContains(t, f.site.RefreshNodes(f.Cluster, false, nil), "include-path")
}

func TestARefreshReadsTheResourceManagersProxyUsers(t *testing.T) {
	f := load(t, "")
	actAs := func(user string) error {
		return f.site.Authorize(&rpc.Caller{User: user, RealUser: "hive", Addr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}})
	}
	site := map[string]string{"hadoop.proxyuser.hive.users": "*", "hadoop.proxyuser.hive.hosts": "*"}
	f.set(site)
	require.NoError(t, f.site.RefreshProxyUsers())
	require.NoError(t, actAs("bob"))

	site["yarn.resourcemanager.proxyuser.hive.users"] = "alice"
	f.set(site)
	require.NoError(t, f.site.RefreshProxyUsers())
	assert.NoError(t, actAs("alice"))
	assert.ErrorContains(t, actAs("bob"), "yarn.resourcemanager.proxyuser.hive.users")
}
