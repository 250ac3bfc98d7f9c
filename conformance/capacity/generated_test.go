//go:build conformance

package capacity

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

func TestLegacyModeByMemory(t *testing.T) {
	tw := startTwins(t, mode{legacy: true})
	t.Run("seeds", func(t *testing.T) { testSeeds(t, tw, 0, 6) })
	t.Run("more seeds", func(t *testing.T) {
		cluster.SkipUnlessFull(t)
		testSeeds(t, tw, 6, 18)
	})
	t.Run("refreshes", func(t *testing.T) { testRefreshes(t, tw) })
	t.Run("scenes", func(t *testing.T) { testScenes(t, tw) })
}

func TestVectorsByDominantShare(t *testing.T) {
	cluster.SkipUnlessFull(t)
	testSeeds(t, startTwins(t, mode{dominant: true}), 100, 104)
}

func TestLegacyModeByDominantShare(t *testing.T) {
	cluster.SkipUnlessFull(t)
	testSeeds(t, startTwins(t, mode{dominant: true, legacy: true}), 200, 206)
}

func TestVectorsByMemory(t *testing.T) {
	cluster.SkipUnlessFull(t)
	testSeeds(t, startTwins(t, mode{}), 300, 304)
}

func testSeeds(t *testing.T, tw *twins, first, end uint64) {
	for seed := first; seed < end; seed++ {
		g := generate(seed, tw.mode)
		t.Run(fmt.Sprint(seed, " ", g.form), func(t *testing.T) {
			tw.load(t, g.site)
			if g.limited {
				tw.playLimits(t, g)
			} else {
				tw.playOrder(t, g)
			}
			assert.NotEmpty(t, tw.jobs, "nothing ran")
			tw.compareFigures(t)
		})
	}
}
