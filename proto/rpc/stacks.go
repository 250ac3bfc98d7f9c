package rpc

import (
	"iter"
	"runtime"
)

// stacks lends grown stacks to the connections that serve their own calls.
// Handing a call to another goroutine wakes a second thread, which costs more
// than a heartbeat does. Running it on the connection's own stack would leave
// each of ten thousand nodes with one several times as large. A coroutine has
// neither cost: the thread switches to it directly.
//
// Their number is fixed, so that when the server falls behind, calls wait their
// turn in order, and before they have cost memory.
type stacks chan *stack

// minStacks is far more than can run, since a few may wait for the log.
const minStacks = 16

func newStacks() stacks {
	s := make(stacks, max(minStacks, 2*runtime.GOMAXPROCS(0)))
	for range cap(s) {
		s <- &stack{}
	}
	return s
}

type stack struct {
	call   *call
	resume func() (struct{}, bool)
	stop   func()
}

func (s *stack) loop(yield func(struct{}) bool) {
	for more := true; more; more = yield(struct{}{}) {
		s.call.answer()
	}
}

// answer runs c.answer, and returns when it has.
func (s stacks) answer(c *call) {
	borrowed := <-s
	if borrowed.resume == nil {
		borrowed.resume, borrowed.stop = iter.Pull(borrowed.loop)
	}
	borrowed.call = c
	borrowed.resume()
	borrowed.call = nil
	s <- borrowed
}

// close ends the coroutines.
func (s stacks) close() {
	for range cap(s) {
		if idle := <-s; idle.stop != nil {
			idle.stop()
		}
		s <- &stack{}
	}
}
