package unpack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// checkLinks judges the symbolic links once all exist, because a later one can
// change where an earlier one leads.
func checkLinks(root *os.Root, allowed []string) error {
	return filepath.WalkDir(root.Name(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		name := strings.TrimPrefix(path, root.Name()+"/")
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		leaves := filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) || escapes(root, name)
		if leaves && !leadsInto(path, allowed) {
			return fmt.Errorf("archive entry %q is a symbolic link to %q, which %w", name, target, ErrOutside)
		}
		return nil
	})
}

// escapes says whether following name leaves root. That is the one failure
// which os.Root does not report as a system error.
func escapes(root *os.Root, name string) bool {
	_, err := root.Stat(name)
	var errno syscall.Errno
	return err != nil && !errors.As(err, &errno)
}

func leadsInto(link string, dirs []string) bool {
	end, err := filepath.EvalSymlinks(link)
	return err == nil && slices.ContainsFunc(dirs, func(dir string) bool {
		dir, err := filepath.EvalSymlinks(dir)
		return err == nil && strings.HasPrefix(end+"/", strings.TrimSuffix(dir, "/")+"/")
	})
}
