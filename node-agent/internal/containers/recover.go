package containers

import (
	"context"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/layout"
	"github.com/fairisle/fairisle/node-agent/internal/state"
	"github.com/fairisle/fairisle/node-agent/internal/supervise"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Open returns a manager that carries on with what the store holds.
func Open(config Config, apps map[yarnid.App]state.App) *Manager {
	m := &Manager{
		Config: config, changed: make(chan struct{}, 1),
		containers: map[yarnid.Container]*container{}, apps: map[yarnid.App]*application{},
	}
	m.alive, m.letGo = context.WithCancel(context.Background())
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, saved := range apps {
		m.apps[id] = &application{id: id, App: saved}
		for attempt, key := range saved.Keys {
			m.Keys.Restore(yarnconv.AttemptPB(yarnid.Attempt{App: id, Number: attempt}), key.PB())
		}
	}
	for id, saved := range m.Store.Containers() {
		m.recoverContainer(id, saved)
	}
	m.stopUnknownSupervisors()
	m.deleteUnknownFiles()
	for _, app := range m.apps {
		if !app.Ended.IsZero() && !app.Cleaned {
			m.beginCleanUp(app)
		}
	}
	return m
}

func (m *Manager) recoverContainer(id yarnid.Container, saved state.Container) {
	identifier, err := token.ParseContainer(saved.Token)
	launch := &yarnpb.ContainerLaunchContext{}
	if err == nil {
		err = proto.Unmarshal(saved.Launch, launch)
	}
	if err != nil {
		m.Log.Error("dropping a container whose record is damaged", "container", id, "error", err)
		m.warn("delete a container's state", m.Store.DeleteContainer(id))
		return
	}
	c := m.add(id, saved, identifier)
	if saved.Outcome != nil {
		close(c.done)
		return
	}
	if m.apps[id.Attempt.App] == nil {
		m.apps[id.Attempt.App] = &application{id: id.Attempt.App, App: state.App{User: c.user()}}
	}
	if node := yarnconv.Node(m.Node); identifier.GetNmHostAddr() != node {
		m.halt(c, yarn.ExitAborted, "The agent restarted as a different node, "+node+".")
	}
	m.Log.Info("taking over a container", "container", id)
	m.begin(c, launch)
}

// stopUnknownSupervisors ends the processes whose record was lost.
func (m *Manager) stopUnknownSupervisors() {
	for _, id := range m.Store.Supervised() {
		if c := m.containers[id]; c != nil && c.Outcome == nil {
			continue
		}
		if m.containers[id] == nil {
			m.Log.Error("stopping a container whose record is missing", "container", id)
		}
		dir := m.Store.SupervisorDir(id)
		m.workers.Go(func() {
			process := supervise.Attach(dir)
			defer context.AfterFunc(m.alive, process.Detach)()
			process.Stop()
			if _, ended := process.Wait(); ended {
				m.releaseSupervisor(id)
			}
		})
	}
}

// deleteUnknownFiles clears away what a NodeManager, or a crash, left behind.
func (m *Manager) deleteUnknownFiles() {
	for _, dir := range layout.Find(m.LocalDirs.All(), layout.AnyApp) {
		if id, err := yarnid.ParseApp(filepath.Base(dir)); err == nil && (m.apps[id] == nil || m.apps[id].Cleaned) {
			m.discard(dir)
		}
	}
}
