package conffile

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const maxWeight = 10000

func guaranteeOn(label string) reader {
	return func(v *value) func(*queue) {
		if v.Name == prefix+"root."+labelled(label, "capacity") {
			if text := v.text(); !strings.HasSuffix(text, "w") {
				if percent, _ := parseNumber(text); percent != 100 {
					v.warn("it does nothing, because root always has the whole cluster")
				}
			}
			return nil
		}
		guarantee := v.capacity()
		if guarantee.Form == capacity.Mixed && v.parser.config.LegacyMode {
			v.fail("percents and weights in brackets need %slegacy-queue-mode.enabled to be false", prefix)
		}
		if guarantee.Form == capacity.Absolute && guarantee.Value() == 0 {
			if !guarantee.Resources().IsZero() {
				v.warn("it has no memory, so the queue is guaranteed nothing at all")
			}
			guarantee = capacity.Uniform(capacity.Absolute, 0)
		}
		return func(q *queue) { q.Configure(label).Guarantee = guarantee }
	}
}

func maximumOn(label string) reader {
	return func(v *value) func(*queue) {
		maximum := capacity.Uniform(capacity.Percent, 100)
		if percent, _ := parseNumber(v.text()); percent != -1 {
			maximum = v.capacity()
		}
		for _, amount := range maximum.Amounts {
			if amount.Form == capacity.Weight && !v.bad {
				v.fail("a maximum cannot be a weight")
			}
		}
		if maximum.Form == capacity.Absolute && maximum.Value() == 0 && v.parser.config.LegacyMode {
			v.warn("it has no memory, so it limits nothing at all")
			maximum = capacity.Uniform(capacity.Absolute, 0)
		}
		return func(q *queue) { q.Configure(label).Maximum = maximum }
	}
}

// capacity reads a percent, a weight, or a list in brackets.
func (v *value) capacity() capacity.Capacity {
	text := v.text()
	list, bracketed := between(text, "[", "]")
	if !bracketed {
		if !strings.HasSuffix(text, "w") {
			text += "%"
		}
		amount := v.relative(text)
		return capacity.Uniform(amount.Form, amount.Value)
	}
	c := capacity.Uniform(capacity.Absolute, 0)
	v.eachType(list, func(i int, text string) {
		if strings.HasSuffix(text, "%") || strings.HasSuffix(text, "w") {
			c.Form, c.Amounts[i] = capacity.Mixed, v.relative(text)
		} else {
			c.Amounts[i].Value = float64(v.amount(i, text))
		}
	})
	return c
}

// relative reads a number that ends in % or w, to the 32 bits that Hadoop keeps.
func (v *value) relative(text string) capacity.Amount {
	form, most := capacity.Percent, 100.0
	if strings.HasSuffix(text, "w") {
		form, most = capacity.Weight, maxWeight
	}
	x, ok := parseNumber(strings.TrimSpace(text[:len(text)-1]))
	switch {
	case !ok:
		v.fail("%.100q is not a percent such as 12.5, a weight such as 3w, or amounts such as [memory=4096,vcores=4]", v.text())
	case x < 0 || x > most:
		v.fail("a %s must be from 0 to %v, not %v", form, most, x)
	default:
		return capacity.Amount{Form: form, Value: float64(float32(x))}
	}
	return capacity.Amount{Form: form}
}

// eachType reads a list such as memory=4096,vcores=4.
func (v *value) eachType(list string, read func(i int, text string)) {
	for item := range strings.SplitSeq(list, ",") {
		name, text, ok := strings.Cut(item, "=")
		if name = strings.TrimSpace(name); name == "memory" {
			name = resource.MemoryName
		}
		switch i := v.parser.Types.Index(name); {
		case name == "" && !ok:
		case !ok:
			v.fail("%.100q is not of the form NAME=AMOUNT", item)
			return
		case i < 0:
			v.warn("the cluster has no resource type %.100q, so its amount is ignored", name)
		default:
			read(i, strings.TrimSpace(text))
		}
	}
}

// amount reads a number with an optional unit, into the unit of its type.
func (v *value) amount(i int, text string) int64 {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	own := v.parser.Types[i].Unit
	x, ok := parseNumber(strings.TrimSpace(digits))
	from := unitSize(cmp.Or(text[len(digits):], own))
	if !ok || x < 0 || from == 0 {
		v.fail("%.100q is not an amount such as 4096 or 4Gi; the units are k, M, G, T, P, Ki, Mi, Gi, Ti and Pi", text)
		return 0
	}
	return int64(min(math.Floor(x)*from/unitSize(own), resource.MaxAmount))
}

// unitSize counts in the smallest of Hadoop's units, so that every size is whole. It returns
// zero for what is no unit.
func unitSize(unit string) float64 {
	if i := slices.Index([]string{"Ki", "Mi", "Gi", "Ti", "Pi"}, unit); i >= 0 {
		return math.Ldexp(1e12, 10*(i+1))
	}
	if i := slices.Index([]string{"p", "n", "u", "m", "", "k", "M", "G", "T", "P"}, unit); i >= 0 {
		return math.Pow10(3 * i)
	}
	return 0
}

func maxAllocation(v *value) func(*queue) {
	named := map[int]int64{}
	v.eachType(strings.Trim(v.text(), "[]"), func(i int, text string) { named[i] = v.checkAllocation(i, v.amount(i, text)) })
	return func(q *queue) {
		for i, amount := range named {
			q.MaxContainer[i] = amount
		}
	}
}

func maxAllocationOf(i int) reader {
	return func(v *value) func(*queue) {
		if whole := v.Name[:strings.LastIndexByte(v.Name, '-')]; v.parser.peek(whole).set {
			v.warn("it does nothing, because maximum-allocation is set too")
			return nil
		}
		amount := v.checkAllocation(i, int64(v.int(-1)))
		if amount < 0 {
			return nil
		}
		return func(q *queue) { q.MaxContainer[i] = amount }
	}
}

func (v *value) checkAllocation(i int, amount int64) int64 {
	if p := v.parser; amount > p.MaxAllocation[i] {
		v.fail("%s is above the cluster's maximum allocation of %s", p.Types.FormatAmount(i, amount), p.Types.FormatAmount(i, p.MaxAllocation[i]))
	}
	return amount
}
