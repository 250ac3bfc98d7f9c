//go:build conformance

package capacity

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// mismatch is a key with different values, and all that both sides report.
type mismatch struct {
	key          string
	theirs, mine figures
	// parts are the groups of the allowance's pattern.
	parts []string
}

func (m mismatch) hadoop() any   { return m.theirs[m.key] }
func (m mismatch) fairisle() any { return m.mine[m.key] }

// number also reads a string, which is how 64-bit fields of a message come.
func number(value any) float64 {
	n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	if err != nil {
		return math.NaN()
	}
	return n
}

func (f figures) guarantee(path string) float64 {
	return number(f["rest "+path+" minEffectiveCapacity/memory"])
}

func bothNumbers(m mismatch) bool  { return number(m.hadoop()) >= 0 && number(m.fairisle()) >= 0 }
func zeroOnHadoop(m mismatch) bool { return m.hadoop() == 0.0 && m.fairisle() != nil }
func onlyHadoop(m mismatch) bool   { return m.fairisle() == nil }

type allowance struct {
	why    string
	key    *regexp.Regexp
	allows func(mismatch) bool
}

func allow(why, key string, allows func(mismatch) bool) allowance {
	return allowance{why, regexp.MustCompile(key), allows}
}

// allowances are the differences that docs/rest.md lists.
var allowances = []allowance{
	allow("the time", `^rest root health/lastrun$`, bothNumbers),
	allow("not measured", `^jmx .* (\w+Delay(AvgTime|NumOps)|Aggregate(NodeLocal|RackLocal|OffSwitch)\w+|UnmanagedApps\w+)$`, onlyHadoop),
	allow("Fairisle's totals include labelled containers, and the test gives back what only one side grants", `^jmx (\S+) AggregateContainers(Allocated|Released)$`, func(m mismatch) bool {
		bean := "jmx " + m.parts[1] + " "
		held := func(f figures) float64 {
			return number(f[bean+"AggregateContainersAllocated"]) - number(f[bean+"AggregateContainersReleased"])
		}
		labelled := number(m.theirs["rest "+m.parts[1]+" resources/resourceUsagesByPartition[x]/used/memory"]) > 0
		return held(m.mine) == held(m.theirs) || held(m.mine) > held(m.theirs) && (labelled || m.parts[1] == "root")
	}),
	allow("Hadoop puts the container sizes into an unset amount", `/configuredM..Resource/.*/m..imumAllocation$`, func(m mismatch) bool {
		return m.fairisle() == 0.0 || m.fairisle() == float64(math.MaxInt64)
	}),
	allow("Hadoop's limits for users are as of its last check",
		`^rest .*(userAMResourceLimit|userAmLimit|userResourceLimit|users/.*/amLimit)/(memory|vCores|.*/value)$`, bothNumbers),
	allow("Hadoop does not count what a user waits for", `^rest \S+ users/.*/pending/(memory|vCores|.*/value)$`, zeroOnHadoop),
	allow("Hadoop keeps a user without applications", `^(rest \S+ users/user\[\w+\]/)`, func(m mismatch) bool {
		return onlyHadoop(m) && m.theirs[m.parts[1]+"numActiveApplications"] == 0.0 && m.theirs[m.parts[1]+"numPendingApplications"] == 0.0
	}),
	allow("Hadoop lists a partition in which a user has nothing", `^(rest \S+ users/.*ByPartition\[\w*\]/)`, func(m mismatch) bool {
		return onlyHadoop(m) && m.theirs[m.parts[1]+"used/memory"] == 0.0
	}),
	allow("Hadoop lists a label on which a queue can have nothing", `^\w+ (root\.\S+) .*\[x\]/`, func(m mismatch) bool {
		most := m.theirs["rest "+m.parts[1]+" capacities/queueCapacitiesByPartition[x]/effectiveMaxResource/memory"]
		return onlyHadoop(m) && (most == nil || most == 0.0)
	}),
	allow("Hadoop's root has no capacity on a label that no key names", `^\w+ root .*\[x\]/`, func(m mismatch) bool {
		return m.theirs["rest root capacities/queueCapacitiesByPartition[x]/capacity"] != 100.0
	}),
	allow("Hadoop shows the parent's maximum where a queue has none", `^(\w+ \S+)\.\w+( .*/configuredMax(?:Resource|Capacity)/.*)`, func(m mismatch) bool {
		return m.hadoop() == m.theirs[m.parts[1]+m.parts[2]] && (m.fairisle() == 0.0 || m.fairisle() == "0")
	}),
	allow("Hadoop lets a maximum on a label exceed the parent's effective one", `^\w+ (\S+) .*\[x\]/.*(effectiveMax|[mM]axCapacity$)`, func(m mismatch) bool {
		return number(m.fairisle()) < number(m.hadoop()) &&
			number(m.theirs["rpc "+m.parts[1]+" queueConfigurationsMap[x]/queueConfigurations/maxCapacity"]) > 1
	}),
	allow("Hadoop does not show the template's capacity vector", `^rest (\S+) .*/queueCapacityVectorInfo/`, func(m mismatch) bool {
		return m.theirs["rest "+m.parts[1]+" creationMethod"] == "dynamicLegacy" && strings.Contains(fmt.Sprint(m.hadoop()), "0.0%")
	}),
	allow("Hadoop lists a queue's usage of a label only once there was some", `^(rest \S+ resources/resourceUsagesByPartition\[x\]/)`, func(m mismatch) bool {
		return m.hadoop() == nil && m.mine[m.parts[1]+"used/memory"] == 0.0 && m.mine[m.parts[1]+"pending/memory"] == 0.0
	}),
	allow("Fairisle's AM limit does not shrink by what siblings use of the parent's maximum",
		`^\w+ (root\.\w+)\.\S+ (AMResourceLimit|resources/resourceUsagesByPartition\[\]/amLimit/)`, func(m mismatch) bool {
			top := "rest " + m.parts[1] + " "
			return number(m.fairisle()) > number(m.hadoop()) && number(m.theirs[top+"resourcesUsed/memory"]) > 0 &&
				number(m.theirs[top+"absoluteMaxCapacity"]) < 100
		}),
	allow("Hadoop's beans apply one fraction to the partition, and round down", `^(jmx \S+ )(Guaranteed|Max)(?:Capacity)?(MB|VCores)$`, func(m mismatch) bool {
		fraction := float64(float32(number(m.theirs[m.parts[1]+m.parts[2]+"AbsoluteCapacity"])))
		whole := amountOf(mode{}.partitions()[""]).times(fraction).inSteps(math.Floor)
		if m.parts[3] == "MB" {
			return bothNumbers(m) && m.hadoop() == whole[0]
		}
		// Where only memory counts, they have one vcore.
		return bothNumbers(m) && (m.hadoop() == whole[1] || m.hadoop() == 1.0)
	}),
	allow("Hadoop has nothing available once one resource is used up", `^(?:jmx|rpc) (\S+) .*[aA]vailable(V[cC]ores|MB|MemoryMb)$`, func(m mismatch) bool {
		memory, vcores := "jmx "+m.parts[1]+" AvailableMB", "jmx "+m.parts[1]+" AvailableVCores"
		return m.theirs[memory] == 0.0 && m.theirs[vcores] == 0.0 && min(number(m.mine[memory]), number(m.mine[vcores])) <= 0
	}),
	allow("Hadoop sends memory and vcores a second time", `^rpc .*/resourceValueMap\[`, onlyHadoop),
	allow("Hadoop shows no amount of a mixed vector", `^\w+ (\S+) .*(\[\w*\])/.*configuredMin(Resource|Capacity)/`, func(m mismatch) bool {
		vector := m.theirs["rest "+m.parts[1]+" capacities/queueCapacitiesByPartition"+m.parts[2]+"/queueCapacityVectorInfo/configuredCapacityVector"]
		return strings.Contains(fmt.Sprint(vector), "%") && number(m.hadoop()) == 0
	}),
	allow("another of the created siblings may get the megabyte that rounding leaves", `^\w+ (\S+) .*(Capacity|MB|Mb|memory|/value|capacity)$`, func(m mismatch) bool {
		gap := m.theirs.guarantee(m.parts[1]) - m.mine.guarantee(m.parts[1])
		return m.theirs["rest "+m.parts[1]+" creationMethod"] == "dynamicFlexible" && math.Abs(gap) == 1 &&
			math.Abs(number(m.hadoop())/number(m.fairisle())-1) <= 2/m.mine.guarantee(m.parts[1])
	}),
	allow("Fairisle counts every user with an application", `^rpc (\S+) queueStatistics/numActiveUsers$`, func(m mismatch) bool {
		return m.fairisle() != nil && number(m.mine["jmx "+m.parts[1]+" AppsRunning"]) > 0
	}),
	allow("Hadoop gives a parent an AM fraction", `^rpc (\S+) .*/maxAmPercentage$`, func(m mismatch) bool {
		return m.theirs["rest "+m.parts[1]+" queueType"] == "parent" && m.fairisle() == 0.0
	}),
}

func isAllowed(key string, theirs, mine figures) bool {
	return slices.ContainsFunc(allowances, func(a allowance) bool {
		parts := a.key.FindStringSubmatch(key)
		return parts != nil && a.allows(mismatch{key, theirs, mine, parts})
	})
}
