package fair

import "github.com/fairisle/fairisle/fairsched/resource"

// Limit is a minimum or a maximum, given either as amounts or as percentages
// of the cluster. The zero Limit is zero of everything.
type Limit struct {
	Relative bool
	// Amount applies unless Relative is set. resource.Unbounded means no limit.
	Amount resource.Vector
	// Percent applies if Relative is set; 50 means half.
	Percent [resource.MaxTypes]float64
}

// NoLimit returns a maximum that never binds.
func NoLimit() Limit {
	return Limit{Amount: resource.All(resource.Unbounded)}
}

// In returns the limit in a cluster of the given size, rounded down.
func (l *Limit) In(cluster resource.Vector) resource.Vector {
	if !l.Relative {
		return l.Amount
	}
	for i, total := range cluster {
		cluster[i] = int64(min(float64(total)*l.Percent[i]/100, resource.Unbounded))
	}
	return cluster
}
