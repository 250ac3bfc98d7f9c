package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(file), "testdata/"), ".txt")
		for _, p := range playsOf(parseScript(string(text))) {
			t.Run(strings.Join(append([]string{name}, p.choices...), "/"), func(t *testing.T) {
				t.Parallel()
				if problem := perform(p); problem != "" {
					t.Errorf("%s:%s", file, problem)
				}
			})
		}
	}
}

// perform returns the line at which a play fails, why, and the latest history.
func perform(p play) string {
	w := newWorld()
	f := caught(func() {
		w.playLines(p.lines)
		w.drain()
	})
	if f == nil {
		return ""
	}
	return fmt.Sprintf("%d: %s\n%s", w.line, f.message, strings.Join(w.history[max(len(w.history)-40, 0):], "\n"))
}

func TestRunnerNoticesWhatIsWrong(t *testing.T) {
	const scene = "queue a\nnode n1 4g\nrun A 2x1g\n"
	for script, want := range map[string]string{
		"expect A running=3":                      `4: line 4 expects A running=3, but it is "2"`,
		"expect n1 free>=3g":                      `but it is "2048"`,
		"within 3s a allocated<=1g":               `but it is "2048"`,
		"always A running=2\nexit A 1\nlift":      "5: line 4 expects",
		"run A 3x1g":                              "1 of the containers were not granted",
		"refused maximum ask A 1x1g":              "expected a refusal",
		"expect A jogging=2":                      `no measure "jogging"`,
		"expect Z pending=0":                      `no queue, node or application "Z"`,
		"expekt A running=2":                      `no command "expekt"`,
		"expect A running=2\n  expect A killed=1": "no indented lines",
	} {
		assert.Contains(t, perform(playsOf(parseScript(scene + script))[0]), want, script)
	}
}

func TestEveryCombinationIsPlayed(t *testing.T) {
	var got []string
	for _, p := range playsOf(parseScript("each x in 1 2\nvariant left\n  variant in\n  variant out\nvariant right\nwait 1s")) {
		got = append(got, strings.Join(p.choices, " "))
		assert.Equal(t, "wait", p.lines[len(p.lines)-1].words[0])
	}
	assert.Equal(t, []string{"x=1 left in", "x=1 left out", "x=1 right", "x=2 left in", "x=2 left out", "x=2 right"}, got)
}
