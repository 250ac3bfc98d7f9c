package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/conf/statedir"
	"github.com/fairisle/fairisle/node-agent/internal/atomicfile"
)

// TakeOver moves the store of the agent that uses localDirs from under a former
// parent, unless it has one under the present parent.
//
// The supervisors' handles stay where they are, until their containers end: a FIFO
// cannot move to another file system, and a supervisor writes its result to the
// path that it was given.
func TakeOver(place statedir.Place, localDirs []string, log hclog.Logger) error {
	if !statedir.Owned(place.Former) {
		return nil
	}
	choosing, err := lockParent(place.Dir)
	if err != nil {
		return err
	}
	defer unlock(choosing)
	to, present, err := choose(place.Dir, localDirs)
	if err != nil || present.Version > 0 {
		return err
	}
	from, node, err := choose(place.Former, localDirs)
	if err != nil || node.Version == 0 {
		return err
	}
	held, err := lock(from, syscall.LOCK_NB)
	if err != nil {
		return inUse(from, &node, err)
	}
	defer unlock(held)

	node.FormerHandles = filepath.Join(from, supervisorsDir)
	if err := copyStore(from, to, &node); err != nil {
		return fmt.Errorf("moving %s to %s: %w", from, to, err)
	}
	log.Info("moved the state to a directory that lasts", "from", from, "to", to)
	// The node's record goes last, since records without one are damage.
	return errors.Join(os.RemoveAll(filepath.Join(from, appsDir)), os.RemoveAll(filepath.Join(from, containersDir)), os.Remove(filepath.Join(from, nodeFile)))
}

// copyStore makes a store that appears whole or not at all.
func copyStore(from, to string, node *Node) error {
	temp, err := os.MkdirTemp(filepath.Dir(to), ".new-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	for _, sub := range []string{appsDir, containersDir} {
		if err := os.CopyFS(filepath.Join(temp, sub), os.DirFS(filepath.Join(from, sub))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := errors.Join(os.Mkdir(filepath.Join(temp, supervisorsDir), 0o700), atomicfile.WriteSynced(filepath.Join(temp, nodeFile), node), os.RemoveAll(to)); err != nil {
		return err
	}
	return os.Rename(temp, to)
}

// forgetFormerHandles stops looking in a former place once nothing is left there.
func (s *Store) forgetFormerHandles() {
	if former := s.node.FormerHandles; former != "" && (!statedir.Owned(former) || isEmpty(former)) {
		s.node.FormerHandles = ""
	}
}
