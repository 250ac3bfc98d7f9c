package split

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// slowDivide is the definition, in whole numbers. With weights in tenths that
// all divide 60, no share steps between two multiples of 1/6 of the rate.
func slowDivide(total int64, tenths []int64, members []Member) []int64 {
	shares := make([]int64, len(members))
	for sixths := int64(0); ; sixths++ {
		sum, growing := int64(0), false
		for i, m := range members {
			shares[i] = min(max(tenths[i]*sixths/60, m.Min), m.Max)
			sum += shares[i]
			growing = growing || tenths[i] > 0 && shares[i] < m.Max
		}
		if sum >= total || !growing {
			return shares
		}
	}
}

func TestDivideAgreesWithTheSlowDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	weights := []int64{0, 1, 2, 3, 4, 5, 6, 10, 10, 10, 12, 15, 20, 30, 60}
	for range 5000 {
		members := make([]Member, 1+random.IntN(7))
		tenths := make([]int64, len(members))
		for i := range members {
			tenths[i] = weights[random.IntN(len(weights))]
			m := Member{Weight: float64(tenths[i]) / 10, Max: 1 << 61}
			if random.IntN(3) == 0 {
				m.Min = random.Int64N(60)
			}
			if random.IntN(3) == 0 {
				m.Max = m.Min + random.Int64N(60)
			}
			members[i] = m
		}
		total := random.Int64N(200)
		want := slowDivide(total, tenths, members)
		Divide(total, members)
		require.Equal(t, want, sharesOf(members), "total %d among %+v", total, members)
	}
}

func sharesOf(members []Member) (shares []int64) {
	for _, m := range members {
		shares = append(shares, m.Share)
	}
	return shares
}

func TestDivideCopesWithExtremeNumbers(t *testing.T) {
	for _, c := range []struct {
		total   int64
		weights []float64
		want    []int64
	}{
		{4_000_000_000, []float64{1, 3}, []int64{1_000_000_000, 3_000_000_000}},
		{100, []float64{1e-30, 1e30}, []int64{0, 100}},
		{1_000_000, []float64{1e-6, 1e-6, 1e-6, 1e6}, []int64{0, 0, 0, 1_000_000}},
		{100, []float64{1e-300, 1e-300}, []int64{50, 50}},
		{100, []float64{1e300, 1e300}, []int64{50, 50}},
		{100, []float64{-1, 1}, []int64{0, 100}},
	} {
		var members []Member
		for _, weight := range c.weights {
			members = append(members, Member{Weight: weight, Max: 1 << 61})
		}
		Divide(c.total, members)
		require.Equal(t, c.want, sharesOf(members), "weights %v", c.weights)
	}
}
