package cluster

import (
	"sync"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
)

// appContainers are an application's live containers, which the writer shares with readers:
// keeping a copy of each would add a tenth to its work. The writer holds mu to change the set,
// or a field of a member that readers copy. It needs no mutex to read.
type appContainers struct {
	mu sync.Mutex
	containerSet
}

func (s *appContainers) change(step func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	step()
}

// copyForReader reports false for a container that has ended and is about to be taken out.
func (ct *container) copyForReader() (view.Container, bool) {
	return view.Container{ID: ct.id, Spec: ct.ContainerSpec, Node: ct.node.published, Version: ct.version, State: ct.state, AM: ct.am},
		ct.state == model.ContainerAcquired || ct.state == model.ContainerRunning
}

// Get is for readers.
func (s *appContainers) Get(id yarnid.Container) (view.Container, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ct := s.get(id); ct != nil {
		return ct.copyForReader()
	}
	return view.Container{}, false
}

// List is for readers.
func (s *appContainers) List(node *view.Node) (found []view.Container) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if node == nil {
		found = make([]view.Container, 0, s.count)
	}
	for _, ct := range s.buckets {
		for ; ct != nil; ct = ct.next[inApp] {
			if copied, live := ct.copyForReader(); live && (node == nil || node == copied.Node) {
				found = append(found, copied)
			}
		}
	}
	return found
}
