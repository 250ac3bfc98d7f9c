package containers

import (
	"context"
	"sync"
	"time"

	"github.com/fairisle/fairisle/proto/yarn"
)

const shuttingDown = "The node is shutting down."

// Drain takes no more work, gives the containers up to wait to end by
// themselves, and stops the rest. It returns when all have ended, or at most
// killWait after the signal to kill them.
func (m *Manager) Drain(wait, killWait time.Duration) {
	m.mu.Lock()
	m.draining = true
	var running []*container
	for _, c := range m.containers {
		if c.Outcome == nil {
			running = append(running, c)
		}
	}
	m.mu.Unlock()
	if len(running) > 0 {
		m.Log.Info("draining", "containers", len(running), "timeout", wait)
	}
	await(running, wait)
	m.StopAll(yarn.ExitAborted, shuttingDown)
	await(running, m.KillGrace+killWait)
}

func await(containers []*container, limit time.Duration) {
	timeout := time.After(limit)
	for _, c := range containers {
		select {
		case <-c.done:
		case <-timeout:
			return
		}
	}
}

// Close lets go of everything, and leaves running what runs.
func (m *Manager) Close() {
	m.mu.Lock()
	m.letGo()
	m.mu.Unlock()
	m.workers.Wait()
}

// CleanUpAllApps follows Drain and Close on a node that may never come back. It deletes
// the applications' files and aggregates their logs. Logs and records stay, so
// that a later upload for the same application loses nothing.
func (m *Manager) CleanUpAllApps(ctx context.Context) {
	var apps sync.WaitGroup
	m.mu.Lock()
	for _, app := range m.apps {
		if !app.Cleaned {
			apps.Go(func() {
				m.deleteFiles(app)
				if m.Aggregator != nil {
					m.upload(ctx, app)
				}
			})
		}
	}
	m.mu.Unlock()
	apps.Wait()
}
