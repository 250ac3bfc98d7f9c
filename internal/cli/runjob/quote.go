package runjob

import (
	"fmt"
	"strings"
)

// maxCommandLine is just under the 128 KiB that Linux allows one argument,
// which is how a node hands the command to bash.
const maxCommandLine = 120 << 10

// noProgramFile appears among a container's logs if its program could not be executed.
const noProgramFile = "not-started"

// commandLine writes a launch command that gives a program exactly these words.
//
// A node first rewrites <LOG_DIR>, {{ and the like, then puts the command between
// double quotes for one shell, which passes it to another. The second shell must
// see $'...' with every special byte as \xNN. That leaves nothing to rewrite, and
// only the $ and the backslashes to hide from the first.
func commandLine(words []string) (string, error) {
	var line strings.Builder
	// With execfail, the shell lives on after an exec that fails.
	line.WriteString("shopt -s execfail; exec --")
	for _, word := range words {
		line.WriteString(` \$'`)
		for _, b := range []byte(word) {
			if b >= ' ' && b <= '~' && strings.IndexByte("\"'`$\\!<>{}", b) < 0 {
				line.WriteByte(b)
			} else {
				fmt.Fprintf(&line, `\\x%02x`, b)
			}
		}
		line.WriteByte('\'')
	}
	if line.Len() > maxCommandLine {
		return "", fmt.Errorf("the command takes %d KB once quoted, and a node can start %d KB; put it in a script", line.Len()>>10, maxCommandLine>>10)
	}
	return line.String() + ` 1>\"<LOG_DIR>/stdout\" 2>\"<LOG_DIR>/stderr\"; status=\$?; : >\"<LOG_DIR>/` + noProgramFile + `\"; exit \$status`, nil
}
