package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

const (
	managerPrefix = "rm-"
	clusterFile   = "cluster.json"
)

// Cluster tells one cluster's directory from another's. It is known by its
// configuration directory, or failing that by all the rest, so that a site may
// either edit its configuration or move it.
type Cluster struct {
	ConfDir string `json:"confDir"`
	// Address is the ResourceManager's, as configured.
	Address string `json:"address"`
	ID      string `json:"id"`
	// Default is what the state directory would be by hadoop.tmp.dir.
	Default string `json:"default"`
}

func (c Cluster) sameConfDir(other Cluster) bool {
	return c.ConfDir != "" && c.ConfDir == other.ConfDir
}

// samePlace is false for a port that is chosen freely, which any number may ask for.
func (c Cluster) samePlace(other Cluster) bool {
	return !strings.HasSuffix(c.Address, ":0") && c.Address == other.Address && c.ID == other.ID && c.Default == other.Default
}

// ForResourceManager finds or makes a cluster's directory.
func (roots Roots) ForResourceManager(c Cluster) (Place, error) {
	if !Temporary(c.Default) || len(roots) == 0 {
		return Place{Dir: c.Default}, nil
	}
	dir, err := roots.find(c)
	if err == nil && dir == "" {
		dir, err = c.makeDir(roots[0])
	}
	if err != nil {
		return Place{}, fmt.Errorf("choosing the state directory, since %s is not set: %w", keys.StateDir, err)
	}
	return Place{Dir: dir, Former: c.Default}, nil
}

func (c Cluster) makeDir(root string) (string, error) {
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(root, managerPrefix)
	if err != nil {
		return "", err
	}
	return dir, c.Claim(dir)
}

// find returns "" if the cluster has no directory yet.
func (roots Roots) find(c Cluster) (found string, unknown error) {
	for _, root := range roots {
		entries, _ := os.ReadDir(root) // It need not exist yet.
		for _, entry := range entries {
			dir := filepath.Join(root, entry.Name())
			if !strings.HasPrefix(entry.Name(), managerPrefix) || !Owned(dir) {
				continue
			}
			switch other, err := readCluster(dir); {
			case err != nil:
				unknown = errors.Join(unknown, err)
			case c.sameConfDir(other):
				return dir, nil
			case found == "" && c.samePlace(other):
				found = dir
			}
		}
	}
	if found != "" {
		return found, nil
	}
	return "", unknown
}

// readCluster fails if a directory holds state and does not say whose.
func readCluster(dir string) (c Cluster, err error) {
	path := filepath.Join(dir, clusterFile)
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if stores, _ := filepath.Glob(filepath.Join(dir, "*.db")); err != nil && len(stores) > 0 {
		return c, fmt.Errorf("%s is missing or damaged (%w); set %s to %s if that is this cluster's state, or else move it away", path, err, keys.StateDir, dir)
	}
	return c, nil
}

// Claim notes whose a directory is, so that it follows an edit or a move of the
// configuration. The caller must hold the lock of the store there: a copy of a running
// cluster's configuration finds the same directory, and must not take it.
func (c Cluster) Claim(dir string) error {
	temp, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(json.NewEncoder(temp).Encode(c), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return errors.Join(os.Rename(temp.Name(), filepath.Join(dir, clusterFile)), Sync(dir), Sync(filepath.Dir(dir)))
}

// Sync makes a directory's entries outlast a power cut.
func Sync(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
