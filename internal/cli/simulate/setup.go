// Package simulate plays a workload on the real scheduler, in virtual time.
//
// It stands in for the nodes and the ApplicationMasters, and makes them ideal:
// a container starts when it is granted, runs for its stated time, and is gone
// when it is killed. So every wait in a result is the scheduler's doing.
package simulate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/cli/simulate/workload"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/queuefile"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/text/display"
)

// Request names the inputs of a simulation.
type Request struct {
	Conf *siteconf.Conf
	// Overrides replace some of its values.
	Overrides map[string]string
	Workload  string
	// Allocation replaces the site's file of queues, if it is set, and chooses the policy.
	Allocation string
	// Nodes and NodeSize may be left out where the workload implies them.
	Nodes    int
	NodeSize string
}

// Setup is a simulation that is ready to run.
type Setup struct {
	Settings fairsched.Settings
	Queues   policy.Config
	// MaxPriority also caps the priorities that queues give.
	MaxPriority schedconf.MaxPriority
	*workload.Workload
}

// Load reads and checks the inputs. What is odd in them is among the Warnings.
func Load(request Request) (*Setup, error) {
	request.Conf = request.Conf.With(request.Overrides)
	file, err := queuefile.Load(request.Conf, request.Allocation, request.Overrides)
	if err != nil {
		return nil, err
	}
	reader := request.Conf.With(map[string]string{keys.SchedulerClass.Name(): file.Policy.Class()}).Reader()
	settings, err := schedconf.Read(reader)
	maxPriority := schedconf.ReadMaxPriority(reader)
	if err := errors.Join(err, reader.Err()); err != nil {
		return nil, err
	}
	s := &Setup{Settings: settings, MaxPriority: maxPriority}
	if s.Workload, err = workload.Load(request.Workload, settings.Types); err != nil {
		return nil, err
	}
	s.Warnings = append(s.Warnings, request.Conf.Warnings()...)
	s.capPriorities(maxPriority)
	if err := errors.Join(checkOverrides(request.Overrides), s.takeQueues(&file, request), s.sizeCluster(request)); err != nil {
		return nil, err
	}
	return s, nil
}

// capPriorities does what the ResourceManager does to a submission.
func (s *Setup) capPriorities(limit schedconf.MaxPriority) {
	capped, highest := 0, int32(1)
	for i := range s.Jobs {
		j := &s.Jobs[i]
		if inForce := limit.Limit(j.Priority); inForce != j.Priority {
			capped, highest, j.Priority = capped+1, max(highest, j.Priority), inForce
		}
	}
	if capped > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the priority of %s counts as %d, the cluster's maximum; try --set %s=%d",
			display.Count(capped, "job", "jobs"), limit, keys.MaxApplicationPriority, highest))
	}
}

// checkOverrides catches what would silently leave a comparison with nothing changed.
func checkOverrides(overrides map[string]string) error {
	defaults := keys.Defaults()
	// The capacity policy's reader warns of the keys of its own that it does not know.
	families := []string{
		keys.ResourceTypes.Name(), keys.AMPreemptionByQueue.Prefix(), keys.SchedulerClass.Name(),
		capacity.Prefix, conffile.MonitorPrefix, keys.MonitorPolicies.Name(),
	}
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		usual, known := defaults[key]
		if !known && !slices.ContainsFunc(families, func(start string) bool { return strings.HasPrefix(key, start) }) {
			return fmt.Errorf("--set: %q is no setting of the scheduler", key)
		}
		if value := strings.ToLower(overrides[key]); (usual == "true" || usual == "false") && value != "true" && value != "false" {
			return fmt.Errorf("--set: %s must be true or false", key)
		}
	}
	return nil
}

func (s *Setup) takeQueues(file *queuefile.File, request Request) error {
	if file.Err != nil {
		return file.Err
	}
	s.Queues, s.Settings = file.Queues, schedconf.WithQueues(s.Settings, file.Queues)
	for _, finding := range file.Findings {
		s.Warnings = append(s.Warnings, finding.In(file.URI))
	}
	if file.URI == "" {
		s.Warnings = append(s.Warnings, "there is no allocation file, so every queue has the default settings; name one with --allocation")
	}
	_, chosen := request.Overrides[keys.Preemption.Name()]
	if _, preempts := longestTimeout(s.Queues.RootQueue()); preempts && file.Policy == schedconf.Fair && !s.Settings.Preemption && !chosen {
		s.Warnings = append(s.Warnings, "queues have preemption timeouts, but preemption is off; try --set yarn.scheduler.fair.preemption=true")
	}
	return nil
}

func (s *Setup) sizeCluster(request Request) (err error) {
	if request.Nodes != 0 {
		s.Nodes = request.Nodes
	}
	if s.Nodes < 1 || s.Nodes > workload.MaxNodes {
		return fmt.Errorf("give --nodes a number from 1 to %d", workload.MaxNodes)
	}
	if request.NodeSize != "" {
		if s.NodeSize, err = workload.ParseSize(request.NodeSize, s.Settings.Types); err != nil {
			return fmt.Errorf("--node-size: %w", err)
		}
	}
	if s.NodeSize.IsZero() {
		return errors.New("give --node-size, such as 64g+16vcores")
	}
	if s.NodeSize[resource.VCores] == 1 && !s.Settings.MemoryOnly {
		s.Warnings = append(s.Warnings, "each node has 1 vcore, and so room for one container; give more as in --node-size 64g+16vcores")
	}
	return nil
}

// longestTimeout returns the longest preemption timeout in a subtree, if it has any.
func longestTimeout(q *policy.Queue) (longest time.Duration, found bool) {
	for _, timeout := range []time.Duration{q.MinimumTimeout, q.ShareTimeout} {
		if timeout != policy.Never {
			longest, found = max(longest, timeout), true
		}
	}
	for _, child := range q.Rules.Declared() {
		below, has := longestTimeout(child)
		longest, found = max(longest, below), found || has
	}
	return longest, found
}
