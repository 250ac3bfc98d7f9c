package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
)

// Subject is the key of what a record is about: its application, or else itself.
// The records of one subject depend on each other, and those of two do not.
func (k Key) Subject() Key {
	if k.Kind == KindGang {
		return Key{KindApp, k.Name}
	}
	if id, err := yarnid.ParseAttempt(k.Name); k.Kind == KindAttempt && err == nil {
		return AppKey(id.App)
	}
	return k
}

// Unwritten is the error of a write that has stored all but some subjects. It has
// the cause for each of those.
type Unwritten map[Key]error

func (u Unwritten) Error() string {
	var lines []string
	for subject, cause := range u {
		lines = append(lines, fmt.Sprintf("%s: %v", subject, cause))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

// WriteApart keeps records that cannot be written from holding up the others. After
// a failure it asks whether the store works at all, and if so writes each half of
// the subjects on its own. The error is an Unwritten unless the store does not work.
func WriteApart(records []Record, write func([]Record) error, works func() bool) error {
	err := write(records)
	if err == nil || len(records) == 0 || !works() {
		return err
	}
	first, second := halve(records)
	if len(first) == 0 {
		// The failure may have been the connection's, which is now mended.
		if err = write(records); err != nil && works() {
			return Unwritten{records[0].Subject(): err}
		}
		return err
	}
	unwritten := Unwritten{}
	for _, half := range [][]Record{first, second} {
		err := WriteApart(half, write, works)
		part, isPart := errors.AsType[Unwritten](err)
		if err != nil && !isPart {
			return err
		}
		maps.Copy(unwritten, part)
	}
	if len(unwritten) == 0 {
		return nil
	}
	return unwritten
}

// halve keeps each subject's records together and in order. With one subject, the
// first half is empty.
func halve(records []Record) (first, second []Record) {
	numbers := map[Key]int{}
	for _, record := range records {
		if _, seen := numbers[record.Subject()]; !seen {
			numbers[record.Subject()] = len(numbers)
		}
	}
	for _, record := range records {
		if numbers[record.Subject()] < len(numbers)/2 {
			first = append(first, record)
		} else {
			second = append(second, record)
		}
	}
	return first, second
}
