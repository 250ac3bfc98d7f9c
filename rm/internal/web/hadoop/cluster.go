package hadoop

import (
	"cmp"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
)

// clusterAPI describes the ResourceManager and the cluster as a whole.
type clusterAPI struct {
	*values
	electionStatus func() ElectionStatus
	loginUser      string
}

// notMeasured is what Hadoop gives for its scheduler's load when it is not
// monitoring that.
const notMeasured = -1

// ElectionStatus is the state of a ResourceManager's connection to ZooKeeper.
type ElectionStatus struct {
	Started time.Time
	// Store is the name of Hadoop's class for the store, if it has one.
	Store             string
	Elects, Connected bool
}

func (s *ElectionStatus) connection() string {
	switch {
	case !s.Elects:
		return "Could not find leader elector. Verify both HA and automatic failover are enabled."
	case s.Connected:
		return "CONNECTED"
	default:
		return "DISCONNECTED"
	}
}

// StandbyInfo serves the one route that a standby answers itself.
func StandbyInfo(electionStatus func() ElectionStatus) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		info, _ := clusterInfo("STANDBY", electionStatus()) // A document is never an error.
		info.send(w, r)
	}
}

func (a *clusterAPI) clusterInfo(*http.Request) (reply, error) {
	var electionStatus ElectionStatus
	if a.electionStatus != nil {
		electionStatus = a.electionStatus()
	}
	electionStatus.Started = a.info.Started
	return clusterInfo("ACTIVE", electionStatus)
}

func clusterInfo(haState string, s ElectionStatus) (reply, error) {
	build, builtOn := buildStamp()
	return document(jersey.Wrapped, "clusterInfo", func(w *jersey.Writer) {
		w.Int("id", model.Millis(s.Started))
		w.Int("startedOn", model.Millis(s.Started))
		w.Text("state", "STARTED")
		w.Text("haState", haState)
		// Hadoop's name for keeping nothing across a restart.
		w.Text("rmStateStoreName", cmp.Or(s.Store, "org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore"))
		for _, part := range []string{"resourceManager", "hadoop"} {
			w.Text(part+"Version", yarn.HadoopVersion)
			w.Text(part+"BuildVersion", build)
			w.Text(part+"VersionBuiltOn", builtOn)
		}
		w.Text("haZooKeeperConnectionState", s.connection())
	})
}

// buildStamp names this binary, and gives the time of its last commit.
func buildStamp() (build, builtOn string) {
	build, builtOn = yarn.HadoopVersion+" from Fairisle", "Unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		build += " " + info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.time" {
				builtOn = setting.Value
			}
		}
	}
	return build, builtOn
}

func (a *clusterAPI) userInfo(r *http.Request) (reply, error) {
	return document(jersey.Mapped, "clusterUserInfo", func(w *jersey.Writer) {
		w.Text("rmLoginUser", a.loginUser)
		w.Text("requestedUser", caller.Name(r))
	})
}

func (a *clusterAPI) metrics(*http.Request) (reply, error) {
	m, guarantees := a.view.Metrics(), a.view.HasGuarantees()
	// FairScheduler counts reserved space as available, and CapacityScheduler does not.
	available := m.Capacity.Beyond(m.Allocated)
	if guarantees {
		available = model.Available(m.Capacity, &m.Usage)
	}
	return document(jersey.Wrapped, "clusterMetrics", func(w *jersey.Writer) {
		w.Count("appsSubmitted", m.Submitted)
		w.Count("appsCompleted", m.Completed)
		w.Count("appsPending", m.Pending)
		w.Count("appsRunning", m.Running)
		w.Count("appsFailed", m.Failed)
		w.Count("appsKilled", m.Killed)
		writeSpace(w, &m, available)
		w.Int("rmSchedulerBusyPercent", notMeasured)
		writeNodeCounts(w, m.NodesIn)
		w.Int("containerAssignedPerSecond", m.ContainersPerSecond)
		containers := 0
		if guarantees {
			a.resources(w, "totalUsedResourcesAcrossPartition", m.Used())
			a.resources(w, "totalClusterResourcesAcrossPartition", m.Capacity)
			a.resources(w, "totalReservedResourcesAcrossPartition", m.Reserved)
			containers = m.Containers
		}
		w.Count("totalAllocatedContainersAcrossPartition", containers)
		w.Bool("crossPartitionMetricsAvailable", guarantees)
		// Events are handled as they come, and never queued.
		w.Int("rmEventQueueSize", 0)
		w.Int("schedulerEventQueueSize", 0)
	})
}

func writeSpace(w *jersey.Writer, m *model.Metrics, available resource.Vector) {
	for i, unit := range []string{resource.Memory: "MB", resource.VCores: "VirtualCores"} {
		w.Int("reserved"+unit, m.Reserved[i])
		w.Int("available"+unit, available[i])
		w.Int("allocated"+unit, m.Allocated[i])
		w.Int("pending"+unit, m.Usage.Pending[i])
	}
	w.Count("containersAllocated", m.Containers)
	w.Count("containersReserved", m.Reservations)
	w.Count("containersPending", m.PendingContainers)

	totalMB, totalCores, usedCores := m.Capacity[resource.Memory], m.Capacity[resource.VCores], m.Utilized[resource.VCores]
	w.Int("totalMB", totalMB)
	w.Int("utilizedMB", m.Utilized[resource.Memory])
	w.Int("totalVirtualCores", totalCores)
	w.Int("utilizedVirtualCores", usedCores)
	w.Int("utilizedMBPercent", int64(percent(float64(m.Utilized[resource.Memory]), totalMB)))
	w.Int("utilizedVirtualCoresPercent", int64(percent(float64(usedCores), totalCores)))
}

func writeNodeCounts(w *jersey.Writer, in map[model.NodeState]int) {
	total := 0
	for _, count := range in {
		total += count
	}
	w.Count("totalNodes", total)
	w.Count("lostNodes", in[model.NodeLost])
	w.Count("unhealthyNodes", in[model.NodeUnhealthy])
	w.Count("decommissioningNodes", in[model.NodeDecommissioning])
	w.Count("decommissionedNodes", in[model.NodeDecommissioned])
	w.Count("rebootedNodes", in[model.NodeRebooted])
	w.Count("activeNodes", in[model.NodeRunning])
	w.Count("shutdownNodes", in[model.NodeShutdown])
}

func percent(part float64, whole int64) float64 {
	if whole <= 0 {
		return 0
	}
	return part * 100 / float64(whole)
}
