// Package atomicfile reads and writes small JSON records so that a crash
// leaves either the old record or the new one.
package atomicfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write replaces the file at path with value, readable by its owner only.
//
// It does not sync. The records describe running processes, so they need to
// outlive the agent but not the machine; a reader must expect a damaged record
// after a power cut.
func Write[T any](path string, value T) error { return write(path, value, false) }

// WriteSynced is Write for a record that a power cut must leave whole.
func WriteSynced[T any](path string, value T) error { return write(path, value, true) }

func write[T any](path string, value T, sync bool) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	if _, err = temp.Write(data); err == nil && sync {
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// Read returns the record at path.
func Read[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}
