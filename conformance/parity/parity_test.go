//go:build conformance

package parity

import (
	"fmt"
	"testing"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

func TestSameFilesGiveSameQueues(t *testing.T) {
	tw := startTwins(t, nil)
	t.Run("a difference shows", func(t *testing.T) { testComparisonCanFail(t, tw) })
	t.Run("refused files", func(t *testing.T) { testRefusedFiles(t, tw) })
	for _, withRoot := range []bool{false, true} {
		t.Run(fmt.Sprint("root declared ", withRoot), func(t *testing.T) {
			t.Run("real files", func(t *testing.T) { testRealFiles(t, tw, withRoot) })
			t.Run("odd files", func(t *testing.T) { testOddFiles(t, tw, withRoot) })
		})
	}
	t.Run("placement", func(t *testing.T) { testPlacement(t, tw) })
	t.Run("random trees", func(t *testing.T) { testRandomTrees(t, tw, 0, 100) })
	t.Run("more random trees", func(t *testing.T) {
		cluster.SkipUnlessFull(t)
		testRandomTrees(t, tw, 100, 400)
	})
}

// Hadoop reads these two settings only at start-up, so each pair takes a JVM.
func TestPlacementWithoutAPolicy(t *testing.T) {
	cluster.SkipUnlessFull(t)
	for _, settings := range [][2]bool{{true, false}, {false, true}, {false, false}} {
		t.Run(fmt.Sprint(settings), func(t *testing.T) {
			tw := startTwins(t, cluster.Site{
				"yarn.scheduler.fair.user-as-default-queue":  fmt.Sprint(settings[0]),
				"yarn.scheduler.fair.allow-undeclared-pools": fmt.Sprint(settings[1]),
			})
			var rootsQueues map[string]string
			if userAsDefault := settings[0]; userAsDefault {
				rootsQueues = map[string]string{"default": "root.default", "fresh": "root.default"}
			}
			checkPlacementTable(t, tw, file(placementQueues), rootsQueues)
		})
	}
}
