package store

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Batch is a set of changes, as plain values that are cheap to gather under a
// lock and can be encoded outside it.
type Batch struct {
	Apps     []App
	Attempts []Attempt
	Gangs    map[yarnid.App]Gang
	// Nodes holds nil for a node that no longer takes containers.
	Nodes    map[string]*Node
	Labels   *Labels
	AMRMKeys *token.Keys
	Alive    time.Time
	// Encoded holds records that are ready to write, and nil for those to delete.
	Encoded map[Key][]byte
	// Deleted lists an application after its attempts. It is applied first, so an
	// application that is deleted and submitted again is kept.
	Deleted []Key
}

// Encode returns the records in the order in which to write them. Its error is an
// Unwritten, and the records are then those of the other subjects.
func (b *Batch) Encode(types resource.Types) ([]Record, error) {
	var records []Record
	unwritten := Unwritten{}
	put := func(key Key) func([]byte, error) {
		return func(value []byte, err error) {
			if records = append(records, Record{Key: key, Value: value}); err != nil {
				unwritten[key.Subject()] = err
			}
		}
	}
	for _, key := range b.Deleted {
		put(key)(nil, nil)
	}
	for i := range b.Apps {
		put(AppKey(b.Apps[i].ID))(b.Apps[i].encode())
	}
	for i := range b.Attempts {
		put(AttemptKey(b.Attempts[i].ID))(b.Attempts[i].encode(types))
	}
	for id, gang := range b.Gangs {
		put(GangKey(id))(encodeOwn(gang))
	}
	for id, node := range b.Nodes {
		if node != nil {
			put(Key{KindNode, id})(encodeOwn(node))
		} else {
			put(Key{KindNode, id})(nil, nil)
		}
	}
	for key, value := range b.Encoded {
		put(key)(value, nil)
	}
	if b.Labels != nil {
		put(Key{Kind: KindLabels})(encodeOwn(b.Labels))
	}
	if keys := b.AMRMKeys; keys != nil {
		put(Key{Kind: KindAMRMKeys})(proto.Marshal(&yarnpb.AMRMTokenSecretManagerState{CurrentMasterKey: keys.Current, NextMasterKey: keys.Next}))
	}
	if !b.Alive.IsZero() {
		put(Key{Kind: KindAlive})(encodeOwn(b.Alive))
	}
	if len(unwritten) > 0 {
		return slices.DeleteFunc(records, func(r Record) bool { return unwritten[r.Subject()] != nil }), unwritten
	}
	return records, nil
}
