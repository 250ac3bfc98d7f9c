//go:build conformance

package parity

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// realFiles is an optional collection of sites' allocation files. Its HADOOP.tsv
// marks those that Hadoop refuses.
const realFiles = "../../../shared/data/allocations"

func testRealFiles(t *testing.T, tw twins, withRoot bool) {
	table, err := os.ReadFile(filepath.Join(realFiles, "HADOOP.tsv"))
	if err != nil {
		t.Skip("no collection of real files:", err)
	}
	paths, err := filepath.Glob(filepath.Join(realFiles, "*.xml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for i, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		if strings.Contains(string(table), filepath.Base(path)+"\trefused") || declaresRoot(string(text)) != withRoot {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			tw.load(t, withAbsoluteMinimums(string(text)), string(text))
			tw.compare(t)
			if leaves := tw.hadoop.tree(t).leaves(); len(leaves) > 0 {
				r := randomFile{Rand: rand.New(rand.NewPCG(uint64(i), 1))}
				tw.submit(t, r.submissions(leaves))
				tw.compare(t)
			}
		})
	}
}

var percentMinimum = regexp.MustCompile(`<minResources>(\d+)%`)

// withAbsoluteMinimums spells out percentage minimums, which Hadoop would ignore,
// so that it does what its manual says.
func withAbsoluteMinimums(text string) string {
	return percentMinimum.ReplaceAllStringFunc(text, func(match string) string {
		percent, _ := strconv.Atoi(percentMinimum.FindStringSubmatch(match)[1])
		return fmt.Sprintf("<minResources>memory-mb=%d, vcores=%d, %s=%d",
			clusterMB*percent/100, clusterVCores*percent/100, gpu, clusterGPUs*percent/100)
	})
}

func queueWith(tag, value string) string {
	return fmt.Sprintf(`<queue name="a"><%s>%s</%[1]s></queue><queue name="b"/>`, tag, value)
}

func testOddFiles(t *testing.T, tw twins, withRoot bool) {
	for name, body := range map[string]string{
		"root in capitals":       `<queue name="ROOT"><queue name="a"><weight>3</weight></queue><queue name="b"/></queue>`,
		"an ending of the tag":   `<pool name="a"><ue name="b"/><pool name=" c "/></pool>`,
		"two declarations":       queueWith("weight", "3") + queueWith("maxRunningApps", "-1"),
		"children of default":    `<queue name="default"><queue name="a"/></queue>`,
		"drf below fair":         `<queue name="p">` + queueWith("schedulingPolicy", "DRF") + `</queue>`,
		"a fifo parent":          `<queue name="p"><schedulingMode>fifo</schedulingMode><queue name="a"/></queue><queue name="b"/>`,
		"a comment in a value":   queueWith("weight", " <!-- 2 --> 3e0d"),
		"a negative weight":      queueWith("weight", "-2"),
		"a thousands separator":  queueWith("minResources", "60,240 mb, 4 vcores"),
		"text after the unit":    queueWith("maxResources", "2048.9 mbytes, 2 vcores please,"),
		"a third percentage":     queueWith("maxResources", "10% memory, 20% cpu, 30% gpu"),
		"an overridden default":  `<queueMaxAppsDefault>x</queueMaxAppsDefault><queueMaxAppsDefault>4</queueMaxAppsDefault>` + queueWith("x", ""),
		"yes is not true":        queueWith("allowPreemptionFrom", "yes"),
		"a policy by class name": queueWith("schedulingPolicy", "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.FifoPolicy"),
	} {
		if declaresRoot(body) != withRoot {
			continue
		}
		t.Run(name, func(t *testing.T) {
			tw.load(t, file(body), file(body))
			leaves := tw.hadoop.tree(t).leaves()
			require.NotEmpty(t, leaves, "Hadoop loads the file")
			tw.submit(t, []submission{{"ann", leaves[0]}})
			tw.compare(t)
		})
	}
}

// testRefusedFiles shows that Fairisle is no stricter than Hadoop. Hadoop reports
// success for any file, so its refusal shows in the queues that it does not make.
func testRefusedFiles(t *testing.T, tw twins) {
	rules := func(rules string) string { return queueWith("weight", "1") + policy(rules) }
	tw.load(t, file(""), file(""))
	for _, body := range []string{
		queueWith("weight", ""), queueWith("weight", "1,5"), queueWith("maxRunningApps", "2.0"),
		queueWith("schedulingPolicy", "fare"), queueWith("minSharePreemptionTimeout", "5s"), queueWith("allowPreemptionFrom", ""),
		queueWith("maxResources", "1 gb, 1 vcores"), queueWith("maxResources", "1024 mb, 1 vcore"), queueWith("maxResources", ".5%"),
		queueWith("maxResources", "50% cpu 50% memory"), queueWith("maxResources", "memory-mb=1Gi, vcores=1"),
		queueWith("maxResources", "memory=1, vcores=1"), queueWith("maxResources", "memory-mb=5%, vcores=1"),
		`<queue name="a.b"/>`, `<queue name=" "/>`, `<queue name="root"/><queue name="a"/>`,
		`<queue name="a" type="parent"><reservation/></queue>`,
		`<queue name="a"/><defaultQueueSchedulingPolicy>fifo</defaultQueueSchedulingPolicy>`,
		rules(``), rules(`<rule name="specified"/>`), rules(`<rule name="user"/><rule name="reject"/>`),
		rules(`<rule name="User"/>`), rules(`<rule name="nestedUserQueue"/>`),
		rules(`<rule name="nestedUserQueue"><rule name="user"/></rule>`), rules(`<rule name="default"><rule name="user"/></rule>`),
	} {
		require.NoError(t, tw.hadoop.refresh(t, file(body)))
		require.Empty(t, tw.hadoop.tree(t).ChildQueues.Queue, "Hadoop loads %s", body)
		assert.ErrorContains(t, tw.ours.refresh(t, file(body)), "fair-scheduler.xml:2: ", body)
		assert.Empty(t, tw.ours.tree(t).ChildQueues.Queue, body)
	}
}
