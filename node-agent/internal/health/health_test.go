package health

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFullDiskComesBackOnlyBelowTheWatermark(t *testing.T) {
	d := NewDisks("local-dirs", []string{t.TempDir()}, DiskLimits{MaxUsedPercent: 100})
	d.limits = DiskLimits{MaxUsedPercent: 90, ResumeUsedPercent: 80, MinFreeMB: 10, ResumeFreeMB: 20}
	for i, step := range []struct {
		used    float64
		freeMB  int64
		healthy bool
	}{{85, 99, true}, {91, 99, false}, {85, 99, false}, {80, 99, true}, {1, 15, true}, {1, 9, false}, {1, 15, false}, {1, 20, true}} {
		d.space = func(string) (float64, int64, error) { return step.used, step.freeMB, nil }
		d.Check()
		healthy, report := d.Status()
		assert.Equal(t, step.healthy, healthy, "step %d: %s", i, report)
	}
}

func TestABadDirectoryIsSkippedUntilTooFewAreLeft(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, os.WriteFile(top+"/bad", nil, 0o600))
	dirs := []string{top + "/a", top + "/bad", top + "/b"}
	d := NewDisks("log-dirs", dirs, DiskLimits{MaxUsedPercent: 100, MinHealthy: 0.5})

	first, _ := d.Pick()
	second, _ := d.Pick()
	assert.ElementsMatch(t, []string{dirs[0], dirs[2]}, []string{first, second})
	healthy, report := Checks{d, &Script{}}.Status()
	assert.True(t, healthy)
	assert.Contains(t, report, "1/3 log-dirs are bad: "+dirs[1]+" cannot be made")

	healthy, _ = Checks{NewDisks("log-dirs", dirs, DiskLimits{MaxUsedPercent: 100, MinHealthy: 0.7}), d}.Status()
	assert.False(t, healthy)
}

func TestWhatAScriptSaysOfTheNode(t *testing.T) {
	check := func(text string, timeout time.Duration) string {
		path := filepath.Join(t.TempDir(), "check")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		s := &Script{Path: "/bin/sh", Args: []string{path}, Timeout: timeout}
		s.Check(t.Context())
		healthy, report := s.Status()
		assert.Equal(t, report == "", healthy)
		return report
	}
	assert.Equal(t, "ok\r\nERROR disk", check(`printf 'ok\r\nERROR disk\r\n'`, time.Minute))
	assert.Empty(t, check(`echo no ERROR here`, time.Minute))
	assert.Empty(t, check(`echo ERROR; exit 1`, time.Minute), "the script is at fault")
	assert.Contains(t, check(`sleep 600`, 10*time.Millisecond), "timed out")
	assert.Len(t, check(`echo ERROR; head -c 1000000 /dev/zero`, time.Minute), maxOutput)
}

func TestAScriptWithoutAnInterpreterLineIsRunByTheShell(t *testing.T) {
	path := filepath.Join(t.TempDir(), "check")
	require.NoError(t, os.WriteFile(path, []byte(`echo "$1 in $2"`), 0o700))
	for word, want := range map[string]string{"fine": "", "ERROR": "ERROR in sda"} {
		s := &Script{Path: path, Args: []string{word, "sda"}, Timeout: time.Minute}
		s.Check(t.Context())
		_, report := s.Status()
		assert.Equal(t, want, report)
	}
}
