package rm

import (
	"github.com/fairisle/fairisle/internal/statedir"
	"github.com/fairisle/fairisle/rm/internal/store"
	"github.com/fairisle/fairisle/rm/internal/store/boltstore"
)

// openStore opens the local store. In ZooKeeper each term opens its own.
func (r *ResourceManager) openStore() (store.Store, error) {
	if r.settings.StateDir == "" || r.ha != nil {
		return store.Discard{}, nil
	}
	dir, err := r.stateDir()
	if err != nil {
		return nil, err
	}
	if statedir.Temporary(dir) {
		r.log.Warn("a reboot or a cleaner may empty the state directory, and take every application and label with it; see "+statedir.Key, "dir", dir)
	}
	r.log.Info("keeping state", "dir", dir)
	return boltstore.Open(dir)
}

// stateDir also brings along what an earlier start left in a place that does not last.
func (r *ResourceManager) stateDir() (string, error) {
	if r.settings.Unplaced == nil {
		return r.settings.StateDir, nil
	}
	place, err := statedir.Lasting().ForResourceManager(*r.settings.Unplaced)
	if err != nil || place.Former == "" {
		return place.Dir, err
	}
	moved, err := boltstore.TakeOver(place.Dir, place.Former)
	if moved {
		r.log.Info("moved the state to a directory that lasts", "from", place.Former, "to", place.Dir)
	}
	return place.Dir, err
}
