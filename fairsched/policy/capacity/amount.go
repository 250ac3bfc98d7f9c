package capacity

import "github.com/fairisle/fairisle/fairsched/resource"

// Form is the way in which a capacity is written.
type Form uint8

// The forms. Only a whole Capacity can be Mixed.
const (
	Percent Form = iota
	Weight
	Absolute
	Mixed
)

// String returns the name that Hadoop's REST API has for the form.
func (f Form) String() string { return [...]string{"percentage", "weight", "absolute", "mixed"}[f] }

// Suffix is what follows a number of this form inside brackets.
func (f Form) Suffix() string { return [...]string{"%", "w", "", ""}[f] }

// Amount is a capacity in one resource type. A percent runs from 0 to 100.
type Amount struct {
	Form  Form
	Value float64
}

// Capacity is a guarantee or a maximum, by resource type. The zero Capacity is 0 percent.
type Capacity struct {
	// Form is Mixed for a bracketed value with a percent or a weight in it.
	Form    Form
	Amounts [resource.MaxTypes]Amount
}

// Uniform returns the same percent, weight or amount of every type.
func Uniform(form Form, value float64) Capacity {
	c := Capacity{Form: form}
	for i := range c.Amounts {
		c.Amounts[i] = Amount{form, value}
	}
	return c
}

// Value returns the figure for memory, which is that of every type in a percent or a weight.
func (c *Capacity) Value() float64 { return c.Amounts[resource.Memory].Value }

// Resources returns the absolute amounts, and zero for the types in another form.
func (c *Capacity) Resources() (v resource.Vector) {
	for i, amount := range c.Amounts {
		if amount.Form == Absolute {
			v[i] = int64(amount.Value)
		}
	}
	return v
}

// Fraction returns a percent as Hadoop holds it, and zero for any other form.
func (c *Capacity) Fraction() float32 {
	if c.Form != Percent {
		return 0
	}
	return float32(c.Value()) / 100
}

// Capacities are a queue's settings for one partition.
type Capacities struct {
	Guarantee, Maximum Capacity
	// AMFraction is a label's own maximum-am-resource-percent, or negative if it has none.
	AMFraction float32
}

// On returns the queue's settings for a label, which are the defaults if it has none.
func (q *Queue) On(label string) *Capacities {
	if own := q.Capacities[label]; own != nil {
		return own
	}
	return &Capacities{Maximum: Uniform(Percent, 100), AMFraction: -1}
}

// Configure is On for a queue that is being made. It keeps what it returns.
func (q *Queue) Configure(label string) *Capacities {
	q.Capacities[label] = q.On(label)
	return q.Capacities[label]
}

// Mode returns the form of the unlabelled guarantee.
func (q *Queue) Mode() Form { return q.On("").Guarantee.Form }

// IsAbsolute reports whether any guarantee of the queue is in absolute amounts. With legacy mode
// off, where labels may differ in form, only the unlabelled one counts.
func (q *Queue) IsAbsolute() bool {
	if !q.config.LegacyMode {
		return q.Mode() == Absolute
	}
	for _, on := range q.Capacities {
		if on.Guarantee.Form == Absolute {
			return true
		}
	}
	return false
}

// MaximumCounts reports whether the label's maximum has any effect. In legacy mode it must
// be of the guarantee's kind.
func (q *Queue) MaximumCounts(label string) bool {
	if !q.config.LegacyMode {
		return q.Parent != nil
	}
	return q.IsAbsolute() == (q.On(label).Maximum.Form == Absolute)
}

// maximum returns the maximum that counts.
func (q *Queue) maximum(label string) Capacity {
	if !q.MaximumCounts(label) {
		return Uniform(Percent, 100)
	}
	return q.On(label).Maximum
}
