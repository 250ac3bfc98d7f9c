package containers

import (
	"fmt"
	"syscall"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/state"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func (m *Manager) find(id yarnid.Container) (*container, error) {
	if c := m.containers[id]; c != nil {
		return c, nil
	}
	// Clients look for this wording.
	return nil, fmt.Errorf("Container %s is not handled by this NodeManager", id)
}

// Stop ends a container, which then reports the given status. It does nothing
// to one that is stopping or has ended.
func (m *Manager) Stop(id yarnid.Container, status int32, diagnostics string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	c, err := m.find(id)
	if err == nil {
		m.halt(c, status, diagnostics)
	}
	return err
}

// StopAll is Stop for every container.
func (m *Manager) StopAll(status int32, diagnostics string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.containers {
		m.halt(c, status, diagnostics)
	}
}

func (m *Manager) halt(c *container, status int32, diagnostics string) {
	if c.Stop == nil && c.Outcome == nil {
		c.Stop = &state.Outcome{Status: status, Diagnostics: diagnostics}
		m.save(c)
		c.stop()
	}
}

// Signal sends a command's signal to a container's process group, if it runs.
func (m *Manager) Signal(id yarnid.Container, command yarnpb.SignalContainerCommand) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	c, err := m.find(id)
	if err != nil || c.process == nil {
		return err
	}
	switch command {
	case yarnpb.SignalContainerCommand_OUTPUT_THREAD_DUMP:
		c.process.Signal(syscall.SIGQUIT)
	case yarnpb.SignalContainerCommand_GRACEFUL_SHUTDOWN:
		c.process.Signal(syscall.SIGTERM)
	case yarnpb.SignalContainerCommand_FORCEFUL_SHUTDOWN:
		c.process.Signal(syscall.SIGKILL)
	}
	return nil
}

// Update gives a container the size in a newer token.
func (m *Manager) Update(grant *yarnpb.ContainerTokenIdentifier) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	c, err := m.find(yarnconv.Container(grant.GetContainerId()))
	switch {
	case err != nil:
		return err
	case c.Outcome != nil:
		return fmt.Errorf("container %s has ended", c.id)
	case grant.GetVersion() <= c.token.GetVersion():
		return fmt.Errorf("container %s has update version [%d] >= requested version [%d]", c.id, c.token.GetVersion(), grant.GetVersion())
	}
	// The ResourceManager takes an increase back unless the node confirms it.
	c.grown = c.grown || exceeds(grant.GetResource(), c.token.GetResource())
	c.token, c.Token = grant, encode(grant)
	m.save(c)
	m.applySize(c)
	return nil
}

// exceeds says whether a has more than b of anything.
func exceeds(a, b *yarnpb.Resource) bool {
	others := map[string]int64{}
	for _, entry := range b.GetResourceValueMap() {
		others[entry.GetKey()] = entry.GetValue()
	}
	more := a.GetMemory() > b.GetMemory() || a.GetVirtualCores() > b.GetVirtualCores()
	for _, entry := range a.GetResourceValueMap() {
		more = more || entry.GetValue() > others[entry.GetKey()]
	}
	return more
}

func (m *Manager) applySize(c *container) {
	if c.process != nil {
		m.warn("resize a container's cgroup", m.Limits.Cgroups.Set(c.id.String(), m.Limits.CgroupLimits(c.token.GetResource())))
	}
}

// Forget stops all word of a container that has ended.
func (m *Manager) Forget(id yarnid.Container) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.containers[id]; c != nil {
		m.forget(c)
	}
}

func (m *Manager) forget(c *container) {
	if c.Outcome != nil && !c.Forgotten {
		c.Forgotten = true
		m.save(c)
	}
}
