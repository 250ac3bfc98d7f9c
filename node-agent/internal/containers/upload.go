package containers

import (
	"context"
	"slices"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/logagg"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func logPolicy(grant *yarnpb.ContainerTokenIdentifier) logagg.Policy {
	logs := grant.GetLogAggregationContext()
	return logagg.Policy{Class: logs.GetLogAggregationPolicyClassName(), Parameters: logs.GetLogAggregationPolicyParameters()}
}

// applyLogPolicy decides when a container ends, because its record may be gone
// by the time that its application does. The caller holds the lock.
func (m *Manager) applyLogPolicy(c *container) {
	ending := logagg.Ending{ID: c.id, AM: c.token.GetContainerType() == yarnpb.ContainerType_APPLICATION_MASTER, Status: c.Outcome.Status}
	if m.Aggregator != nil && !m.Aggregator.Wants(logPolicy(c.token), ending) {
		app := m.apps[c.id.Attempt.App]
		app.SkippedLogs = append(app.SkippedLogs, c.id.String())
		m.saveApp(app)
	}
}

// upload aggregates the application's logs, and queues word of the result.
func (m *Manager) upload(ctx context.Context, app *application) bool {
	m.reportLogs(app.id, yarnpb.LogAggregationStatus_LOG_RUNNING, "")
	m.mu.Lock()
	skipped, tokens := slices.Clone(app.SkippedLogs), app.Tokens
	m.mu.Unlock()
	as, err := m.Accounts.For(app.User)
	if err == nil {
		err = m.Aggregator.Upload(ctx, logagg.App{
			ID: app.id, User: app.User, Node: yarnconv.Node(m.Node), LogDirs: m.LogDirs.All(),
			ACLs: app.ACLs, Include: app.IncludeLogs, Exclude: app.ExcludeLogs, Skipped: skipped,
			Account: as, Tokens: m.freshest(app.id, tokens),
		})
	}
	if err != nil {
		m.Log.Error("cannot aggregate logs; they stay on the node", "application", app.id, "error", err)
		m.reportLogs(app.id, yarnpb.LogAggregationStatus_LOG_FAILED, err.Error())
		return false
	}
	m.reportLogs(app.id, yarnpb.LogAggregationStatus_LOG_SUCCEEDED, "")
	return true
}

func (m *Manager) reportLogs(id yarnid.App, status yarnpb.LogAggregationStatus, diagnostics string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.logReports = append(m.logReports, &yarnpb.LogAggregationReport{
		ApplicationId: yarnconv.AppPB(id), LogAggregationStatus: &status, Diagnostics: &diagnostics,
	})
}
