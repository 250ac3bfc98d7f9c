//go:build conformance

package parity

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const (
	gpu            = "yarn.io/gpu"
	clusterMB      = 98304
	clusterVCores  = 48
	clusterGPUs    = 16
	updateInterval = 20 * time.Millisecond

	groupsOfUsers = "ann=dev,ops;bob=ops;cy.d=odd.group,teams,dev;eve=;root=wheel;player=;dr.who="
)

// twins are the two ResourceManagers, which one test uses for many cases.
type twins struct{ hadoop, ours *side }

type side struct {
	*playtest.Scene
	apps []*play.App
	// rootDeclared is set once a file has declared root. Every later one must: else
	// Hadoop takes root for a dynamic queue, which it never does after a start, and
	// deletes it if it is childless at one of the clean-ups every ten seconds.
	rootDeclared bool
}

var rootElement = regexp.MustCompile(`(?i)<(queue|pool) name="root"`)

func declaresRoot(text string) bool { return rootElement.MatchString(text) }

// submission is who submits an application, and the queue asked for.
type submission struct{ user, queue string }

func startTwins(t *testing.T, yarn cluster.Site) twins {
	start := func(kind cluster.Kind) *side {
		c := cluster.Start(t, cluster.Options{
			RM: kind, Allocations: file(""),
			Core:          cluster.Site{"hadoop.user.group.static.mapping.overrides": groupsOfUsers},
			ResourceTypes: cluster.Site{"yarn.resource-types": gpu, "yarn.resource-types." + gpu + ".maximum-allocation": "4"},
			Yarn: cluster.Merge(cluster.Site{
				"yarn.scheduler.fair.user-as-default-queue": cluster.Unset,
				"yarn.scheduler.fair.update-interval-ms":    fmt.Sprint(updateInterval.Milliseconds()),
			}, yarn),
		})
		s := &side{Scene: playtest.On(t, c, resource.Type{Name: gpu})}
		for range 2 {
			s.Node(play.NodeSpec{Capacity: resource.Vector{clusterMB / 2, clusterVCores / 2, clusterGPUs / 2}})
		}
		s.Await("the nodes", func() bool { return s.tree(t).ClusterResources.of(resource.MemoryName) == clusterMB })
		s.Await("the admin service", func() bool { return s.refresh(t, file("")) == nil })
		return s
	}
	// The second kind is left open so that FAIRISLE_CONFORMANCE_RM=hadoop can
	// show that Hadoop agrees with itself here.
	return twins{hadoop: start(cluster.Hadoop), ours: start("")}
}

func file(body string) string { return "<allocations>\n" + body + "\n</allocations>\n" }

// load gives each side a file, as if it had just started with it.
func (tw twins) load(t *testing.T, forHadoop, forUs string) {
	t.Helper()
	require.True(t, declaresRoot(forHadoop) || !tw.hadoop.rootDeclared, "files that do not declare root must come first")
	tw.hadoop.clear(t)
	tw.ours.clear(t)
	tw.hadoop.rootDeclared, tw.ours.rootDeclared = declaresRoot(forHadoop), declaresRoot(forUs)
	require.NoError(t, tw.hadoop.refresh(t, forHadoop))
	require.NoError(t, tw.ours.refresh(t, forUs))
}

func (s *side) refresh(t *testing.T, text string) error {
	s.Cluster.WriteAllocations(t, text)
	_, err := s.Admin.RefreshQueues(s.Context(), &yarnpb.RefreshQueuesRequest{})
	return err
}

// clear leaves a bare root, without the seconds that a new JVM takes.
//
// Hadoop keeps a dropped queue for up to ten seconds, but removes one at once to
// change its type. So every queue is made a leaf, and then a fifo parent, which
// Hadoop declines to create.
func (s *side) clear(t *testing.T) {
	t.Helper()
	var killing sync.WaitGroup
	for _, app := range s.apps {
		ctx := s.Context()
		killing.Go(func() { assert.NoError(t, app.Kill(ctx)) })
	}
	killing.Wait()
	s.apps = nil
	// A change of type that meets an application would be retried in a later case.
	s.Cluster.Await(t, "empty queues", func() bool { return s.tree(t).applications() == 0 })
	s.Cluster.Await(t, "a bare root queue", func() bool {
		var leaves, unborn strings.Builder
		for _, q := range s.tree(t).ChildQueues.Queue {
			name := html.EscapeString(strings.TrimPrefix(q.QueueName, "root."))
			fmt.Fprintf(&leaves, `<queue name="%s"/>`, name)
			fmt.Fprintf(&unborn, `<queue name="%s" type="parent"><schedulingPolicy>fifo</schedulingPolicy></queue>`, name)
		}
		for _, body := range []string{leaves.String(), unborn.String(), ""} {
			if s.rootDeclared {
				body = `<queue name="root">` + body + `</queue>`
			}
			require.NoError(t, s.refresh(t, file(body)))
		}
		return len(s.tree(t).ChildQueues.Queue) == 0
	})
}

// submit starts the applications on both sides, in order, and checks that each
// lands in the same queue or is rejected by both. It returns the outcomes.
func (tw twins) submit(t *testing.T, submissions []submission) []string {
	t.Helper()
	var theirs, ours []string
	var sides sync.WaitGroup
	sides.Go(func() { theirs = tw.hadoop.submit(t, submissions) })
	sides.Go(func() { ours = tw.ours.submit(t, submissions) })
	sides.Wait()
	for i, s := range submissions {
		assert.Equal(t, theirs[i], ours[i], "user %q asking for queue %q", s.user, s.queue)
	}
	return theirs
}

const rejected = "rejected"

func (s *side) submit(t *testing.T, submissions []submission) []string {
	outcomes := make([]string, len(submissions))
	for i, sub := range submissions {
		outcomes[i] = s.place(t, sub)
	}
	return outcomes
}

// place submits an application with an unmanaged AM, and returns its queue
// once the scheduler counts its attempt, which is when the AM gets a token.
func (s *side) place(t *testing.T, sub submission) string {
	ctx := t.Context()
	app, err := s.Submit(ctx, play.AppSpec{User: sub.user, Queue: sub.queue})
	if err != nil {
		assert.ErrorAs(t, err, new(*rpc.Error), "a rejection is an answer")
		return rejected
	}
	for deadline := time.Now().Add(proc.Patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		report, err := app.Report(ctx)
		switch {
		case !assert.NoError(t, err), report.GetYarnApplicationState() == yarnpb.YarnApplicationState_FAILED:
			return rejected
		case report.AmRmToken != nil:
			s.apps = append(s.apps, app)
			return report.GetQueue()
		}
	}
	t.Errorf("%s was neither started nor rejected", app.ID)
	return ""
}
