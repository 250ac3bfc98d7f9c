//go:build conformance

package capacity

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const schedulerPath = "/ws/v1/cluster/scheduler"

// side is one ResourceManager. Its nodes and AMs call only when the test says so. A partition has
// one node, so that the choice of a node plays no part.
type side struct {
	*playtest.Scene
	nodes map[string]*play.Node // by label
}

func (s *side) isHadoop() bool { return s.Cluster.RM.Kind == cluster.Hadoop }

func (s *side) addPartition(t *testing.T, label string, exclusive bool, size resource.Vector) {
	if label != "" {
		_, err := s.Admin.AddToClusterNodeLabels(s.Context(), &yarnpb.AddToClusterNodeLabelsRequest{
			NodeLabels: []*yarnpb.NodeLabel{{Name: &label, IsExclusive: &exclusive}},
		})
		require.NoError(t, err)
	}
	node := s.Node(play.NodeSpec{Capacity: size, Label: label})
	node.Pause()
	s.nodes[label] = node
	s.settle(t)
}

func (s *side) labelOf(nodeID string) string {
	for label, node := range s.nodes {
		if node.ID == nodeID {
			return label
		}
	}
	return "unknown node " + nodeID
}

func (s *side) refresh(t *testing.T, site cluster.Site) error {
	s.Cluster.WriteCapacity(t, site)
	_, err := s.Admin.RefreshQueues(s.Context(), &yarnpb.RefreshQueuesRequest{})
	return err
}

// settle returns once the scheduler has placed what it can.
func (s *side) settle(t *testing.T) {
	labels := slices.Sorted(maps.Keys(s.nodes))
	if s.isHadoop() {
		// Hadoop works through heartbeats in order, so the start of one more shows the end of the last.
		for _, label := range append(labels, labels[0]) {
			s.offer(t, s.nodes[label])
		}
		return
	}
	// One heartbeat fetches the orders to kill, and the next confirms them.
	for _, label := range slices.Concat(labels, labels) {
		require.NoError(t, s.nodes[label].Heartbeat(s.Context()))
	}
}

// offer sends Hadoop a heartbeat, and waits until its scheduler has begun on it.
func (s *side) offer(t *testing.T, node *play.Node) {
	time.Sleep(time.Millisecond) // Hadoop's clock must tell this heartbeat from the last.
	sent := time.Now().UnixMilli()
	require.NoError(t, node.Heartbeat(s.Context()))
	s.Cluster.Await(t, "Hadoop to take up a heartbeat", func() bool { return s.tree(t).Health.LastRun >= sent })
}

// submit returns nil if the application is rejected, and otherwise once the scheduler knows of its AM.
func (s *side) submit(t *testing.T, spec play.AppSpec) *play.App {
	spec.Paused = true
	app, err := s.Submit(s.Context(), spec)
	if err != nil {
		requireRefusal(t, err)
		return nil
	}
	var state yarnpb.YarnApplicationState
	s.Cluster.Await(t, "a verdict on "+app.ID.String(), func() bool {
		state = s.report(t, app).GetYarnApplicationState()
		return state == yarnpb.YarnApplicationState_FAILED ||
			state == yarnpb.YarnApplicationState_ACCEPTED && (!s.isHadoop() || s.isScheduled(t, app))
	})
	if state == yarnpb.YarnApplicationState_FAILED {
		return nil
	}
	return app
}

func (s *side) isScheduled(t *testing.T, app *play.App) bool {
	response, err := s.Client.GetApplicationAttempts(s.Context(), &yarnpb.GetApplicationAttemptsRequest{ApplicationId: yarnconv.AppPB(app.ID)})
	require.NoError(t, err)
	return slices.ContainsFunc(response.ApplicationAttempts, func(a *yarnpb.ApplicationAttemptReport) bool {
		state := a.GetYarnApplicationAttemptState().String()
		return !strings.HasSuffix(state, "NEW") && !strings.HasSuffix(state, "SUBMITTED")
	})
}

func (s *side) report(t *testing.T, app *play.App) *yarnpb.ApplicationReport {
	report, err := app.Report(s.Context())
	require.NoError(t, err)
	return report
}

func (s *side) call(t *testing.T, app *play.App) {
	_, err := app.Allocate(s.Context())
	require.NoError(t, err)
}

// queue is what the tests themselves need of /ws/v1/cluster/scheduler.
type queue struct {
	QueuePath, CreationMethod  string
	NumApplications            int
	UserLimit, UserLimitFactor float64
	Health                     struct{ LastRun int64 }
	Queues                     struct{ Queue []queue }
	Users                      struct {
		User []struct {
			Username   string
			UserWeight float64
		}
	}
	Capacities struct {
		QueueCapacitiesByPartition []struct {
			PartitionName                              string
			EffectiveMinResource, EffectiveMaxResource struct{ Memory, VCores int64 }
		}
	}
}

func (s *side) tree(t *testing.T) queue {
	return cluster.Get[struct{ Scheduler struct{ SchedulerInfo queue } }](t, s.Cluster, schedulerPath).Scheduler.SchedulerInfo
}

// all returns the queue and its descendants.
func (q queue) all() []queue {
	all := []queue{q}
	for _, child := range q.Queues.Queue {
		all = append(all, child.all()...)
	}
	return all
}
