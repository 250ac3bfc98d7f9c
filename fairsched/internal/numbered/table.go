// Package numbered is a map for keys that are handed out in sequence. Neighbours
// share a page, so a hundred thousand items need few hashes and few cache lines.
package numbered

const pageSize = 16

// Key is a number within a series.
type Key struct{ Series, Number int64 }

func (k Key) split() (page Key, slot int64) {
	slot = k.Number & (pageSize - 1)
	return Key{k.Series, k.Number - slot}, slot
}

type page[T any] [pageSize]*T

// Table maps keys to items. The zero Table is empty.
type Table[T any] struct{ pages map[Key]*page[T] }

// Get returns the item with the key, or nil.
func (t *Table[T]) Get(key Key) *T {
	at, slot := key.split()
	if p := t.pages[at]; p != nil {
		return p[slot]
	}
	return nil
}

// Put stores an item.
func (t *Table[T]) Put(key Key, item *T) {
	at, slot := key.split()
	p := t.pages[at]
	if p == nil {
		if t.pages == nil {
			t.pages = map[Key]*page[T]{}
		}
		p = new(page[T])
		t.pages[at] = p
	}
	p[slot] = item
}

// Delete forgets a key, and its page if that is now empty.
func (t *Table[T]) Delete(key Key) {
	at, slot := key.split()
	if p := t.pages[at]; p != nil {
		if p[slot] = nil; *p == (page[T]{}) {
			delete(t.pages, at)
		}
	}
}

// Detach gives a shallow copy of a table pages of its own, with each item replaced
// by its twin.
func (t *Table[T]) Detach(twin func(*T) *T) {
	originals := t.pages
	t.pages = make(map[Key]*page[T], len(originals))
	for at, original := range originals {
		p := *original
		for slot, item := range p {
			if item != nil {
				p[slot] = twin(item)
			}
		}
		t.pages[at] = &p
	}
}
