package allocfile

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

const (
	rootName = "root"
	// maxNameLength bounds a queue's full name, in bytes.
	maxNameLength = 1024
)

// declaration is all that the file says about one queue, which it may declare
// more than once.
type declaration struct {
	name     string // in full
	line     int
	isParent bool
	// elements are the settings in the order written, and settings the last of each.
	elements []*xmldoc.Element
	settings settings
	children []*declaration
	byName   map[string]*declaration
	// queue is set once the queue is built, and stays nil if it is left out.
	queue *fair.Queue
}

func newDeclaration(name string, line int) *declaration {
	return &declaration{name: name, line: line, settings: settings{}, byName: map[string]*declaration{}}
}

// declareQueues gathers the tree of declarations from the top-level queues.
func (p *parser) declareQueues(queues []*xmldoc.Element, line int) *declaration {
	root := newDeclaration(rootName, line)
	root.isParent = true
	for _, e := range queues {
		name := e.Attrs["name"]
		switch {
		case !strings.EqualFold(name, rootName):
			p.declareChild(root, e)
			continue
		case len(queues) > 1:
			p.fail(e.Line, "the queue root has other queues beside it; put them inside it, or declare no root")
		}
		if name == rootName {
			root.line = e.Line
			p.declare(root, e)
		} else {
			p.warn(e.Line, "%s is not root: as on Hadoop it becomes root.%[1]s, and every setting in it is ignored; did you mean root?", name)
			p.declareChild(root, e)
			root.byName[name].dropSettings()
		}
	}
	return root
}

func (d *declaration) dropSettings() {
	d.elements, d.settings = nil, nil
	for _, child := range d.children {
		child.dropSettings()
	}
}

func (p *parser) declareChild(parent *declaration, e *xmldoc.Element) {
	name := strings.TrimSpace(e.Attrs["name"])
	switch {
	case name == "":
		p.fail(e.Line, `<%s> has no name; write <%[1]s name="...">`, e.Name)
	case len(parent.name)+1+len(name) > maxNameLength:
		p.fail(e.Line, "the queue's full name is longer than the limit of %d bytes", maxNameLength)
		return
	case strings.Contains(name, "."):
		p.fail(e.Line, "the queue name %s holds a dot; to make a hierarchy, put one <queue> inside another", xmldoc.Quote(name))
	}
	d := parent.byName[name]
	if d == nil {
		d = newDeclaration(parent.name+"."+name, e.Line)
		parent.byName[name] = d
		parent.children = append(parent.children, d)
	} else if name != "" {
		p.warn(e.Line, "queue %s is also declared on line %d; the two are merged", d.name, d.line)
	}
	p.declare(d, e)
}

// declare adds the content of one <queue> to its declaration.
func (p *parser) declare(d *declaration, queue *xmldoc.Element) {
	p.checkAttributes(queue, "name", "type")
	p.checkStrayText(queue)
	kind := queue.Attrs["type"]
	if kind != "" && kind != "parent" && kind != "leaf" {
		p.warn(queue.Line, `the queue type %s is ignored; only "parent" has a meaning`, xmldoc.Quote(kind))
	}
	holdsQueues := kind == "parent"
	var reservation *xmldoc.Element
	for _, e := range queue.Children {
		switch tag := currentTag(e.Name); {
		// AllocationFileQueueParser takes any ending of the word for a queue.
		case strings.HasSuffix(tagQueue, tag):
			holdsQueues = true
			p.declareChild(d, e)
		case tag == tagReservation:
			reservation = e
		case slices.Contains(queueTags, tag):
			d.elements = append(d.elements, e)
			if tag != tagPreemptable {
				p.put(d.settings, tag, e)
			}
		default:
			p.unknown(e, queue.Name, queueTags)
		}
	}
	if reservation != nil && holdsQueues {
		p.fail(reservation.Line, "<reservation> is for leaf queues, and %s is a parent", d.name)
	} else if reservation != nil {
		p.warn(reservation.Line, "%s; %s is a parent without children, and takes no applications itself", noReservationSystem, d.name)
	}
	d.isParent = d.isParent || holdsQueues || reservation != nil
}
