package view

import "maps"

// table holds large values by name. The writer overwrites them in place, except for those
// that a reader may have. So a reader gets all of them as of one moment by copying pointers,
// and the writer makes garbage only after a read. Its owner provides the lock.
type table[V any] struct {
	rows map[string]*row[V]
	// snapshots counts the calls of snapshot.
	snapshots uint64
}

type row[V any] struct {
	value V
	// snapshots is the table's when the row was made. Every later snapshot has the row.
	snapshots uint64
}

// overwrite returns the place for the whole of a new value.
func (t *table[V]) overwrite(name string) *V {
	r := t.rows[name]
	if r == nil || r.snapshots != t.snapshots {
		if t.rows == nil {
			t.rows = map[string]*row[V]{}
		}
		r = &row[V]{snapshots: t.snapshots}
		t.rows[name] = r
	}
	return &r.value
}

// snapshot returns rows that can be read without the lock.
func (t *table[V]) snapshot() map[string]*row[V] {
	t.snapshots++
	return maps.Clone(t.rows)
}
