package rpc

import (
	"container/list"
	"net"
	"sync"
	"time"
)

// gate counts a server's connections. Those that have yet to finish their
// handshake are counted apart, so that they cannot use up the others' room.
type gate struct {
	mu          sync.Mutex
	handshaking list.List // of *pass, oldest first
	admitted    int
}

// pass is one connection's place at the gate.
type pass struct {
	socket   net.Conn
	deadline time.Time // of the handshake
	waiting  *list.Element
	admitted bool
}

// arrive makes room by ending the oldest handshake. A real client needs
// milliseconds, so turning away the newest would let idlers keep everyone out.
func (g *gate) arrive(p *pass, socket net.Conn, limit int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.handshaking.Len() >= limit {
		oldest := g.handshaking.Remove(g.handshaking.Front()).(*pass)
		oldest.waiting = nil
		_ = oldest.socket.SetReadDeadline(time.Unix(1, 0))
	}
	p.socket, p.waiting = socket, g.handshaking.PushBack(p)
}

// endHandshake reports false if the connection has lost its place meanwhile.
func (g *gate) endHandshake(p *pass) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.waiting == nil {
		return false
	}
	g.handshaking.Remove(p.waiting)
	p.waiting = nil
	return true
}

func (g *gate) admit(p *pass, limit int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.admitted = g.admitted < limit; p.admitted {
		g.admitted++
	}
	return p.admitted
}

func (g *gate) leave(p *pass) {
	g.endHandshake(p)
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.admitted {
		g.admitted--
	}
}
