package allocfile

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// realFiles is an optional collection of sites' allocation files. Its HADOOP.tsv
// lists the queues that Hadoop made of each, or "refused".
const realFiles = "../../../../../shared/data/allocations"

// harmless are the files that Hadoop refuses only for maxAMShare on a parent or
// an empty ACL.
var harmless = []string{"03", "18", "21", "22"}

func TestRealFilesGiveHadoopsQueues(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(realFiles, "HADOOP.tsv"))
	if err != nil {
		t.Skip("no collection of real files:", err)
	}
	hadoop := map[string][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(line, "\t")
		hadoop[row[0]] = append(hadoop[row[0]], strings.Join(row[1:min(len(row), 4)], " "))
	}
	require.NotEmpty(t, hadoop)
	for name, want := range hadoop {
		data, err := os.ReadFile(filepath.Join(realFiles, name))
		require.NoError(t, err)
		result := Parse(data, Options{})
		if want[0] == "refused" {
			assert.Equal(t, slices.Contains(harmless, name[:2]), result.Config != nil, name)
			assert.NotEmpty(t, result.Findings, name)
			continue
		}
		require.NoError(t, result.Err(name))
		var got []string
		for q := range result.Config.Root.All() {
			got = append(got, q.Name+" "+q.Policy.String()+" "+strconv.Itoa(q.MaxApps))
		}
		assert.ElementsMatch(t, want, got, name)
	}
}
