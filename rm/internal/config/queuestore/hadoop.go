package queuestore

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/hadoopfs"
)

const export = "With Hadoop's ResourceManager running, save what `yarn schedulerconf -getconf` prints as capacity-scheduler.xml"

// checkNothingIsLeftBehind keeps a site from starting on a file that Hadoop has long ceased to
// read, and so without the queues and ACLs that it has since been given.
func checkNothingIsLeftBehind(o Options) error {
	switch {
	case o.Class == LevelDB:
		return checkDirectory(o, keys.QueueStoreLevelDBPath, func(name string) bool { return name == "yarn-conf-store" })
	case o.Class == FileSystem:
		return checkDirectory(o, keys.QueueStoreFSPath, func(name string) bool { return strings.HasPrefix(name, "capacity-scheduler.xml.") })
	case o.Class == ZooKeeper && !o.SharedWithHadoop:
		return o.Site.Errorf(keys.QueueStoreClass, "Hadoop's queues in ZooKeeper are read only if the state is kept there too. %s. Then set this key to memory; Fairisle still stores every change", export)
	}
	return nil
}

func checkDirectory(o Options, key keys.Text, isStore func(name string) bool) error {
	dir := o.Site.Get(key)
	// Hadoop's fs store takes a plain path to be on the default file system.
	if l := hadoopfs.Parse(dir); key == keys.QueueStoreFSPath && l.Scheme == "" && hadoopfs.Parse(o.Site.Get(keys.DefaultFS)).Scheme == "hdfs" {
		dir = "hdfs://" + filepath.Join("/", l.Path)
	}
	switch names, err := hadoopfs.List(o.Site, o.As, dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return o.Site.Errorf(key, "Hadoop may have stored queues here, which cannot be told: %w", err)
	case slices.ContainsFunc(names, isStore):
		return o.Site.Errorf(key, "%s holds queues that Hadoop has stored, and Fairisle cannot read them. %s. Then move that directory away", dir, export)
	}
	return nil
}
