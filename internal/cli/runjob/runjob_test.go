package runjob

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// launchAsANode returns the log directory and the exit status.
func launchAsANode(t *testing.T, words ...string) (logs string, status int) {
	line, err := commandLine(words)
	require.NoError(t, err)
	logs = filepath.Join(t.TempDir(), "the node's logs")
	require.NoError(t, os.Mkdir(logs, 0o755))
	line = strings.NewReplacer("<LOG_DIR>", logs, "<CPS>", ":", "<ADD_OPENS>", "", "{{", "$", "}}", "").Replace(line)
	shell := exec.Command("bash", "-c", `exec bash -c "`+line+`"`)
	out, _ := shell.CombinedOutput()
	require.Empty(t, string(out))
	return logs, shell.ProcessState.ExitCode()
}

func TestOnlyAProgramThatCannotBeExecutedLeavesAMark(t *testing.T) {
	for _, c := range []struct {
		words  []string
		status int
		marked bool
	}{
		{[]string{"no-such-program"}, 127, true},
		{[]string{"/no/such/program"}, 127, true},
		{[]string{os.DevNull}, 126, true},
		{[]string{"sh", "-c", "no-such-program"}, 127, false},
		{[]string{"false"}, 1, false},
	} {
		logs, status := launchAsANode(t, c.words...)
		assert.Equal(t, c.status, status, c.words)
		_, err := os.Stat(filepath.Join(logs, noProgramFile))
		assert.Equal(t, c.marked, err == nil, c.words)
	}
}

func TestWordsSurviveANodesRewritingAndBothShells(t *testing.T) {
	var everyByte []byte
	for b := 1; b < 256; b++ {
		everyByte = append(everyByte, byte(b))
	}
	words := []string{
		"", "two  words", `"double" 'single'`, "$HOME ${x} $(id) `id`", `\ \\ \n \x41 \`, "* ? ~ #", "a;b|c&d", "line\nbreak\n",
		`{"a":{"b":{{X}}}}`, "<LOG_DIR> <CPS> <ADD_OPENS>", "日本語", "-n", string(everyByte),
	}
	logs, status := launchAsANode(t, append([]string{"printf", `%s\0`}, words...)...)
	require.Zero(t, status)
	got, err := os.ReadFile(filepath.Join(logs, "stdout"))
	require.NoError(t, err)
	assert.Equal(t, append(words, ""), strings.Split(string(got), "\x00"))
}

func TestCommandTooLongForANodeIsRefused(t *testing.T) {
	_, err := commandLine([]string{"echo", strings.Repeat("$", 30<<10)})
	assert.ErrorContains(t, err, "put it in a script")
}

func TestCopiesDoNotWriteIntoEachOthersLines(t *testing.T) {
	var out strings.Builder
	shared := &stream{out: &out}
	a, b := &lineWriter{out: shared, prefix: "[0] "}, &lineWriter{out: shared, prefix: "[1] "}
	fmt.Fprint(a, "one\ntw")
	fmt.Fprint(b, "\nunfinished")
	fmt.Fprint(a, "o\n")
	a.flush()
	b.flush()
	assert.Equal(t, "[0] one\n[1] \n[0] two\n[1] unfinished\n", out.String())
}

func TestEndlessLineIsNotKeptBack(t *testing.T) {
	var out strings.Builder
	w := &lineWriter{out: &stream{out: &out}, prefix: "[0] "}
	fmt.Fprint(w, strings.Repeat("x", maxLine+1))
	assert.Equal(t, len("[0] \n")+maxLine+1, out.Len())
}

func TestFailedWriteEndsTheJob(t *testing.T) {
	reader, writer := io.Pipe()
	full := errors.New("disk full")
	reader.CloseWithError(full)
	var cause error
	newConsole(io.Discard, writer, func(err error) { cause = err }).say("news")
	assert.Equal(t, full, cause)
}
