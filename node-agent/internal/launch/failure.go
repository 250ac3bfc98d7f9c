package launch

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fairisle/fairisle/node-agent/internal/nofollow"
)

// Failure words the diagnostics of a command that exited with a non-zero code,
// as Hadoop does: the code, then the last tailBytes of prelaunch.err and of the
// newest file whose name holds "stderr".
func Failure(code int32, logDir string, tailBytes int64) string {
	text := fmt.Sprintf("Container exited with a non-zero exit code %d.", code)
	for _, name := range []string{prelaunchErr, newestStderr(logDir)} {
		if end := tail(logDir, name, tailBytes); end != "" {
			text += fmt.Sprintf("\nLast %d bytes of %s :\n%s", tailBytes, name, end)
		}
	}
	return text
}

func newestStderr(logDir string) string {
	entries, _ := os.ReadDir(logDir)
	var newest fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.Contains(strings.ToLower(entry.Name()), "stderr") && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest = info
		}
	}
	if newest == nil {
		return ""
	}
	return newest.Name()
}

// tail reads the container's own regular files only: it could have left a pipe
// that never ends, or a link to a file that it may not read.
func tail(logDir, name string, limit int64) string {
	file, err := nofollow.Open(filepath.Dir(logDir), filepath.Base(logDir), name)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-limit), limit))
	return strings.ToValidUTF8(string(data), "\uFFFD")
}
