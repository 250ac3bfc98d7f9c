package view_test

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/clientrpc"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

type restResource struct{ Memory, VCores int64 }

// restQueue is what these tests read of a queue in CapacityScheduler's reply.
type restQueue struct {
	Type, QueueName, QueuePath, QueueType, State, OrderingPolicyInfo, CreationMethod string

	Capacity, UsedCapacity, AbsoluteCapacity, AbsoluteUsedCapacity, UserLimit, UserLimitFactor float32

	NumApplications, NumContainers, MaxApplications, MaxApplicationsPerUser int
	ResourcesUsed, AMResourceLimit, UsedAMResource, UserAMResourceLimit     restResource

	Queues     struct{ Queue []restQueue }
	Capacities struct {
		QueueCapacitiesByPartition []struct {
			PartitionName                              string
			UsedCapacity                               float32
			EffectiveMinResource, EffectiveMaxResource restResource
		}
	}
	Users struct{ User []restUser }
}

type restUser struct {
	Username                                         string
	NumActiveApplications, NumPendingApplications    int
	ResourcesUsed, AMResourceUsed, UserResourceLimit restResource
	IsActive                                         bool
}

func scheduler(s *webtest.Site) restQueue {
	return webtest.Get[struct {
		Scheduler struct{ SchedulerInfo restQueue }
	}](s, "/ws/v1/cluster/scheduler").Scheduler.SchedulerInfo
}

func (q restQueue) below() (all []restQueue) {
	for _, child := range q.Queues.Queue {
		all = append(append(all, child), child.below()...)
	}
	return all
}

func restQueueOf(t *testing.T, s *webtest.Site, path string) restQueue {
	for _, q := range scheduler(s).below() {
		if q.QueuePath == path {
			return q
		}
	}
	require.FailNow(t, "no such queue", path)
	return restQueue{}
}

func dial(t *testing.T, s *webtest.Site) yarn.ApplicationClient {
	address := rig.Serve(t, clientrpc.NewServer(rig.Quiet(), s.Cluster, s.Issuer))
	return yarn.ApplicationClient{Client: rig.Dial(t, address, rpc.ClientOptions{User: rig.Owner})}
}

func queueInfo(t *testing.T, client yarn.ApplicationClient, name string) *yarnpb.QueueInfo {
	request := &yarnpb.GetQueueInfoRequest{QueueName: &name, IncludeApplications: new(true), IncludeChildQueues: new(true)}
	return rig.Must(client.GetQueueInfo(t.Context(), request)).GetQueueInfo()
}

func teamQueues() rig.Options {
	return rig.Options{Site: map[string]string{}, Capacity: map[string]string{
		"root.queues": "team,other,default", "root.team.capacity": "50", "root.other.capacity": "25", "root.default.capacity": "25",
		"root.team.queues": "etl,twin", "root.team.etl.capacity": "50", "root.team.twin.capacity": "50",
		"root.other.queues": "twin", "root.other.twin.capacity": "100",
		"root.team.etl.user-limit-factor": "1.5",
	}}
}

// busyTeam has an application in root.team.etl that is at its user's limit of 6 GB.
func busyTeam(t *testing.T, options rig.Options) (*webtest.Site, *rig.App) {
	s := webtest.New(t, options)
	s.AddNode("n1", 16)
	app := s.Start(rig.InQueue("etl"))
	app.Run(5)
	app.Call(rig.Ask(2))
	s.Pass(time.Second)
	return s, app
}

func TestABusyLeafInCapacitySchedulersShapes(t *testing.T) {
	s, app := busyTeam(t, teamQueues())
	root := scheduler(s)
	assert.Equal(t, "capacityScheduler", root.Type)
	assert.InDelta(t, 37.5, root.UsedCapacity, 0.001)
	assert.Equal(t, "default", root.Queues.Queue[0].QueueName, "leaves come first")

	q := restQueueOf(t, s, "root.team.etl")
	assert.Equal(t, []string{"capacitySchedulerLeafQueueInfo", "etl", "RUNNING"}, []string{q.Type, q.QueueName, q.State})
	assert.Equal(t, []float32{50, 25, 150, 37.5}, []float32{q.Capacity, q.AbsoluteCapacity, q.UsedCapacity, q.AbsoluteUsedCapacity})
	assert.Equal(t, []restResource{{6144, 6}, {2048, 1}, {1024, 1}, {1024, 1}}, []restResource{q.ResourcesUsed, q.AMResourceLimit, q.UsedAMResource, q.UserAMResourceLimit})
	assert.Equal(t, []restUser{{rig.Owner, 1, 0, restResource{6144, 6}, restResource{1024, 1}, restResource{6144, 1}, true}}, q.Users.User)
	assert.Equal(t, []float32{150, 37.5}, []float32{app.View().QueuePercent, app.View().ClusterPercent})

	var inXML struct {
		Users []string `xml:"schedulerInfo>queues>queue>queues>queue>users>user>username"`
	}
	require.NoError(t, xml.Unmarshal(s.Do(http.MethodGet, "/ws/v1/cluster/scheduler", "", "Accept", "application/xml").Body.Bytes(), &inXML))
	assert.Equal(t, []string{rig.Owner}, inXML.Users)

	client := dial(t, s)
	info := queueInfo(t, client, "etl")
	assert.Equal(t, []string{"CapacityScheduler", "etl", "root.team.etl"}, []string{info.GetSchedulerType(), info.GetQueueName(), info.GetQueuePath()})
	assert.Equal(t, []float32{0.5, 1, 1.5, -1}, []float32{info.GetCapacity(), info.GetMaximumCapacity(), info.GetCurrentCapacity(), info.GetWeight()})
	assert.Len(t, info.Applications, 1)
	assert.Len(t, queueInfo(t, client, "team").ChildQueues, 2)
	acls := rig.Must(client.GetQueueUserAcls(t.Context(), &yarnpb.GetQueueUserAclsInfoRequest{})).GetQueueUserAcls()
	require.Len(t, acls, 7)
	assert.Equal(t, "root.other.twin", acls[6].GetQueueName())

	require.NoError(t, s.Kill(rig.Owner, app.ID, ""))
	s.Pass(2 * time.Second)
	assert.Empty(t, restQueueOf(t, s, "root.team.etl").Users.User)
}

func TestAShortNameStandsForTheOneQueueThatHasIt(t *testing.T) {
	options := teamQueues()
	options.Site["yarn.acl.enable"] = "true"
	options.Capacity["root.acl_submit_applications"], options.Capacity["root.acl_administer_queue"] = " ", " "
	options.Capacity["root.team.etl.acl_submit_applications"] = rig.Owner
	s, _ := busyTeam(t, options)
	for name, apps := range map[string]int{"etl": 1, "team": 1, "team.etl": 1, "root": 1, "twin": 0, "default": 0} {
		assert.Len(t, s.Apps(rig.Owner, model.Filter{Queues: []string{name}}), apps, name)
	}
	submit, _ := s.QueueAccess(rig.Owner, "etl")
	assert.True(t, submit)
	assert.Nil(t, queueInfo(t, dial(t, s), "twin"))
	s.OK(http.MethodGet, restapi.QueueWhyPath("etl"), "")

	shortNames := map[string]string{}
	for _, q := range webtest.Get[restapi.Queues](s, restapi.QueuesPath).Queues {
		shortNames[q.Name] = q.ShortName
	}
	assert.Subset(t, shortNames, map[string]string{"root.team.etl": "etl", "root.team.twin": "", "root.other.twin": ""})

	fair := rig.New(t, rig.Options{Queues: `<queue name="team"><queue name="etl"/></queue>`})
	_, found := fair.Queue("etl")
	assert.False(t, found, "FairScheduler has no short names")
}

func TestAStoppedQueueDrainsUntilItsApplicationsEnd(t *testing.T) {
	options := teamQueues()
	s, app := busyTeam(t, options)
	options.Capacity["root.team.etl.state"] = "STOPPED"
	s.Reload(options.Config(t))
	client := dial(t, s)
	assert.Equal(t, "DRAINING", restQueueOf(t, s, "root.team.etl").State)
	assert.Equal(t, yarnpb.QueueState_Q_DRAINING, queueInfo(t, client, "etl").GetState())
	assert.Contains(t, s.OK(http.MethodGet, "/cluster/scheduler", ""), "Draining")
	require.NoError(t, s.Kill(rig.Owner, app.ID, ""))
	s.Pass(time.Second)
	assert.Equal(t, yarnpb.QueueState_Q_STOPPED, queueInfo(t, client, "etl").GetState())
}

func TestALoanShowsInThePartitionThatLendsIt(t *testing.T) {
	s := webtest.New(t, rig.Options{
		Site: map[string]string{"yarn.node-labels.enabled": "true", "yarn.resourcemanager.node-labels.am.default-node-label-expression": "CORE"},
		Capacity: map[string]string{
			"root.queues": "default", "root.default.capacity": "100", "root.default.accessible-node-labels": "*",
			"root.accessible-node-labels.CORE.capacity": "100", "root.default.accessible-node-labels.CORE.capacity": "100",
		},
	})
	s.AddLabelledNode("core", 8, model.LabelSpec{Name: "CORE"})
	app := s.Start()
	assert.Positive(t, app.Poll().Headroom[resource.Memory])
	app.Run(3)
	s.Pass(time.Second)
	q := restQueueOf(t, s, "root.default")
	assert.Zero(t, q.ResourcesUsed)
	assert.Equal(t, 4, q.NumContainers)
	assert.InDelta(t, 50, q.Capacities.QueueCapacitiesByPartition[1].UsedCapacity, 0.001)
	require.Len(t, q.Users.User, 1)
	assert.Equal(t, restResource{4096, 4}, q.Users.User[0].ResourcesUsed)
	assert.InDelta(t, 50, app.View().QueuePercent, 0.001, "of the guarantee where its AM runs")
}

func TestAutoCreatedLeavesShowTheGuaranteesThatTheyHold(t *testing.T) {
	s := webtest.New(t, rig.Options{Capacity: map[string]string{
		"root.queues": "users", "root.users.capacity": "100", "root.users.auto-create-child-queue.enabled": "true",
		"root.users.leaf-queue-template.capacity": "60", "queue-mappings": "u:%user:users.%user",
	}})
	s.AddNode("n1", 10)
	assert.Contains(t, s.OK(http.MethodGet, "/ws/v1/cluster/scheduler", ""),
		`"leafQueueTemplate":{"property":[{"name":"leaf-queue-template.capacity","value":"60"}]}`)
	first := s.Submission(rig.Unmanaged)
	require.NoError(t, s.Submit("ann", first))
	require.NoError(t, s.Submit("bob", s.Submission(rig.Unmanaged)))
	for _, holder := range []string{"ann", "bob"} {
		s.Pass(time.Second)
		for _, q := range scheduler(s).below()[1:] {
			scheduled, _ := s.Queue(q.QueuePath)
			assert.Equal(t, "dynamicLegacy", q.CreationMethod)
			assert.Equal(t, q.QueueName == holder, q.Capacity > 0, q.QueueName)
			assert.Equal(t, scheduled.Min[resource.Memory], q.Capacities.QueueCapacitiesByPartition[0].EffectiveMinResource.Memory)
		}
		require.NoError(t, s.Kill("ann", yarnconv.App(first.ApplicationId), ""))
	}
}

func TestTheDominantCalculatorComparesLargestShares(t *testing.T) {
	options := teamQueues()
	options.Capacity["resource-calculator"] = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
	s := webtest.New(t, options)
	s.AddNode("n1", 16)
	app := s.Start(rig.InQueue("etl"), func(ctx *yarnpb.ApplicationSubmissionContext) {
		ctx.Resource = yarnconv.ResourcePB(s.Info().Types, resource.Of(1024, 2))
	})
	assert.InDelta(t, 50, restQueueOf(t, s, "root.team.etl").UsedCapacity, 0.001)
	assert.Equal(t, []float32{50, 12.5}, []float32{app.View().QueuePercent, app.View().ClusterPercent})
}

func TestMoreVcoresInUseThanThereAreIsNoFault(t *testing.T) {
	s, _ := busyTeam(t, teamQueues())
	require.NoError(t, s.ResizeNode("yarn", "n1:1", resource.Of(16384, 2), 0))
	s.Pass(time.Second)
	assert.Contains(t, s.OK(http.MethodGet, "/ws/v1/cluster/metrics", ""), `"availableVirtualCores":-4`)
	assert.Contains(t, s.OK(http.MethodGet, "/ws/v1/cluster/nodes", ""), `"availableVirtualCores":-4`)
	for _, path := range []string{"", "/nodes", "/node/n1:1", "/preemption", "/scheduler?resource=vcores", "/queue/etl?resource=vcores"} {
		page := s.OK(http.MethodGet, "/cluster"+path, "")
		assert.NotRegexp(t, `(?i)overcommitted|NaN%|width="-| held</span>`, page, path)
	}
}

// This test deadlocks if a listing takes the writer's lock, and panics if one takes the queues for fair ones.
func TestEveryRouteAnswersUnderTheCapacityPolicy(t *testing.T) {
	s, app := busyTeam(t, teamQueues())
	fill := strings.NewReplacer("{appid}", app.ID.String(), "{app}", app.ID.String(), "{id}", app.ID.String(), "{queue}", "etl", "{name}", "etl")
	ask := func(needLock bool) {
		for _, route := range s.Handler.Routes {
			if path, reads := strings.CutPrefix(route, "GET "); reads && thinking.MatchString(path) == needLock && !strings.Contains(path, "scheduler-conf") {
				assert.Less(t, s.Do(http.MethodGet, fill.Replace(path), "").Code, http.StatusInternalServerError, path)
			}
		}
	}
	ask(true)
	client := dial(t, s)
	s.UpdatePolicy(func(*cluster.Policy) {
		ask(false)
		assert.NotNil(t, queueInfo(t, client, "root"))
	})
}

// BenchmarkSampleOfAThousandUsers is a second's samples of a leaf whose users have an application each.
func BenchmarkSampleOfAThousandUsers(b *testing.B) {
	options := teamQueues()
	options.Unaudited = true
	r := rig.New(b, options)
	for i := range 1000 {
		require.NoError(b, r.Submit(fmt.Sprint("user", i), r.Submission(rig.InQueue("etl"))))
	}
	for b.Loop() {
		r.Jump(time.Second)
	}
}
