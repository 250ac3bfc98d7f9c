package siteconf

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

func prop(key, value string) string {
	return "<property><name>" + key + "</name><value>" + value + "</value></property>"
}

// site puts each part on a line of its own, from line 2.
func site(parts ...string) string {
	return "<configuration>\n" + strings.Join(parts, "\n") + "\n</configuration>"
}

func loadFiles(t *testing.T, files map[string]string) (*Conf, error) {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return Load(dir)
}

func TestLaterValuesWinUnlessFinal(t *testing.T) {
	c, err := loadFiles(t, map[string]string{
		"core-site.xml": site(prop("a", "core"), prop("kept", "core"),
			`<property><name>b</name><value>core</value><final>true</final></property>`,
			`<property name="fs.default.name" value="hdfs://nn" final="true"/>`),
		"mapred-site.xml": site(prop("yarn.acl.enable", "true")),
		"yarn-site.xml": site(prop("\n a ", " yarn "), prop("b", "yarn"), prop("fs.defaultFS", "file:///"),
			prop("kept", ""), prop("yarn.admin.acl", " ops"), prop("yarn.scheduler.fair.user-as-default-queue", "no")),
	})
	require.NoError(t, err)
	assert.Equal(t, "yarn", c.Get(keys.Text("a")))
	assert.Equal(t, "core", c.Get(keys.Text("b")))
	assert.Equal(t, "core", c.Get(keys.Text("kept")), "an empty value sets nothing")
	assert.Equal(t, "hdfs://nn", c.Get(keys.Text("fs.defaultFS")))
	assert.Equal(t, " ops", c.Untrimmed("yarn.admin.acl"))
	assert.False(t, c.Bool("yarn.acl.enable"))
	assert.True(t, c.Bool("yarn.scheduler.fair.user-as-default-queue"))
	warnings := strings.Join(c.Warnings(), "\n")
	assert.Contains(t, warnings, "yarn-site.xml:4: b was declared final")
	assert.Contains(t, warnings, "mapred-site.xml:2: yarn.acl.enable has no effect")
	assert.Contains(t, warnings, `"no" is neither true nor false`)
}

func TestVariables(t *testing.T) {
	t.Setenv("SITECONF_SET", "x")
	t.Setenv("SITECONF_EMPTY", "")
	base := FromMap(map[string]string{"host": "rm", "which": "host", "loop": "${pool}${pool}", "pool": "${loop}"})
	for value, want := range map[string]string{
		"${host}:1":                 "rm:1",
		"${${which}}":               "rm",
		"${nothing}/${host}":        "${nothing}/${host}",
		"${env.SITECONF_SET}":       "x",
		"${env.SITECONF_UNSET-a-b}": "a-b",
		"${env.SITECONF_EMPTY-d}":   "",
		"${env.SITECONF_EMPTY:-d}":  "d",
		"${hadoop.tmp.dir}":         "/tmp/hadoop-" + UserName(),
		"$HOME ${ a}":               "$HOME ${ a}",
		"${loop}":                   "${loop}",
	} {
		assert.Equal(t, want, base.With(map[string]string{"key": value}).Get(keys.Text("key")), value)
	}
}

func TestIncludes(t *testing.T) {
	c, err := loadFiles(t, map[string]string{
		"yarn-site.xml": site(`<xi:include href="sub/a.xml"><xi:fallback>`+prop("unused", "1")+`</xi:fallback></xi:include>`,
			`<xi:include href="absent.xml"><xi:fallback>`+prop("fallback", "1")+`</xi:fallback></xi:include>`),
		"sub/a.xml": site(`<xi:include href="b.xml"/>`),
		"sub/b.xml": prop("deep", "1"),
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"deep", "fallback"}, c.Keys(""))
}

func TestBadFilesAreRefusedWithFileAndLine(t *testing.T) {
	for content, want := range map[string]string{
		site(`<xi:include href="absent.xml"/>`):           `yarn-site.xml:2: the included file "absent.xml" does not exist`,
		site(`<xi:include href="yarn-site.xml"/>`):        "includes itself",
		site(`<xi:include href="http://site.invalid/"/>`): "only local files",
		"":                 "yarn-site.xml:1: the file is empty",
		site("<property>"): "yarn-site.xml:3: </configuration> does not close <property> from line 2",
	} {
		_, err := loadFiles(t, map[string]string{"yarn-site.xml": content})
		assert.ErrorContains(t, err, want)
	}
	_, err := Load(filepath.Join(t.TempDir(), "absent"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestReaderGathersErrorsWithTheirPlace(t *testing.T) {
	c, err := loadFiles(t, map[string]string{"yarn-site.xml": site(prop("n", "8g"), prop("big", "4294967296"), prop("addr", "${rm}:1"))})
	require.NoError(t, err)
	r := c.Reader()
	r.Int("n")
	r.Int("big")
	r.Address("addr")
	r.Float("absent")
	assert.ErrorContains(t, r.Err(), `yarn-site.xml:2: n: "8g" is not a whole number`)
	assert.ErrorContains(t, r.Err(), `yarn-site.xml:3: big: "4294967296" is not a whole number that fits 32 bits`)
	assert.ErrorContains(t, r.Err(), `yarn-site.xml:4: addr: "${rm}:1" is not an address`)
	assert.ErrorContains(t, r.Err(), `absent: it has no value`)
}

func TestTypedValues(t *testing.T) {
	r := FromMap(map[string]string{
		"hex": "-0x10", "octal": "010", "float": "0.5f", "bare": "1500", "days": "7d", "mixed": "1h30m",
		"never": "9223372036854775807", "list": " a,\n b ,,c\n", "bind": "0.0.0.0",
		"yarn.resourcemanager.hostname": "rm", "yarn.resourcemanager.admin.address": "[::1]",
	}).Reader()
	assert.Equal(t, -16, r.Int("hex"))
	assert.Equal(t, 10, r.Int("octal"))
	assert.Equal(t, 0.5, r.Float("float"))
	assert.Equal(t, 1500*time.Millisecond, r.Duration(keys.Millis("bare")))
	assert.Equal(t, 7*24*time.Hour, r.Duration(keys.Seconds("days")))
	assert.Equal(t, 90*time.Minute, r.Duration(keys.Seconds("mixed")))
	assert.Equal(t, time.Duration(math.MaxInt64).Truncate(time.Second), r.Duration(keys.Seconds("never")))
	assert.Equal(t, []string{"a", "b", "c"}, r.List("list"))
	assert.Equal(t, "rm:8032", r.ListenAddress("yarn.resourcemanager.address", "unset"))
	assert.Equal(t, "0.0.0.0:8032", r.ListenAddress("yarn.resourcemanager.address", "bind"))
	assert.Equal(t, "[::1]:8033", r.Address("yarn.resourcemanager.admin.address"))
	assert.NoError(t, r.Err())
}

func TestAWrittenFileReadsBack(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, WriteFile(filepath.Join(dir, "core-site.xml"), map[string]string{"k": " <a> & \"b\"\n"}))
	t.Setenv("HADOOP_CONF_DIR", dir)
	c, err := Load("")
	require.NoError(t, err)
	assert.Equal(t, " <a> & \"b\"\n", c.Untrimmed("k"))
	assert.Equal(t, dir, c.Dir())
}

func TestReloadSeesChangesAndKeepsOverrides(t *testing.T) {
	c, err := loadFiles(t, map[string]string{"core-site.xml": site(prop("a", "old"), prop("gone", "1")), "extra.xml": site(prop("x", "1"))})
	require.NoError(t, err)
	require.NoError(t, WriteFile(filepath.Join(c.Dir(), "core-site.xml"), map[string]string{"a": "new", "b": "file"}))

	fresh, err := c.With(map[string]string{"b": "override"}).Reload()
	require.NoError(t, err)
	assert.Equal(t, []string{"new", "override", "", ""}, []string{fresh.Get(keys.Text("a")), fresh.Get(keys.Text("b")), fresh.Get(keys.Text("gone")), fresh.Get(keys.Text("x"))})

	extra, err := c.LoadFile("extra.xml")
	require.NoError(t, err)
	assert.Equal(t, []string{"x"}, extra.Keys(""))
	absent, err := c.LoadFile("absent.xml")
	require.NoError(t, err)
	assert.Empty(t, absent.Keys(""))
}

func TestADirectoryWithoutSiteFilesGetsAWarning(t *testing.T) {
	c, err := loadFiles(t, map[string]string{"conf/yarn-site.xml": site()})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(c.Warnings(), "\n"), "is it the right directory?")

	c, err = Load(filepath.Join(c.Dir(), "conf"))
	require.NoError(t, err)
	assert.Empty(t, c.Warnings())
}
