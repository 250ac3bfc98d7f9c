// Package state is what an agent keeps on disk for its successor:
//
//	node.json                      the format's version, directories, ports and keys
//	apps/APPLICATION.json
//	containers/CONTAINER.json
//	supervisors/CONTAINER/         the handle of package supervise
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/atomicfile"
)

const (
	version = 1

	nodeFile       = "node.json"
	appsDir        = "apps"
	containersDir  = "containers"
	supervisorsDir = "supervisors"
)

// Store is one agent's state, locked against other agents.
type Store struct {
	dir  string
	lock *os.File
	log  hclog.Logger

	mu   sync.Mutex
	node Node
}

// Open finds, under parent, the store of the agent that uses localDirs, or makes
// one. So agents on one machine may share the parent.
func Open(parent string, localDirs []string, log hclog.Logger) (*Store, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	choosing, err := lock(parent, 0)
	if err != nil {
		return nil, err
	}
	defer unlock(choosing)

	s := &Store{log: log}
	if s.dir, s.node, err = choose(parent, localDirs); err != nil {
		return nil, err
	}
	for _, sub := range []string{appsDir, containersDir, supervisorsDir} {
		if err := os.MkdirAll(filepath.Join(s.dir, sub), 0o700); err != nil {
			return nil, err
		}
	}
	if s.lock, err = lock(s.dir, syscall.LOCK_NB); err != nil {
		return nil, fmt.Errorf("another agent is using the local directories %s, with its state in %s: %w", strings.Join(s.node.LocalDirs, ","), s.dir, err)
	}
	if err := s.UpdateNode(func(n *Node) { n.Version, n.LocalDirs = version, localDirs }); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// choose returns the store that shares a directory with localDirs, or else the
// first that has no readable owner.
func choose(parent string, localDirs []string) (string, Node, error) {
	entries, err := os.ReadDir(parent)
	if err != nil {
		return "", Node{}, err
	}
	vacant := ""
	for number := len(entries) + 1; number > 0; number-- {
		dir := filepath.Join(parent, fmt.Sprint(number))
		header, _ := atomicfile.Read[struct{ Version int }](filepath.Join(dir, nodeFile))
		if header.Version > version {
			return "", Node{}, fmt.Errorf("%s has format version %d, and this agent reads up to %d: run a newer agent", dir, header.Version, version)
		}
		node, err := atomicfile.Read[Node](filepath.Join(dir, nodeFile))
		if err != nil {
			vacant = dir
		} else if slices.ContainsFunc(node.LocalDirs, func(d string) bool { return slices.Contains(localDirs, d) }) {
			return dir, node, nil
		}
	}
	return vacant, Node{}, nil
}

func lock(dir string, flags int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|flags); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// unlock does not leave it to Close: a child between fork and exec has a copy
// of the descriptor.
func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}

// Close lets another agent open the store.
func (s *Store) Close() { unlock(s.lock) }

// Node returns the node's record.
func (s *Store) Node() Node {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.node
}

// UpdateNode changes the node's record and saves it.
func (s *Store) UpdateNode(change func(*Node)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.node)
	return save(filepath.Join(s.dir, nodeFile), s.node)
}

// save makes the directory again if a cleaner of /tmp has taken it.
func save[Record any](path string, record Record) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, record)
}

func (s *Store) path(sub string, id fmt.Stringer) string {
	return filepath.Join(s.dir, sub, id.String()+".json")
}

// SaveApp stores an application's record.
func (s *Store) SaveApp(id yarnid.App, app App) error {
	return save(s.path(appsDir, id), app)
}

// SaveContainer stores a container's record.
func (s *Store) SaveContainer(id yarnid.Container, container Container) error {
	return save(s.path(containersDir, id), container)
}

// DeleteApp drops an application's record.
func (s *Store) DeleteApp(id yarnid.App) error { return os.RemoveAll(s.path(appsDir, id)) }

// DeleteContainer drops a container's record.
func (s *Store) DeleteContainer(id yarnid.Container) error {
	return os.RemoveAll(s.path(containersDir, id))
}

// Apps reads the applications' records.
func (s *Store) Apps() map[yarnid.App]App { return load[App](s, appsDir, yarnid.ParseApp) }

// Containers reads the containers' records.
func (s *Store) Containers() map[yarnid.Container]Container {
	return load[Container](s, containersDir, yarnid.ParseContainer)
}

// load drops a damaged record, since one must not keep the node down.
func load[Record any, ID comparable](s *Store, sub string, parse func(string) (ID, error)) map[ID]Record {
	records := map[ID]Record{}
	for _, entry := range s.list(sub) {
		path := filepath.Join(s.dir, sub, entry.Name())
		id, nameErr := parse(strings.TrimSuffix(entry.Name(), ".json"))
		record, err := atomicfile.Read[Record](path)
		if nameErr == nil && err == nil {
			records[id] = record
			continue
		}
		if nameErr == nil { // anything else is a write that was cut short
			s.log.Error("dropping a record that cannot be read", "error", err)
		}
		_ = os.Remove(path)
	}
	return records
}

func (s *Store) list(sub string) []fs.DirEntry {
	entries, err := os.ReadDir(filepath.Join(s.dir, sub))
	if err != nil {
		s.log.Error("cannot read the agent's state", "error", err)
	}
	return entries
}

// SupervisorDir is the handle of a container's supervisor.
func (s *Store) SupervisorDir(id yarnid.Container) string {
	return filepath.Join(s.dir, supervisorsDir, id.String())
}

// Supervised lists the containers that have a supervisor's handle.
func (s *Store) Supervised() []yarnid.Container {
	var ids []yarnid.Container
	for _, entry := range s.list(supervisorsDir) {
		if id, err := yarnid.ParseContainer(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
