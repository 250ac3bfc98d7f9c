package rpc

import (
	"iter"
	"sync"
)

// stacks lends grown stacks to the connections that serve their own calls.
// Handing a call to another goroutine wakes a second thread, which costs more
// than a heartbeat does. Running it on the connection's own stack would leave
// each of ten thousand nodes with one several times as large. A coroutine has
// neither cost: the thread switches to it directly.
type stacks struct {
	mu   sync.Mutex
	idle []*stack
}

type stack struct {
	call   *call
	resume func() (struct{}, bool)
	stop   func()
}

// answer runs c.answer, and returns when it has.
func (s *stacks) answer(c *call) {
	borrowed := s.take()
	borrowed.call = c
	borrowed.resume()
	borrowed.call = nil
	s.put(borrowed)
}

func (s *stacks) take() *stack {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		borrowed := s.idle[last]
		s.idle = s.idle[:last]
		return borrowed
	}
	fresh := &stack{}
	fresh.resume, fresh.stop = iter.Pull(func(yield func(struct{}) bool) {
		for more := true; more; more = yield(struct{}{}) {
			fresh.call.answer()
		}
	})
	return fresh
}

func (s *stacks) put(borrowed *stack) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) < maxIdleWorkers {
		s.idle = append(s.idle, borrowed)
	} else {
		borrowed.stop()
	}
}

// close ends the coroutines, none of which may be lent out.
func (s *stacks) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, idle := range s.idle {
		idle.stop()
	}
	s.idle = nil
}
