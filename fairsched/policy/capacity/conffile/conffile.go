// Package conffile reads CapacityScheduler's properties into a capacity.Config, and says what
// is wrong or doubtful in them. It does no I/O.
//
// What Hadoop refuses is an error. What Hadoop passes in silence although it cannot be what
// was meant, such as a misspelt key, is a warning.
package conffile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/finding"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// FileName stands for the place of a finding about a key that no file has.
const FileName = "capacity-scheduler.xml"

// Bounds on the input. The depth is bounded by capacity.MaxDepth.
const (
	MaxQueues    = 20_000
	maxQueueName = 1024
	maxLabels    = 1000
)

// Property is one key with its variables expanded. Value is not trimmed, because one space
// means "nobody" in an ACL.
type Property struct {
	Name, Value, File string
	Line              int
}

// Options are what the meaning of the properties depends on. The zero Options are those of a
// site that sets nothing.
type Options struct {
	// Types are the cluster's resource types. Nil means memory and vcores.
	Types resource.Types
	// MinAllocation and MaxAllocation bound a container. Zero vectors mean Hadoop's defaults.
	MinAllocation, MaxAllocation resource.Vector
	// Previous is the configuration in force, if this is a refresh.
	Previous *capacity.Config
	// ReadFile reads the file that mapping-rule-json-file names.
	ReadFile func(name string) ([]byte, error)
}

// Result is the outcome of reading the properties.
type Result struct {
	// Config is nil if any finding is an error.
	Config *capacity.Config
	// Findings are in order of file and line.
	Findings []finding.Finding
}

// Err returns the errors among the findings, one a line, or nil.
func (r Result) Err() error {
	var errs []error
	for _, f := range r.Findings {
		if f.Severity == finding.Error {
			errs = append(errs, errors.New(f.In(FileName)))
		}
	}
	return errors.Join(errs...)
}

// Parse reads the properties of yarn-site.xml and then capacity-scheduler.xml. The last of each
// name wins, and one with an empty value is passed over, as in Hadoop.
func Parse(properties []Property, options Options) Result {
	p := newParser(properties, options)
	p.readSite()
	if p.readTree() {
		p.readSettings()
		p.declare(nil, "root")
		p.config.Complete(p.labels)
		// A value that could not be read would make the checks complain of its default.
		if !p.Failed() {
			p.checkQueues()
			p.checkRefresh()
		}
		p.readMappings()
		p.readWorkflows()
		p.warnOfUnread()
	}
	if !p.Failed() {
		p.advise()
	}
	slices.SortStableFunc(p.Findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	if p.Failed() {
		return Result{Findings: p.Findings}
	}
	return Result{Config: p.config, Findings: p.Findings}
}

type parser struct {
	Options
	finding.Report
	config *capacity.Config

	// names are those of the properties, in order.
	names      []string
	properties map[string]Property
	// read marks the properties that have been accounted for.
	read map[string]bool
	// outline holds the declared queues by full name.
	outline map[string]*outline
	// labels are those that any key names.
	labels []string
}

func newParser(properties []Property, o Options) *parser {
	if o.Types == nil {
		o.Types = resource.Standard()
	}
	o.MinAllocation = cmp.Or(o.MinAllocation, resource.Of(1024, 1))
	if o.MaxAllocation.IsZero() {
		o.MaxAllocation = resource.All(resource.Unbounded)
		o.MaxAllocation[resource.Memory], o.MaxAllocation[resource.VCores] = 8192, 4
	}
	p := &parser{Options: o, properties: map[string]Property{}, read: map[string]bool{}, outline: map[string]*outline{}}
	p.config = &capacity.Config{
		Types: o.Types, MinAllocation: o.MinAllocation, MaxAllocation: o.MaxAllocation,
		Settings: map[string][]capacity.Setting{}, Templates: map[string]capacity.Templates{}, UserMaxParallelApps: map[string]int{},
	}
	for _, property := range properties {
		if property.Name = strings.TrimSpace(property.Name); property.Value == "" {
			continue
		}
		if _, repeated := p.properties[property.Name]; !repeated {
			p.names = append(p.names, property.Name)
		}
		p.properties[property.Name] = property
	}
	return p
}

// get returns the value of a key, which may be unset, and accounts for it.
func (p *parser) get(name string) *value {
	p.read[name] = true
	return p.peek(name)
}

func (p *parser) peek(name string) *value {
	property, set := p.properties[name]
	property.Name = name
	return &value{Property: property, set: set, parser: p, severity: finding.Error}
}

// at returns the first of a queue's keys that is set, or else the key that lists the queue. It
// is where a finding about the queue belongs.
func (p *parser) at(queue string, keys ...string) *value {
	for _, key := range keys {
		if v := p.peek(capacity.Prefix + queue + "." + key); v.set {
			return v
		}
	}
	return p.peek(capacity.Prefix + cmp.Or(parentOf(queue), "root") + ".queues")
}

func (p *parser) report(severity finding.Severity, at *Property, message string) {
	p.Add(finding.Finding{File: at.File, Line: at.Line, Severity: severity, Message: fmt.Sprintf("%.300s: %s", at.Name, message)})
}

func parentOf(queue string) string { return queue[:max(strings.LastIndexByte(queue, '.'), 0)] }
