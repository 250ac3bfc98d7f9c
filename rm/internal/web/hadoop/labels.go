package hadoop

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/observe/auditlog"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// labelsAPI reads and changes node labels.
type labelsAPI struct {
	*values
	admin *cluster.AdminService
}

const (
	labelsRoot   = "nodeLabelsInfo"
	labelElement = "nodeLabelInfo"
)

func writeLabel(w *jersey.Writer, label model.LabelSpec) {
	w.Text("name", label.Name)
	w.Bool("exclusivity", label.Exclusive)
}

// writePartition gives a partition's whole size, despite the element's name.
func (a *labelsAPI) writePartition(w *jersey.Writer, capacity resource.Vector) {
	w.Element("partitionInfo", func() { a.resources(w, "resourceAvailable", capacity) })
}

func (a *labelsAPI) labels(*http.Request) (reply, error) {
	labels := a.view.Labels()
	return document(jersey.Mapped, labelsRoot, func(w *jersey.Writer) {
		jersey.List(w, labelElement, labels, func(l *model.Label) {
			writeLabel(w, l.LabelSpec)
			a.writePartition(w, l.Capacity)
		})
	})
}

// partitions lists the labels after the partition of the nodes that have none.
func (a *labelsAPI) partitions(*http.Request) (reply, error) {
	labels, all := a.view.Labels(), a.view.Metrics()
	rest := model.Label{LabelSpec: model.LabelSpec{Name: "<DEFAULT_PARTITION>", Exclusive: true}, ActiveNodes: all.Nodes, Capacity: all.Capacity}
	for _, l := range labels {
		rest.ActiveNodes, rest.Capacity = max(rest.ActiveNodes-l.ActiveNodes, 0), rest.Capacity.Beyond(l.Capacity)
	}
	return document(jersey.Mapped, labelsRoot, func(w *jersey.Writer) {
		jersey.List(w, labelElement, append([]model.Label{rest}, labels...), func(l *model.Label) {
			writeLabel(w, l.LabelSpec)
			a.writePartition(w, l.Capacity)
			w.Count("activeNMs", l.ActiveNodes)
		})
	})
}

func (a *labelsAPI) nodesToLabels(*http.Request) (reply, error) {
	labelOf := a.view.NodeLabels()
	return document(jersey.Mapped, "nodeToLabelsInfo", func(w *jersey.Writer) {
		w.Element("nodeToLabels", func() {
			jersey.List(w, "entry", slices.Sorted(maps.Keys(labelOf)), func(node *string) {
				w.Text("key", *node)
				w.Element("value", func() {
					w.Element(labelElement, func() { writeLabel(w, a.view.LabelSpec(labelOf[*node])) })
				})
			})
		})
	})
}

func (a *labelsAPI) labelsToNodes(r *http.Request) (reply, error) {
	wanted := listed(r.URL.Query(), "labels")
	labels := slices.DeleteFunc(a.view.Labels(), func(l model.Label) bool {
		return len(l.Nodes) == 0 || len(wanted) > 0 && !slices.Contains(wanted, l.Name)
	})
	return document(jersey.Mapped, "labelsToNodesInfo", func(w *jersey.Writer) {
		w.Element("labelsToNodes", func() {
			jersey.List(w, "entry", labels, func(l *model.Label) {
				w.Element("key", func() { writeLabel(w, l.LabelSpec) })
				w.Element("value", func() {
					w.Texts("nodes", l.Nodes)
					a.writePartition(w, l.Capacity)
				})
			})
		})
	})
}

func (a *labelsAPI) labelsOfNode(r *http.Request) (reply, error) {
	id, err := nodeOrHost(r.PathValue("nodeId"))
	if err != nil {
		return reply{}, err
	}
	host, _, _ := net.SplitHostPort(id)
	labelOf := a.view.NodeLabels()
	label := cmp.Or(labelOf[id], labelOf[net.JoinHostPort(host, "0")])
	if n, err := a.view.Node(id); err == nil {
		label = n.Label
	}
	return document(jersey.Mapped, labelsRoot, func(w *jersey.Writer) {
		if label != "" {
			w.Element(labelElement, func() { writeLabel(w, a.view.LabelSpec(label)) })
		}
	})
}

// nodeOrHost reads a node's id. A bare host becomes host:0, which stands for
// all its nodes.
func nodeOrHost(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text += ":0"
	}
	id, err := yarnconv.ParseNode(text)
	if err != nil {
		return "", refusal.IllegalArgument.Errorf("%v", err)
	}
	return yarnconv.Node(id), nil
}

func (a *labelsAPI) addLabels(r *http.Request) (reply, error) {
	body, err := jersey.Read[struct {
		Labels []struct {
			Name string `xml:"name"`
			// Unlike `yarn rmadmin`, Hadoop's route makes a label exclusive only if told to.
			Exclusive bool `xml:"exclusivity"`
		} `xml:"nodeLabelInfo"`
	}](r, labelsRoot)
	if err != nil {
		return reply{}, err
	}
	if len(body.Labels) == 0 {
		return reply{}, missing(labelElement)
	}
	var names []string
	var labels []model.LabelSpec
	for _, label := range body.Labels {
		names, labels = append(names, label.Name), append(labels, model.LabelSpec(label))
	}
	auditlog.Of(r).Target = strings.Join(names, ",")
	return done(a.admin.AddLabels(caller.Name(r), labels))
}

func (a *labelsAPI) removeLabels(r *http.Request) (reply, error) {
	names := listed(r.URL.Query(), "labels")
	auditlog.Of(r).Target = strings.Join(names, ",")
	return done(a.admin.RemoveLabels(caller.Name(r), names))
}

// assignment gives a node its label, or with none takes it away.
type assignment struct {
	Node   string   `xml:"nodeId"`
	Labels []string `xml:"labels"`
}

func (a *labelsAPI) relabelNode(r *http.Request) (reply, error) {
	return a.relabel(r, assignment{r.PathValue("nodeId"), listed(r.URL.Query(), "labels")})
}

func (a *labelsAPI) relabelNodes(r *http.Request) (reply, error) {
	body, err := jersey.Read[struct {
		Assignments []assignment `xml:"nodeToLabels"`
	}](r, "nodeToLabelsName")
	if err != nil {
		return reply{}, err
	}
	if len(body.Assignments) == 0 {
		return reply{}, missing("nodeToLabels")
	}
	return a.relabel(r, body.Assignments...)
}

func (a *labelsAPI) relabel(r *http.Request, assignments ...assignment) (reply, error) {
	labelsOf := map[string][]string{}
	for _, as := range assignments {
		id, err := nodeOrHost(as.Node)
		if err != nil {
			return reply{}, err
		}
		labelsOf[id] = as.Labels
	}
	auditlog.Of(r).Detail = auditlog.Assignments(labelsOf)
	return done(a.admin.AssignLabels(caller.Name(r), labelsOf, false))
}
