package logagg

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
)

const policyPackage = "org.apache.hadoop.yarn.server.nodemanager.containermanager.logaggregation."

// Policy is the class and parameters by which a site or a submission picks the
// containers whose logs are uploaded. An empty field leaves it to the site.
type Policy struct{ Class, Parameters string }

// Ending is what a policy knows of a container.
type Ending struct {
	ID     yarnid.Container
	AM     bool
	Status int32
}

// rule returns what one of Hadoop's classes does, or nil for any other.
func (p Policy) rule() func(Ending) bool {
	const sigkill, sigterm = 137, 143
	failed := func(e Ending) bool { return e.Status != 0 && e.Status != sigkill && e.Status != sigterm }
	switch strings.TrimPrefix(p.Class, policyPackage) {
	// The second leaves out containers killed for their logs' size, and none is.
	case "", "AllContainerLogAggregationPolicy", "LimitSizeContainerLogAggregationPolicy":
		return func(Ending) bool { return true }
	case "NoneContainerLogAggregationPolicy":
		return func(Ending) bool { return false }
	case "AMOnlyLogAggregationPolicy":
		return func(e Ending) bool { return e.AM }
	case "FailedContainerLogAggregationPolicy":
		return failed
	case "AMOrFailedContainerLogAggregationPolicy":
		return func(e Ending) bool { return e.AM || failed(e) }
	case "FailedOrKilledContainerLogAggregationPolicy":
		return func(e Ending) bool { return e.Status != 0 }
	case "SampleContainerLogAggregationPolicy":
		return func(e Ending) bool { return e.AM || e.Status != 0 || sampled(e.ID, p.Parameters) }
	}
	return nil
}

// Known says whether the agent can follow the policy.
func (p Policy) Known() bool { return p.rule() != nil }

// Wants says whether a container's logs are to be uploaded. As in Hadoop, the
// site's policy stands in for a class that is not known.
func (a *Aggregator) Wants(asked Policy, ending Ending) bool {
	if !asked.Known() {
		asked.Class = ""
	}
	return Policy{cmp.Or(asked.Class, a.policy.Class), cmp.Or(asked.Parameters, a.policy.Parameters)}.rule()(ending)
}

// sampled reads parameters such as "SR:0.5,MIN:50". It takes the first MIN
// containers after the AM, and the part SR of the rest, evenly spaced.
func sampled(id yarnid.Container, parameters string) bool {
	rate, first := 0.2, int64(20)
	for parameter := range strings.SplitSeq(parameters, ",") {
		name, value, _ := strings.Cut(parameter, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if n, err := strconv.ParseFloat(value, 64); name == "SR" && err == nil && n >= 0 && n <= 1 {
			rate = n
		} else if n, err := strconv.ParseInt(value, 10, 32); name == "MIN" && err == nil && n >= 0 {
			first = n
		}
	}
	number := id.Number()
	return number < first+2 || math.Floor(float64(number)*rate) > math.Floor(float64(number-1)*rate)
}
