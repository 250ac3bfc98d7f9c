//go:build conformance

package rest

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

// difference excuses the values at some paths, in the replies to some requests.
// Both are regular expressions. docs/rest.md lists the same differences.
type difference struct {
	why, request, path string
	allows             func(theirs, ours value) bool
}

func sameType(theirs, ours value) bool { return theirs.kind == ours.kind }
func notOurs(_, ours value) bool       { return ours == value{} }

func either(_, _ value) bool { return true }

func nearly(theirs, ours value) bool {
	a, errA := strconv.ParseFloat(theirs.text, 64)
	b, errB := strconv.ParseFloat(ours.text, 64)
	return sameType(theirs, ours) && errA == nil && errB == nil && math.Abs(a-b) <= a*1e-6
}

// bothSet allows any two times, but not a time for the 0 or -1 that means none.
func bothSet(theirs, ours value) bool {
	unset := []string{"0", "-1"}
	return sameType(theirs, ours) && !slices.Contains(unset, theirs.text) && !slices.Contains(unset, ours.text)
}

func exactly(hadoop, fairisle string) func(theirs, ours value) bool {
	theirText, ourText := regexp.MustCompile("^(?s:"+hadoop+")$"), regexp.MustCompile("^(?s:"+fairisle+")$")
	return func(theirs, ours value) bool {
		return sameType(theirs, ours) && theirText.MatchString(theirs.text) && ourText.MatchString(ours.text)
	}
}

// times differ from run to run, and so are not required to.
var times = []difference{
	{"times", "", `/(start(ed)?Time|launchTime|finishedTime|[lL]astHealthUpdate|remainingTimeInSeconds)$`, bothSet},
	{"durations", "", `/(elapsedTime|memorySeconds|vcoreSeconds|resourceSecondsMap/entry\[.*\]/value)$`, sameType},
	{"durations", "", `/resourceSecondsMap/entry\[example.com/gpu\]/`, either},
	{"the last digit of a float", "", `UsagePercentage$`, nearly},
	{"rates", "", `/[cC]ontainerAssignedPerSecond$`, sameType},
	// Hadoop kills in the background, and is sometimes done before it answers.
	{"a kill is done when it is answered", `^PUT .*/state.*KILLED`, `^status$`, exactly("202", "200")},
	{"a kill is done when it is answered", `^PUT .*/state.*KILLED`, `^Location$`, exactly(".+", "")},
	{"a kill is done when it is answered", `^PUT .*/state.*KILLED`, `/state$`, exactly("ACCEPTED|KILLING|FINAL_SAVING", "KILLED")},
}

var differences = []difference{
	{"the build is ours", `^GET /?(info)? `, `(BuildVersion|BuiltOn)$`, sameType},
	{"a refusal is worded for a person", `junk`, `^/RemoteException/message$`, sameType},
	{"diagnostics of failed, waiting and killed applications are in our words", `_000[256]\b`, `/diagnostics(Info)?$`, sameType},
	{"diagnostics of failed, waiting and killed applications are in our words", `/apps`, `_000[256]\]/diagnostics$`, sameType},
	{"a retry avoids every node where an AM failed", `/appattempts`, `/nodesBlacklistedBySystem$`, exactly("", `\$N1`)},
	{"no tracking address is not http://N/A", "", `/trackingUI$`, exactly("ApplicationMaster", "UNASSIGNED")},
	{"no tracking address is not http://N/A", "", `/trackingUrl$`, func(theirs, ours value) bool { return theirs.text == "http://N/A" && notOurs(theirs, ours) }},
	{"Hadoop forgets to fill this in", `/metrics`, `/utilizedMB$`, exactly("0", "2048|1792")},
	{"the scheduler's load is not measured", "", `/(rmSchedulerBusyPercent|schedulerBusy)$`, exactly(`\d+`, "-1")},
	{"Hadoop's limit on AMs is as of the last AM that it checked", "", `/amMaxResources/(memory|vCores|.*/value)$|/MaxAMShare(MB|VCores)$`, sameType},
	{"Hadoop leaves configured types out of a parent's demand", `/scheduler`, `/demandResources/.*gpu\]/value$`, exactly("0", "2")},
	{"Hadoop puts the container sizes into an unset minimum", `/scheduler`, `/minResources/.*/m..imumAllocation$`, exactly("8192|256|4|1", "0|9223372036854775807")},
	{"FairScheduler does not size its partitions", `label`, `/(activeNMs|resourceAvailable/(memory|vCores|.*/value))$`, sameType},
	{"Hadoop does not count configured types in its capability", `/jmx`, `/Capability.example.com/gpu$`, exactly("0", "4")},
	{"there are no beans by user", `/jmx`, `,user=[\w.]+\]/`, notOurs},
	{"these attributes are not measured", `/jmx`, `/(\w+Delay(AvgTime|NumOps)|RmEventProcCPU\w+|Aggregate(NodeLocal|RackLocal|OffSwitch)\w+|UnmanagedApps\w+)$`, notOurs},
}

type excuses struct {
	all      []difference
	patterns map[string]*regexp.Regexp
	used     map[*difference]bool
}

func newExcuses() *excuses {
	e := &excuses{all: slices.Concat(times, differences), patterns: map[string]*regexp.Regexp{}, used: map[*difference]bool{}}
	for _, d := range e.all {
		e.patterns[d.request], e.patterns[d.path] = regexp.MustCompile(d.request), regexp.MustCompile(d.path)
	}
	return e
}

func (e *excuses) find(request, path string, theirs, ours value) *difference {
	for i, d := range e.all {
		if e.patterns[d.request].MatchString(request) && e.patterns[d.path].MatchString(path) && d.allows(theirs, ours) {
			return &e.all[i]
		}
	}
	return nil
}

func (e *excuses) markUsed(used []*difference) {
	for _, d := range used {
		e.used[d] = true
	}
}

// requireAllUsed keeps the list from outliving what it excuses.
func (e *excuses) requireAllUsed(t *testing.T) {
	for i := len(times); i < len(e.all); i++ {
		assert.True(t, e.used[&e.all[i]], "no reply shows this difference any more: %s (%s)", e.all[i].why, e.all[i].path)
	}
}
