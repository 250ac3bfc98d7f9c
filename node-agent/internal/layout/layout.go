// Package layout names the directories on a node's disks, which are Hadoop's,
// and removes them.
package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
)

// CheckUser refuses a user name that cannot be one element of a path.
func CheckUser(user string) error {
	if user == "" || user == "." || user == ".." || len(user) > 255 || strings.ContainsAny(user, "/\x00") {
		return fmt.Errorf("the user name %q cannot name a directory", user)
	}
	return nil
}

// User is a user's directory, relative to a local directory.
func User(user string) string { return filepath.Join("usercache", user) }

// App is an application's directory, relative to a local directory.
func App(user string, app yarnid.App) string {
	return filepath.Join(User(user), "appcache", app.String())
}

// AppFiles holds an application's localised files where users are kept apart.
// Its own directory would not do, since its containers can change that.
func AppFiles(user string, app yarnid.App) string {
	return filepath.Join(User(user), "appfiles", app.String())
}

// AnyApp is a pattern for all directories that App and AppFiles name.
const AnyApp = "usercache/*/app*/*"

// Logs is a container's directory, relative to a log directory.
func Logs(id yarnid.Container) string { return filepath.Join(id.Attempt.App.String(), id.String()) }

// Cache is the name of the directory of localised files: in a local directory
// for public ones, and in a user's or an application's for theirs.
const Cache = "filecache"

// Under puts a relative path under each root.
func Under(roots []string, relative string) []string {
	paths := make([]string, len(roots))
	for i, root := range roots {
		paths[i] = filepath.Join(root, relative)
	}
	return paths
}

// Find lists what matches a relative pattern under each root. A root's own
// name is never read as a pattern.
func Find(roots []string, pattern string) []string {
	var paths []string
	for _, root := range roots {
		matches, _ := fs.Glob(os.DirFS(root), pattern)
		for _, match := range matches {
			paths = append(paths, filepath.Join(root, match))
		}
	}
	return paths
}

// Remove deletes trees, even where a container has made a directory read-only.
// It follows no link.
func Remove(paths ...string) error {
	var errs []error
	for _, path := range paths {
		if os.RemoveAll(path) == nil {
			continue
		}
		_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(dir, 0o700)
			}
			return nil
		})
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}
