package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/fairisle/fairisle/node-agent/internal/account"
)

// CheckLinkNames refuses resource names that would put a link anywhere but in
// the container's own working directory.
func CheckLinkNames(names []string) error {
	links := map[string]string{}
	for _, name := range names {
		clean := filepath.Clean(name)
		switch {
		case !filepath.IsLocal(name) || clean == ".":
			return fmt.Errorf("resource name %q points outside the container's directory", name)
		case clean == scriptFile || clean == tokensFile || clean == "tmp":
			return fmt.Errorf("resource name %q is taken by a file that every container has", name)
		}
		links[clean] = name
	}
	for clean, name := range links {
		if isWildcard(name) {
			continue
		}
		for dir := filepath.Dir(clean); dir != "."; dir = filepath.Dir(dir) {
			if other, ok := links[dir]; ok {
				return fmt.Errorf("resource name %q points outside the container's directory, into resource %q", name, other)
			}
		}
	}
	return nil
}

// isWildcard is true of a name that stands for each file in its resource.
func isWildcard(name string) bool { return filepath.Base(name) == "*" }

// makeLinks goes through root, which keeps one link from being made through
// another. That would put it in a cache that other containers share.
func makeLinks(root *os.Root, all map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		err := root.MkdirAll(filepath.Dir(name), 0o710)
		if err == nil {
			err = root.Symlink(all[name], name)
		}
		if err != nil {
			return fmt.Errorf("linking resource %q: %w", name, err)
		}
	}
	return nil
}

// expandWildcards lets a resource that is named outright win over a file that
// a wildcard brings.
func expandWildcards(as *account.Account, links map[string]string) (map[string]string, error) {
	all := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		if !isWildcard(name) {
			all[filepath.Clean(name)] = links[name]
			continue
		}
		files, err := as.ReadDir(links[name])
		if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
			return nil, fmt.Errorf("resource %q must be a directory: %w", name, pathErr.Err)
		} else if err != nil {
			return nil, err
		}
		for _, file := range files {
			if _, taken := all[file]; !taken {
				all[file] = filepath.Join(links[name], file)
			}
		}
	}
	return all, nil
}
