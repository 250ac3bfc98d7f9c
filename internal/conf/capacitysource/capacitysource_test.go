package capacitysource_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/capacitysource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const prefix = "yarn.scheduler.capacity."

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>\n"
}

func oneQueue() string {
	return property(prefix+"root.queues", "a") + property(prefix+"root.a.capacity", "100")
}

// site writes each file's properties from its second line on.
func site(t *testing.T, files map[string]string) (source capacitysource.Source, dir string) {
	dir = t.TempDir()
	for name, properties := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("<configuration xmlns:xi=\"http://www.w3.org/2001/XInclude\">\n"+properties+"</configuration>"), 0o600))
	}
	conf, err := siteconf.Load(dir)
	require.NoError(t, err)
	source, err = capacitysource.Find(conf)
	require.NoError(t, err)
	return source, dir
}

func TestTheFileIsLaidOverTheSites(t *testing.T) {
	source, dir := site(t, map[string]string{
		"yarn-site.xml": property("factor", "3") + property(prefix+"root.a.max-parallel-apps", "1") + property(prefix+"root.a.priority", "4") +
			"<property><name>" + prefix + "maximum-applications</name><value>7</value><final>true</final></property>",
		"capacity-scheduler.xml": oneQueue() + property(prefix+"maximum-applications", "8") + property(prefix+"root.a.max-parallel-apps", "2") +
			property("yarn.acl.enable", "true") + `<xi:include href="more.xml"/>`,
		"more.xml": property(prefix+"root.a.user-limit-factor", "${factor}") + property(prefix+"root.a.capacty", "1"),
	})
	result := source.Load(nil)
	require.NoError(t, result.Err())
	a := result.Config.Queue("root.a")
	assert.Equal(t, []int{7, 2, 3, 4}, []int{result.Config.MaxApplications, a.MaxParallelApps, int(a.UserLimitFactor), int(a.Priority)})
	assert.False(t, result.Config.ACLs)

	var findings string
	for _, f := range result.Findings {
		findings += f.In("") + "\n"
	}
	assert.Contains(t, findings, dir+"/capacity-scheduler.xml:4: warning: "+prefix+"maximum-applications was declared final")
	assert.Contains(t, findings, dir+"/capacity-scheduler.xml:6: warning: yarn.acl.enable: it has no effect here")
	assert.Contains(t, findings, dir+"/more.xml:3: warning: "+prefix+"root.a.capacty")

	written, err := source.Written()
	require.NoError(t, err)
	assert.Equal(t, "${factor}", written[prefix+"root.a.user-limit-factor"])
	assert.NotContains(t, written, "factor")
}

func TestBrokenXMLIsAFindingWithItsLine(t *testing.T) {
	source, dir := site(t, map[string]string{"capacity-scheduler.xml": oneQueue() + "<property>"})
	assert.ErrorContains(t, source.Load(nil).Err(), dir+"/capacity-scheduler.xml:4: error: ")
}

func TestAMessageCannotBeMadeToQuoteASecret(t *testing.T) {
	t.Setenv("STORE_PASSWORD", "swordfish")
	source, _ := site(t, map[string]string{"core-site.xml": property("hadoop.zk.auth", "swordfish") + property("a.password", "swordfish") + property("via", "${a.password}")})
	for _, variable := range []string{"hadoop.zk.auth", "yarn.resourcemanager.zk-auth", "via", "env.STORE_PASSWORD", "env.STORE_PASSWORD:-x"} {
		err := source.LoadProperties("sent", map[string]string{prefix + "root.queues": "a", prefix + "root.a.capacity": "${" + variable + "}"}, nil).Err()
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "swordfish", variable)
	}
}
