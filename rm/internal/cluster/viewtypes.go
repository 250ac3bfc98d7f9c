package cluster

import (
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// The types in this file are copies, safe to read without the lock. The slices
// in them may be shared and must not be changed. A zero time means "not yet".

// HadoopVersion is the release whose behaviour is matched. Nodes and clients
// compare it with their own.
const HadoopVersion = "3.4.2"

// Info is what stays the same while the ResourceManager runs.
type Info struct {
	// Started, in epoch milliseconds, is also the cluster timestamp in ids.
	Started time.Time
	// Store says where state is kept.
	Store string
	// ClusterID is yarn.resourcemanager.cluster-id.
	ClusterID string
	Types     resource.Types
	// MinAllocation and MaxAllocation are the container sizes configured at the start.
	MinAllocation, MaxAllocation resource.Vector
}

// Counts tallies the applications and containers of a queue and all below it.
type Counts struct {
	// Submitted is the sum of the other five. A Pending application has not yet
	// been given a container.
	Submitted, Pending, Running, Completed, Failed, Killed int
	// ActiveUsers have an unfinished application.
	ActiveUsers int

	ContainersAllocated, ContainersReleased, ContainersPreempted int64
	// Preempted sums the sizes of the preempted containers, and PreemptedSeconds
	// their sizes times their ages.
	Preempted, PreemptedSeconds resource.Vector
}

// Metrics is the state of the whole cluster.
type Metrics struct {
	fairsched.ClusterView
	Counts
	NodesIn map[NodeState]int
	// Utilized sums the measured use of the machines, each scaled from its
	// physical size to its capacity.
	Utilized    resource.Vector
	MaxPriority int32
	// ContainersPerSecond were handed over in the last whole second.
	ContainersPerSecond int64
}

// Utilization is measured use, as opposed to what was allocated.
type Utilization struct {
	PhysicalMB, VirtualMB int64
	CPU                   float64
}

// App is the state of an application.
type App struct {
	ID                      yarnid.App
	User, Name, Queue, Type string
	Tags                    []string
	Priority                int32
	Unmanaged               bool
	// Label and AMLabel are empty for the default partition.
	Label, AMLabel string
	// LabelGiven is true if the submission stated a Label, even an empty one.
	LabelGiven bool
	// Hidden is true if the caller may not view the application. Progress,
	// Diagnostics, and everything from Attempt on are then left out.
	Hidden bool

	State       AppState
	FinalStatus FinalStatus
	// Progress runs from 0 to 1.
	Progress    float32
	Diagnostics string

	Started, Launched, Finished time.Time
	// Expires is the end of the application's lifetime, if it has one.
	Expires time.Time

	// Attempt is the latest one.
	Attempt Attempt

	// Usage is zero once the application has ended.
	Usage fairsched.Usage
	// QueuePercent is usage against the queue's fair share, and ClusterPercent
	// against the cluster, from 0 to 100.
	QueuePercent, ClusterPercent float32
	Totals
	LogAggregation LogStatus
}

// Totals sums over the whole life of an application.
type Totals struct {
	// Seconds is size times duration, and PreemptedSeconds the part of it that
	// was lost to preemption.
	Seconds, PreemptedSeconds    resource.Vector
	Preempted                    resource.Vector
	PreemptedAMs, PreemptedTasks int
}

// Attempt is the state of one run of an application's master.
type Attempt struct {
	ID                yarnid.Attempt
	State             AttemptState
	Diagnostics       string
	Started, Finished time.Time

	// Host and RPCPort are as the master registered them; "N/A" and -1 before.
	Host    string
	RPCPort int32
	// OriginalURL is the tracking address that the master gave, which may lack
	// a scheme, and is empty if it gave none. TrackingURL is where to send users.
	OriginalURL, TrackingURL string

	// These describe the master's container. Node is empty if there is none.
	Container      yarnid.Container
	Node, NodeHTTP string
	LogURL         string

	// Avoided are the nodes on which earlier attempts failed.
	Avoided []string
	// Blacklist holds the hosts and racks that a running master refuses. Only
	// Attempts fills it in.
	Blacklist []string
}

// Container is the state of a container that has not completed.
type Container struct {
	ID yarnid.Container
	// Node and NodeHTTP are host:port.
	Node, NodeHTTP string
	Size           resource.Vector
	Key            fairsched.AskKey
	Label          string
	AM             bool
	// Version counts the container's resizes.
	Version int32
	Created time.Time
	State   ContainerState
	// User is the application's owner.
	User string
}

// Node is the state of a node, in the cluster or gone from it.
type Node struct {
	// ID and HTTPAddress are host:port.
	ID, Host, Rack, HTTPAddress string
	Version, Label              string
	State                       NodeState
	HealthReport                string
	HealthUpdated               time.Time
	// Failing is set while the scheduler passes the node over, or has it on trial.
	Failing bool

	// Physical is the size of the machine, or the capacity that it registered if it did not say.
	Capacity, Physical resource.Vector
	// Used, Free, Reserved and Containers are zero unless the node is running
	// or decommissioning.
	Used, Free, Reserved resource.Vector
	Containers           int

	NodeUtilization, ContainersUtilization Utilization
	// DrainTimeout is set while the node is decommissioning; negative means none.
	DrainTimeout time.Duration
}

// Label is a partition of the cluster.
type Label struct {
	Name string
	// Nodes are ids, or host:0 where a whole host has the label.
	Nodes []string
	// ActiveNodes and Capacity count the nodes that take containers.
	ActiveNodes int
	Capacity    resource.Vector
}

// Filter selects applications. An empty field selects all, and a list selects
// those that match any entry.
type Filter struct {
	States      []AppState
	FinalStatus FinalStatus
	Users       []string
	// Queues match with or without "root.", and include the queues below.
	Queues []string
	// Types and Tags match in any case.
	Types, Tags []string
	Name        string
	// The ranges include their ends. An unfinished application counts as
	// finished at the start of the epoch, as in Hadoop.
	StartedFrom, StartedTo   time.Time
	FinishedFrom, FinishedTo time.Time
	// Viewer, if set, selects the applications that this user may view.
	Viewer string
	// Limit, if positive, bounds the number returned.
	Limit int
}
