package queuestore

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// Class is a value of yarn.scheduler.configuration.store.class. All but File turn the API on, and
// differ only in where Hadoop would keep the properties.
type Class string

// The classes of store.
const (
	File       Class = "file"
	Memory     Class = "memory"
	LevelDB    Class = "leveldb"
	ZooKeeper  Class = "zk"
	FileSystem Class = "fs"
)

// Settings are the site's choices about the store.
type Settings struct {
	Class Class
	// SharedWithHadoop is set if the state store reads and writes Hadoop's own store of this class.
	SharedWithHadoop bool
	// MaxBytes bounds the record.
	MaxBytes int
}

// On reports whether the queues come from the store.
func (s Settings) On() bool { return s.Class != File }

// ReadSettings leaves its errors in r. FairScheduler has no such store, whatever the site says.
func ReadSettings(r *siteconf.Reader) Settings {
	s := Settings{Class: Class(r.GetOrDefault(keys.QueueStoreClass)), MaxBytes: xmldoc.MaxSize}
	if choice, _ := schedconf.Choose(r.Conf); choice.Policy != schedconf.Capacity {
		s.Class = File
	}
	if !slices.Contains([]Class{File, Memory, LevelDB, ZooKeeper, FileSystem}, s.Class) {
		r.Failf(keys.QueueStoreClass, "%s is not file, memory, leveldb, zk or fs", xmldoc.Quote(string(s.Class)))
	}
	ownPolicy := !strings.HasSuffix(r.GetOrDefault(keys.QueueMutationPolicy), ".DefaultConfigurationMutationACLPolicy")
	if s.On() && ownPolicy && r.Get(keys.AdminACL) == "*" {
		r.Failf(keys.QueueMutationPolicy, "only %s says who may change the queues, and it lets everyone; name the administrators there", keys.AdminACL)
	}
	return s
}
