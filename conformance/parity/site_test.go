//go:build conformance

package parity

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/internal/stock"
	"github.com/fairisle/fairisle/internal/conf/allocsource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestDefaultsAreHadoops(t *testing.T) {
	dir := t.TempDir()
	for kind, artifact := range map[string]string{
		"core": "common", "hdfs": "hdfs", "mapred": "mapreduce-client-core", "yarn": "yarn-common",
	} {
		jar, err := zip.OpenReader(product.HadoopJar(t, artifact))
		require.NoError(t, err)
		data, err := fs.ReadFile(jar, kind+"-default.xml")
		require.NoError(t, err)
		require.NoError(t, jar.Close())
		require.NoError(t, os.WriteFile(filepath.Join(dir, kind+"-site.xml"), data, 0o600))
	}
	hadoop, err := siteconf.Load(dir)
	require.NoError(t, err)
	ours, compared := siteconf.FromMap(nil), 0
	for key := range keys.Defaults() {
		// Hadoop keeps some defaults in code only, and ours have the prefix fairisle.
		if key := keys.List(key); hadoop.IsSet(key) {
			assert.Equal(t, hadoop.List(key), ours.List(key), key)
			compared++
		}
	}
	assert.Greater(t, compared, 50)
}

func TestAllocationFileOnHDFS(t *testing.T) {
	c := cluster.Start(t, cluster.Options{HDFS: true})
	local := c.WriteFile(t, "on-hdfs.xml", file(`<queue name="remote"/>`))
	stock.DFS(t, c, "-put", local, "/queues.xml").Succeed(t)

	conf, err := siteconf.Load(c.Conf)
	require.NoError(t, err)
	conf = conf.With(map[string]string{
		"dfs.ha.namenodes.pair":              "down,up",
		"dfs.namenode.rpc-address.pair.down": "127.0.0.1:" + fmt.Sprint(cluster.FreePort(t)),
		"dfs.namenode.rpc-address.pair.up":   strings.TrimPrefix(c.FS, "hdfs://"),
	})
	source, err := allocsource.Find(conf)
	require.NoError(t, err)
	for _, source.URI = range []string{c.FS + "/queues.xml", "hdfs:///queues.xml", "hdfs://pair/queues.xml"} {
		result, err := source.Load(nil)
		require.NoError(t, err)
		assert.Equal(t, "root.remote", result.Config.Root.Children[0].Name)
	}
	source.URI = c.FS + "/absent.xml"
	_, err = source.Read()
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

const oddSite = `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property name="host" value="rm" final="true"/>
  <property><name>host</name><value>other</value></property>
  <property><name> twice </name><value>1</value></property>
  <property><name>twice</name><value> 2<!-- c --><![CDATA[<3]]> </value></property>
  <property><name>twice</name><value/></property>
  <property><name>fs.default.name</name><value>hdfs://${host}</value></property>
  <property><name>which</name><value>host</value></property>
  <property><name>nested</name><value>${${which}} ${fs.defaultFS} ${hadoop.tmp.dir} ${unbound} ${host}</value></property>
  <property><name>env</name><value>${env.PARITY_UNSET:-a}${env.PARITY_UNSET-b}</value></property>
  <property><name>self</name><value>${host}${self}</value></property>
  <group><property><name>wrapped</name><value>1</value></property></group>
  <xi:include href="part.xml"><xi:fallback><property><name>unused</name><value>1</value></property></xi:fallback></xi:include>
  <xi:include href="absent.xml"><xi:fallback><property><name>fallback</name><value>1</value></property></xi:fallback></xi:include>
</configuration>`

func TestSiteFilesReadAsOnHadoop(t *testing.T) {
	texts := []string{oddSite}
	sites, _ := filepath.Glob(filepath.Join(realFiles, "../yarn-site/*.xml"))
	for _, path := range sites {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts = append(texts, string(text))
	}
	c := cluster.New(t, cluster.Options{})
	var paths []string
	for i, text := range texts {
		c.WriteFile(t, fmt.Sprint(i, "/part.xml"), `<configuration><property><name>included</name><value>1</value></property></configuration>`)
		paths = append(paths, c.WriteFile(t, fmt.Sprint(i, "/yarn-site.xml"), text))
	}
	jar := product.Jar(t, os.DirFS("testdata/java"), product.Hadoop(t))
	// The cluster's own site files must stay off the class path.
	printed := c.Processes.Start(t, c.Java(t, t.TempDir(), []string{jar}, "PrintSite", paths...)).Succeed(t)

	for _, path := range paths {
		ours, err := siteconf.Load(filepath.Dir(path))
		require.NoError(t, err)
		var names []string
		for line := range strings.Lines(printed) {
			if rest, found := strings.CutPrefix(strings.TrimSpace(line), url.QueryEscape(path)+" "); found {
				key, value, _ := strings.Cut(rest, " ")
				key, _ = url.QueryUnescape(key)
				value, _ = url.QueryUnescape(value)
				names = append(names, key)
				assert.True(t, ours.IsSet(keys.Text(key)), "%s in %s", key, path)
				assert.Equal(t, value, ours.Untrimmed(keys.Verbatim(key)), "%s in %s", key, path)
			}
		}
		assert.Subset(t, names, ours.Keys(""), path)
	}
}
