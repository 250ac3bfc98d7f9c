package allocfile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/internal/conf/javanum"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// Each function here reads one element's value. After reporting an error it
// returns some harmless value, so that the rest of the file is still checked.

// text returns an element's trimmed value.
func (p *parser) text(e *xmldoc.Element) string {
	p.checkAttributes(e)
	if len(e.Children) > 0 {
		p.warn(e.Children[0].Line, "<%s> inside <%s> is ignored, with all that follows it there", e.Children[0].Name, e.Name)
	}
	return strings.TrimSpace(e.Text)
}

// malformed reports a value that cannot be read.
func (p *parser) malformed(e *xmldoc.Element, problem string) {
	if text := strings.TrimSpace(e.Text); text == "" {
		p.fail(e.Line, "<%s> is empty; give it a value or remove it", e.Name)
	} else if strings.Contains(text, "${") {
		p.fail(e.Line, "<%s> %s: variables are not expanded in an allocation file", e.Name, xmldoc.Quote(text))
	} else {
		p.fail(e.Line, "<%s> %s: %s", e.Name, xmldoc.Quote(text), problem)
	}
}

// doubtful warns of a value that is read as something other than it seems.
func (p *parser) doubtful(e *xmldoc.Element, remark string) {
	p.warn(e.Line, "<%s> %s: %s", e.Name, xmldoc.Quote(strings.TrimSpace(e.Text)), remark)
}

func (p *parser) appLimit(e *xmldoc.Element) int {
	n, err := strconv.ParseInt(p.text(e), 10, 32)
	if err != nil {
		p.malformed(e, "not a whole number up to 2147483647")
	} else if n <= 0 {
		p.doubtful(e, "no application under this limit can ever run")
	}
	return int(n)
}

func (p *parser) timeout(e *xmldoc.Element) time.Duration {
	seconds, err := strconv.ParseInt(p.text(e), 10, 64)
	switch {
	case err != nil:
		p.malformed(e, "not a whole number of seconds")
	case seconds < 0:
		p.doubtful(e, "a negative timeout means at once, not never")
	case seconds <= int64(policy.Never/time.Second):
		return time.Duration(seconds) * time.Second
	default:
		return policy.Never
	}
	return 0
}

// number reads a float. Java's NaN counts as zero.
func (p *parser) number(e *xmldoc.Element) float64 {
	value, ok := javanum.Float(p.text(e))
	switch {
	case !ok:
		p.malformed(e, "not a number such as 2 or 0.5")
		return 1
	case math.IsNaN(value):
		return 0
	}
	return value
}

// weight keeps to the range of Java's float, so that sums and ratios of weights
// stay finite.
func (p *parser) weight(e *xmldoc.Element) float64 {
	weight := p.number(e)
	if weight < math.SmallestNonzeroFloat32 {
		p.doubtful(e, "with no weight, the queue's fair share is only its minimum")
		return 0
	}
	return min(weight, math.MaxFloat32)
}

func (p *parser) fraction(e *xmldoc.Element) float64 {
	value := p.number(e)
	clipped := min(max(value, 0), 1)
	if clipped != value {
		p.doubtful(e, "it is a fraction from 0 to 1, and counts as "+strconv.Itoa(int(clipped)))
	}
	return clipped
}

func (p *parser) amShare(e *xmldoc.Element) float64 {
	switch share := p.number(e); {
	case math.Abs(share+1) < 0.0001:
		return -1
	case share <= 0:
		p.doubtful(e, "no ApplicationMaster can ever start under this limit; -1 lifts it")
		return 0
	case share > 1:
		p.doubtful(e, "it is a fraction from 0 to 1, and counts as 1")
		return 1
	default:
		return share
	}
}

func (p *parser) boolean(e *xmldoc.Element) bool {
	text := strings.ToLower(p.text(e))
	if e.Text == "" {
		p.malformed(e, "")
	} else if text != "true" && text != "false" {
		p.doubtful(e, "anything but true counts as false")
	}
	return text == "true"
}

func (p *parser) policy(e *xmldoc.Element) fair.SchedulingPolicy {
	const classes = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies."
	text := p.text(e)
	switch name := strings.ToLower(text); {
	case name == "fair" || text == classes+"FairSharePolicy":
		return fair.Fair
	case name == "drf" || text == classes+"DominantResourceFairnessPolicy":
		return fair.DRF
	case name == "fifo" || text == classes+"FifoPolicy":
		return fair.FIFO
	case strings.Contains(text, "."):
		p.malformed(e, "policies written in Java are not supported; the policies are fair, drf and fifo")
	default:
		p.malformed(e, "the policies are fair, drf and fifo"+didYouMean(text, []string{"fair", "drf", "fifo"}))
	}
	return fair.Fair
}

func (p *parser) accessList(e *xmldoc.Element) acl.List {
	text := p.text(e)
	list := acl.Parse(e.Text)
	users, _, _ := strings.Cut(e.Text, " ")
	switch {
	case e.Text == "":
		p.warn(e.Line, "<%s> is empty, which allows nobody; Hadoop refuses that, and spells nobody as one space", e.Name)
	case list.IsEveryone():
	case strings.Contains(text, "*"):
		p.doubtful(e, "* is a wildcard only where it is all of the users or all of the groups")
	case strings.Contains(","+users, ",~"):
		p.doubtful(e, "access through a proxy user (~name) is not supported, so that entry admits nobody")
	case len(list.Groups()) > 0 && (strings.HasSuffix(users, ",") || strings.Contains(users, "\n")):
		p.doubtful(e, "all after the first space are groups, not users: "+strings.Join(list.Groups(), ", "))
	case strings.ContainsFunc(strings.Join(append(list.Users(), list.Groups()...), ""), unicode.IsSpace):
		p.doubtful(e, "a name in it holds a space: one plain space ends the users, and only commas separate names")
	}
	return list
}

var labelName = regexp.MustCompile(`^(\*|[0-9a-zA-Z][\w-]{0,254})$`)

func (p *parser) labels(e *xmldoc.Element) []string {
	labels := strings.Fields(strings.ReplaceAll(p.text(e), ",", " "))
	for _, label := range labels {
		if !labelName.MatchString(label) {
			p.doubtful(e, "no node can have the label "+xmldoc.Quote(label)+": labels hold letters, digits, - and _")
		}
	}
	return labels
}
