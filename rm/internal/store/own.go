package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// ownVersion is the version of our own kinds of record.
const ownVersion = 1

// errNewer stops a recovery: such a record is not damaged, and must be kept.
var errNewer = errors.New("it was written by a newer release")

// Gang is the record of how far an application's gang has come.
type Gang struct {
	Deadline time.Time      `json:"deadline,omitzero"`
	Complete bool           `json:"complete"`
	Over     bool           `json:"over"`
	Unused   map[string]int `json:"unused"`
}

// Node is the record of a node that takes containers.
type Node struct {
	// DrainStarted is zero unless the node is being decommissioned.
	DrainStarted time.Time     `json:"drainStarted,omitzero"`
	DrainTimeout time.Duration `json:"drainTimeoutNanos,omitzero"`
	// ByHand marks a drain that does not depend on the exclude file.
	ByHand bool `json:"byHand,omitzero"`
}

// Labels is the record of the node labels.
type Labels struct {
	Known []string `json:"known"`
	// NonExclusive are among Known. A record without the field has only exclusive labels.
	NonExclusive []string `json:"nonExclusive,omitempty"`
	// Assigned is keyed by node id, or by host:0.
	Assigned map[string]string `json:"assigned"`
}

type envelope[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}

func encodeOwn[T any](value T) ([]byte, error) {
	return json.Marshal(envelope[T]{ownVersion, value})
}

func decodeOwn[T any](data []byte) (value T, err error) {
	var e envelope[json.RawMessage]
	switch err := json.Unmarshal(data, &e); {
	case err != nil:
		return value, err
	case e.Version > ownVersion:
		return value, fmt.Errorf("%w, in version %d", errNewer, e.Version)
	}
	err = json.Unmarshal(e.Value, &value)
	return value, err
}
