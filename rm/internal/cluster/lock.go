package cluster

import (
	"fmt"
	"runtime/debug"
	"sync"
)

// stateLock is the cluster's lock. A panic under it ends the process: the state
// may be half changed, and the RPC and HTTP servers would recover and serve on.
// The standby or the next start works from the store instead.
//
// Unlock sees a panic only if it is itself the deferred call.
type stateLock struct{ mutex sync.Mutex }

func (l *stateLock) Lock() { l.mutex.Lock() }

func (l *stateLock) Unlock() {
	if cause := recover(); cause != nil {
		endProcess(cause)
	}
	l.mutex.Unlock()
}

// endProcess panics again where no caller can recover. It does not return, so the
// lock stays held and nothing of the state is served or stored meanwhile.
func endProcess(cause any) {
	go panic(fmt.Sprintf("%v\n\nThe ResourceManager ends, because this happened while it held its state; please report it.\n\n%s", cause, debug.Stack()))
	select {}
}

// lock begins a command.
func (c *Cluster) lock() {
	c.mu.Lock()
	defer func() {
		if cause := recover(); cause != nil {
			endProcess(cause)
		}
	}()
	if now := c.opts.Now(); now.After(c.now) {
		c.notePause(now)
		c.now = now
		c.sched.Advance(now)
	}
}

// unlock ends a command: it lets the scheduler act on it, and then does outside
// the lock what the command left to be done there. It must be deferred.
func (c *Cluster) unlock() {
	if cause := recover(); cause != nil {
		endProcess(cause)
	}
	out := c.finish()
	for _, n := range out.notes {
		c.log.Log(n.level, n.message, n.fields...)
	}
	for _, launch := range out.launches {
		c.opts.Launch(launch)
	}
}

// Ping returns once the scheduler is free to answer.
func (c *Cluster) Ping() { c.mu.do(func() {}) }

// lockAndSettle begins a command that asks the scheduler about the present: what has
// fallen due is done first.
func (c *Cluster) lockAndSettle() {
	c.lock()
	c.settle()
}

// do runs a step that only reads, or that gives the scheduler no news.
func (l *stateLock) do(step func()) {
	l.Lock()
	defer l.Unlock()
	step()
}
