package store

// Our own kinds of record about the scheduler. Neither has a name.
const (
	// KindPolicy is there while the last leader of ours ran another policy than the fair one.
	KindPolicy Kind = "policy"
	// KindSchedulerConf is there once the site has turned on the scheduler-conf API.
	KindSchedulerConf Kind = "scheduler-conf"
)

// PolicyRecord notes the queue policy, by the name of its Hadoop scheduler.
func PolicyRecord(name string) Record {
	value, _ := encodeOwn(name) // A string cannot fail to encode.
	return Record{Key: Key{Kind: KindPolicy}, Value: value}
}

// SchedulerConf is the record of the properties that stand in for capacity-scheduler.xml.
type SchedulerConf struct {
	// Version is 1 at first, and rises with each change.
	Version int64 `json:"configVersion"`
	// Properties have their variables as they were written.
	Properties map[string]string `json:"properties"`
}

// Record encodes the configuration.
func (c SchedulerConf) Record() Record {
	value, _ := encodeOwn(c) // Strings and numbers cannot fail to encode.
	return Record{Key: Key{Kind: KindSchedulerConf}, Value: value}
}

// DecodeSchedulerConf reads the value of such a record.
func DecodeSchedulerConf(value []byte) (SchedulerConf, error) { return decodeOwn[SchedulerConf](value) }
