package auditlog

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"
)

// file is opened for each entry. Entries are few, and so it can be rotated by
// renaming it, with no signal to the daemon.
type file struct {
	path     string
	fallback hclog.Logger
}

// Write hands the entry to the daemon's log if the file will not take it.
func (f *file) Write(entry []byte) (int, error) {
	if err := f.append(entry); err != nil {
		f.fallback.Error("cannot write to the audit log", "cause", err, "entry", strings.TrimSpace(string(entry)))
	}
	return len(entry), nil
}

func (f *file) append(entry []byte) error {
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	_, err = out.Write(entry)
	return errors.Join(err, out.Close())
}

func inDir(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
