package allocfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// maxPercent keeps a percentage of any cluster finite.
const maxPercent = 1e6

var (
	percentage = regexp.MustCompile(`^(\d+(?:\.\d*)?)\s*%\s*([a-z]*)$`)
	// Hadoop finds amounts loosely. tidyAmounts is the spelling that it reads as meant.
	amountAnywhere = regexp.MustCompile(`-?\d+(?:\.\d*)?\s*[a-z]+`)
	amountAtStart  = regexp.MustCompile(`^\s*(-?\d+)(?:\.\d*)?\s*(mb|vcores)`)
	tidyAmounts    = regexp.MustCompile(`^(\d+(\.0*)?\s*(mb|vcores)[\s,]*){2}$`)
)

// limit reads any of the spellings of resources. Like Hadoop it tells them
// apart by whether the text holds = or %.
func (p *parser) limit(e *xmldoc.Element) fair.Limit {
	// Fields also takes the no-break spaces that text pasted from a page brings.
	text, isMin := strings.Join(strings.Fields(p.text(e)), " "), e.Name == tagMin
	// A type that the text does not name keeps this value, unless the spelling
	// says otherwise.
	limit := fair.Limit{Relative: strings.Contains(text, "%")}
	switch {
	case isMin:
	case limit.Relative:
		limit.Percent = [resource.MaxTypes]float64(slices.Repeat([]float64{100}, resource.MaxTypes))
	default:
		limit = fair.NoLimit()
	}

	var err error
	switch {
	case strings.Contains(text, "="):
		err = p.readNamed(e, text, &limit)
	case limit.Relative:
		err = p.readPercentages(e, strings.ToLower(text), &limit)
	default:
		err = p.readAmounts(e, strings.ToLower(text), &limit)
	}
	if err != nil {
		p.malformed(e, err.Error())
	} else if limit.Relative && (isMin || e.Name == tagMaxContainer) {
		p.doubtful(e, "the percentage applies, as Hadoop's manual says; Hadoop itself ignores it")
	}
	return limit
}

// splitAtCommas drops empty parts at the end, as Java does.
func splitAtCommas(text string) []string {
	return strings.Split(strings.TrimRight(text, ","), ",")
}

// readNamed reads "memory-mb=4096, vcores=2" or "memory-mb=50%, vcores=25%".
func (p *parser) readNamed(e *xmldoc.Element, text string, limit *fair.Limit) error {
	var named [resource.MaxTypes]bool
	for _, part := range splitAtCommas(text) {
		name, value, found := strings.Cut(part, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || strings.Contains(value, "=") {
			return errors.New("write each resource as name=value, with commas between them")
		}
		i := p.Types.Index(name)
		if i < 0 {
			return p.unknownType(name)
		}
		if named[i] {
			p.doubtful(e, name+" is named twice, and the later value wins")
		}
		named[i] = true
		var ok bool
		if limit.Relative {
			if limit.Percent[i], ok = parsePercentage(value, ""); !ok {
				return fmt.Errorf("%s is not a percentage such as 12.5%%; percentages and amounts do not mix", xmldoc.Quote(value))
			}
		} else if limit.Amount[i], ok = parseAmount(value, e.Name == tagMin); !ok {
			return fmt.Errorf("%s is not a whole number from 0 up, without a unit", xmldoc.Quote(value))
		}
	}
	if !named[resource.VCores] && !limit.Relative && e.Name != tagMin {
		p.doubtful(e, "vcores are not named, so they are unlimited, as Hadoop's manual says; Hadoop itself allows none")
	}
	return nil
}

func (p *parser) unknownType(name string) error {
	var names []string
	for _, t := range p.Types {
		names = append(names, t.Name)
	}
	return fmt.Errorf("the resource %s is not among this site's types (%s)%s",
		xmldoc.Quote(name), strings.Join(names, ", "), didYouMean(name, names))
}

func parseAmount(text string, isMin bool) (int64, bool) {
	amount, err := strconv.ParseInt(text, 10, 64)
	if amount > resource.MaxAmount && !isMin {
		amount = resource.Unbounded
	} else {
		amount = min(amount, resource.MaxAmount)
	}
	return amount, err == nil && amount >= 0
}

func parsePercentage(text, word string) (float64, bool) {
	match := percentage.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || match[2] != word {
		return 0, false
	}
	percent, _ := strconv.ParseFloat(match[1], 64) // Only its size can be at fault.
	return min(percent, maxPercent), true
}

// readPercentages reads "50%" or "50% cpu, 25% memory".
func (p *parser) readPercentages(e *xmldoc.Element, text string, limit *fair.Limit) error {
	errSpelling := errors.New(`write a percentage as "50%", "50% cpu, 25% memory" or "vcores=50%, memory-mb=25%"`)
	parts := splitAtCommas(text)
	if len(parts) == 1 {
		percent, ok := parsePercentage(parts[0], "")
		if !ok {
			return errSpelling
		}
		for i := range limit.Percent {
			limit.Percent[i] = percent
		}
		return nil
	}
	for i, word := range []string{resource.Memory: "memory", resource.VCores: "cpu"} {
		var ok bool
		if limit.Percent[i], ok = parsePercentage(partWith(parts, word), word); !ok {
			return errSpelling
		}
	}
	if len(parts) > 2 {
		p.doubtful(e, "only the first memory and the first cpu count")
	}
	p.zeroOtherTypes(e, limit)
	return nil
}

// readAmounts reads "1024 mb, 2 vcores".
func (p *parser) readAmounts(e *xmldoc.Element, text string, limit *fair.Limit) error {
	parts := splitAtCommas(text)
	if len(parts) != 2 {
		parts = amountAnywhere.FindAllString(text, 3)
	}
	for i, unit := range []string{resource.Memory: "mb", resource.VCores: "vcores"} {
		match := amountAtStart.FindStringSubmatch(partWith(parts, unit))
		if len(parts) != 2 || match == nil || match[2] != unit {
			return errors.New(`write both amounts in these units, "1024 mb, 2 vcores", or by name, "memory-mb=1024, vcores=2"`)
		}
		amount, err := strconv.ParseInt(match[1], 10, 32)
		if err != nil || amount < 0 {
			return fmt.Errorf("the %s must be from 0 to 2147483647", unit)
		}
		limit.Amount[i] = amount
	}
	if !tidyAmounts.MatchString(text) {
		p.doubtful(e, fmt.Sprintf("this reads as %d mb, %d vcores", limit.Amount[resource.Memory], limit.Amount[resource.VCores]))
	}
	p.zeroOtherTypes(e, limit)
	return nil
}

func partWith(parts []string, word string) string {
	if i := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(part, word) }); i >= 0 {
		return parts[i]
	}
	return ""
}

// zeroOtherTypes applies the rule of the spellings that know only memory and
// vcores: they allow nothing of any other type.
func (p *parser) zeroOtherTypes(e *xmldoc.Element, limit *fair.Limit) {
	var others []string
	for i := resource.VCores + 1; i < len(p.Types); i++ {
		limit.Amount[i], limit.Percent[i] = 0, 0
		others = append(others, p.Types[i].Name)
	}
	if len(others) > 0 && e.Name != tagMin {
		p.doubtful(e, "this spelling allows no "+strings.Join(others, " or ")+"; with name=value, what is not named is unlimited")
	}
}
