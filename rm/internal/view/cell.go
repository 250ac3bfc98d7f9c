package view

import "sync"

// Cell holds a value that the writer overwrites and readers copy. What the value points
// to must not be changed. A Cell is safe for concurrent use, and starts with the zero value.
type Cell[T any] struct {
	mu    sync.Mutex
	value T
}

// Store takes a pointer because the values are large. It does not keep it.
func (c *Cell[T]) Store(value *T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value = *value
}

// Load returns a copy.
func (c *Cell[T]) Load() T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}
