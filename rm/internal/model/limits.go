package model

import "fmt"

// These bound, in bytes, the texts that a user may have us keep, and repeat to
// everyone who lists applications.
const (
	MaxPlaceName = 1 << 10
	MaxText      = 64 << 10
)

// EntryBytes is about what an entry of a list, or a row of asks, takes in memory
// beside its text. An empty one is two bytes on the wire.
const EntryBytes = 100

// CheckLength refuses a text of more than most bytes.
func CheckLength(what, text string, most int) error {
	if len(text) > most {
		return fmt.Errorf("%s has %d bytes, and %d are allowed", what, len(text), most)
	}
	return nil
}
