package product

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Released returns the fairisle binary of an earlier commit, built from the
// repository's history.
func Released(t testing.TB, commit string) string {
	t.Helper()
	root := Root(t)
	return filepath.Join(cached(t, "released-"+commit, func(dir string) error {
		archive, source := filepath.Join(dir, "source.tar"), filepath.Join(dir, "source")
		if err := errors.Join(run(root, "git", "archive", "--prefix=source/", "-o", archive, commit), os.Mkdir(source, 0o755)); err != nil {
			return err
		}
		if err := run(dir, "tar", "-xf", archive); err != nil {
			return err
		}
		err := run(source, "go", "build", "-buildvcs=false", "-o", filepath.Join(dir, "fairisle"), "./cmd/fairisle")
		return errors.Join(err, os.Remove(archive), os.RemoveAll(source))
	}), "fairisle")
}
