// Package allocfile reads FairScheduler's allocation file, fair-scheduler.xml,
// into an fair.Config, and says what is wrong or doubtful in it. It does no I/O.
//
// What Hadoop loads is loaded with the same meaning. Where Hadoop contradicts
// its manual, the manual is followed, and where it fails on something harmless
// the file is loaded, each with a warning. Anything else is an error.
package allocfile

import (
	"cmp"
	"slices"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/finding"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// MaxSize is the size in bytes of the largest file that Parse reads.
const MaxSize = xmldoc.MaxSize

// Options are the settings from outside the file that its meaning depends on.
// The zero Options are those of a site that sets nothing.
type Options struct {
	// Types are the cluster's resource types. Nil means memory and vcores.
	Types resource.Types
	// MinAllocation, if set, is the smallest container. It serves to find queues
	// that can never run anything.
	MinAllocation resource.Vector
	// Implicit is the placement policy for a file that has none. Without rules
	// it is Hadoop's default.
	Implicit mapping.RuleSet
	// Previous is the configuration in force, if any. Its placement policy stays
	// when the file's queuePlacementPolicy holds no rule.
	Previous *fair.Config
}

// Default returns the configuration of a site that has no allocation file.
func Default(options Options) *fair.Config {
	config := fair.Defaults()
	if len(options.Implicit.Rules) > 0 {
		config.Placement = options.Implicit
	}
	return config
}

// Parse reads an allocation file.
func Parse(data []byte, options Options) Result {
	if options.Types == nil {
		options.Types = resource.Standard()
	}
	p := &parser{Options: options, config: Default(options), defaults: settings{}}
	switch root, failure := xmldoc.Parse(data); {
	case failure != nil:
		p.fail(failure.Line, "%s", failure.Message)
	case root.Name != "allocations":
		p.fail(root.Line, "the root element is <%s>; an allocation file's is <allocations>", root.Name)
	default:
		p.readFile(root)
	}
	slices.SortStableFunc(p.Findings, func(a, b finding.Finding) int { return cmp.Compare(a.Line, b.Line) })
	if p.Failed() {
		return Result{Findings: p.Findings}
	}
	return Result{Config: p.config, Findings: p.Findings}
}

type parser struct {
	Options
	report
	config *fair.Config
	// defaults are the top-level settings in force.
	defaults settings
	root     *declaration
}

// settings holds, for each tag, the element that decides it.
type settings map[string]*xmldoc.Element

// put records an element as the last of its tag.
func (p *parser) put(s settings, tag string, e *xmldoc.Element) {
	if earlier := s[tag]; earlier != nil {
		p.warn(earlier.Line, "<%s> is set again on line %d, and the later one wins", earlier.Name, e.Line)
	}
	s[tag] = e
}

func (p *parser) readFile(file *xmldoc.Element) {
	p.checkStrayText(file)
	var queues []*xmldoc.Element
	users := settings{}
	for _, e := range file.Children {
		switch tag := currentTag(e.Name); {
		case tag == tagQueue:
			queues = append(queues, e)
		case tag == tagUser:
			p.readUser(e, users)
		case slices.Contains(topLevelTags, tag):
			p.put(p.defaults, tag, e)
		default:
			p.unknownAtTopLevel(e)
		}
	}
	p.root = p.declareQueues(queues, file.Line)
	p.readDefaults(p.root)
	p.buildRoot(p.root)
	p.readPlacement(p.defaults[tagPlacement])
	// After an error some values are missing, and advice on the rest would mislead.
	if !p.Failed() {
		p.advise(p.root)
	}
}
