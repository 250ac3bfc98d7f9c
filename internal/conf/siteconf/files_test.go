package siteconf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

// realFiles is an optional collection of sites' yarn-site.xml files.
const realFiles = "../../../../shared/data/yarn-site"

func TestRealFilesLoad(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(realFiles, "*.xml"))
	if len(paths) == 0 {
		t.Skip("no collection of real files in", realFiles)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		c, err := loadFiles(t, map[string]string{"yarn-site.xml": string(data)})
		require.NoError(t, err, path)
		assert.NotEmpty(t, c.Keys("yarn."), path)
		r := c.Reader()
		assert.NotEmpty(t, r.Address("yarn.resourcemanager.address"), path)
		assert.Positive(t, r.Int("yarn.scheduler.maximum-allocation-mb"), path)
		assert.NoError(t, r.Err(), path)
	}
}

func FuzzValues(f *testing.F) {
	f.Add("${b}:${env.X:-1}", "[::1]")
	f.Add("-0x10", "${a}${a}")
	f.Fuzz(func(t *testing.T, a, b string) {
		if strings.Contains(a+b, "include") {
			t.Skip("an include would read outside the test's directory")
		}
		c, err := loadFiles(t, map[string]string{"yarn-site.xml": site(`<property name="a"><value>`+a+`</value></property>`, prop("b", b))})
		if err != nil {
			require.ErrorContains(t, err, "yarn-site.xml:")
			return
		}
		r := c.Reader()
		require.Equal(t, r.Address("a") == "", r.Err() != nil)
		r.Int("a")
		r.Duration(keys.Millis("a"))
		require.LessOrEqual(t, len(r.Get(keys.Text("a"))), max(maxValueSize, 4*len(a)))
	})
}
