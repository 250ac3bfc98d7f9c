package scenario

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// scope is the part of the world that a subject names.
type scope struct {
	// apps and node narrow containers and reservations; nil does not.
	apps []*app
	node *node
	// queue is set instead for a queue, and is root for the cluster.
	queue string
}

func (s scope) has(a *app, n *node) bool {
	return (s.apps == nil || slices.Contains(s.apps, a)) && (s.node == nil || s.node == n)
}

func (w *world) scopeOf(subject string) (s scope) {
	name, host, onNode := strings.Cut(subject, "@")
	if onNode {
		s.node = w.node(host)
	}
	prefix, many := strings.CutSuffix(name, "*")
	switch {
	case many:
		s.apps = slices.DeleteFunc(slices.Clone(w.apps), func(a *app) bool { return !strings.HasPrefix(a.name, prefix) })
	case w.findApp(name) != nil:
		s.apps = []*app{w.findApp(name)}
	case w.findNode(name) != nil:
		s.node = w.findNode(name)
	case name == "cluster":
		s.queue = "root"
	default:
		s.queue = name
	}
	return s
}

// measure returns a number, which is in MB for an amount, or a sorted list.
func (w *world) measure(subject, name string) string {
	s := w.scopeOf(subject)
	sources := []func(scope, string) (string, bool){w.fromViews}
	if s.queue == "" || s.queue == "root" {
		sources = append(sources, w.fromContainers, w.fromLedger, w.fromApps)
	}
	for _, source := range sources {
		if value, ok := source(s, name); ok {
			return value
		}
	}
	failf("%s has no measure %q", subject, name)
	return ""
}

func number[T int | int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func list(items []string) string {
	slices.Sort(items)
	return strings.Join(slices.Compact(items), ",")
}

// fromContainers counts containers in the runner's books. With -size a measure
// gives their memory instead, and with -on their nodes.
func (w *world) fromContainers(s scope, name string) (string, bool) {
	kind, form, _ := strings.Cut(name, "-")
	chosen := map[string]func(*container) bool{
		"placed":   func(c *container) bool { return c.state == placed },
		"received": func(c *container) bool { return c.want != nil },
		"running":  func(c *container) bool { return c.state == running && !c.am },
		"ams":      func(c *container) bool { return c.state == running && c.am },
		"warned":   func(c *container) bool { return !c.warnedAt.IsZero() },
		"stopping": func(c *container) bool { return c.state == stopping },
		"killed":   func(c *container) bool { return c.killed },
		"yielded":  func(c *container) bool { return c.yielded },
	}[kind]
	if chosen == nil {
		return "", false
	}
	var hosts []string
	var memory int64
	for _, c := range w.containers {
		if s.has(c.app, c.node) && chosen(c) {
			hosts, memory = append(hosts, c.node.Host), memory+c.size[resource.Memory]
		}
	}
	n := len(hosts)
	value, ok := map[string]string{"": number(n), "size": number(memory), "on": list(hosts)}[form]
	return value, ok
}

// fromLedger sums the reservations on which the subject has a claim.
func (w *world) fromLedger(s scope, name string) (string, bool) {
	sums := map[string]int64{"reservations": 0, "waits": 0, "queue-waits": 0, "victims-elsewhere": 0, "plans": 0, "claims": 0, "victims": 0, "held": 0, "size": 0, "top-up": 0}
	var hosts []string
	for _, r := range w.sched().Reservations() {
		// A queue-wait reservation is on no node.
		n, claims := &node{}, 0
		if r.Node != "" {
			n = w.node(hostOf(r.Node))
		}
		for _, claim := range r.Claims {
			if s.has(w.apps[claim.App.Seq-1], n) {
				claims += claim.Count
			}
		}
		if claims == 0 {
			continue
		}
		hosts = append(hosts, n.Host)
		sums["reservations"]++
		sums[map[fairsched.ReservationKind]string{fairsched.Wait: "waits", fairsched.QueueWait: "queue-waits", fairsched.Preemption: "plans"}[r.Kind]]++
		sums["claims"] += int64(claims)
		sums["victims"] += int64(len(r.Victims))
		for _, v := range r.Victims {
			if v.Node != r.Node {
				sums["victims-elsewhere"]++
			}
		}
		sums["held"] += r.Held[resource.Memory]
		sums["size"] += r.Size[resource.Memory]
		sums["top-up"] += r.TopUp[resource.Memory]
	}
	if name == "reserved-on" {
		return list(hosts), true
	}
	sum, ok := sums[name]
	return number(sum), ok
}

// fromApps counts outcomes, and lists the codes of the reasons for waiting:
// under why all of them, and under diagnostics those that hold up an AM.
func (w *world) fromApps(s scope, name string) (string, bool) {
	outcomes := map[outcome]int{}
	var why, diagnostics []string
	for _, a := range w.apps {
		if !s.has(a, s.node) {
			continue
		}
		outcomes[a.outcome]++
		if name != "why" && name != "diagnostics" {
			continue
		}
		for _, reason := range w.scheduler.Why(a.attempt.App) {
			why = append(why, string(reason.Code))
			if reason.AM {
				diagnostics = append(diagnostics, string(reason.Code))
			}
		}
	}
	value, ok := map[string]string{
		"finished": number(outcomes[finished]), "failed": number(outcomes[failed]),
		"why": list(why), "diagnostics": list(diagnostics),
	}[name]
	return value, ok
}

// fromViews reads what the scheduler says of a queue, node or application.
func (w *world) fromViews(s scope, name string) (string, bool) {
	var views []map[string]resource.Vector
	switch {
	case s.queue != "":
		queue, ok := w.sched().Queue(s.queue)
		if !ok {
			failf("there is no queue, node or application %q", s.queue)
		}
		views = append(views, amounts(&queue.Usage))
		views[0]["share"], views[0]["steady-share"] = queue.Share, queue.SteadyShare
	case s.apps == nil && name == "others":
		var hosts []string
		for _, n := range w.nodes {
			if n != s.node {
				hosts = append(hosts, n.Host)
			}
		}
		return list(hosts), true
	case s.apps == nil:
		view, _ := w.scheduler.Node(s.node.ID)
		views = append(views, map[string]resource.Vector{"allocated": view.Running, "reserved": view.Reserved, "free": view.Free})
	case s.node == nil:
		for _, a := range s.apps {
			view, _ := w.scheduler.App(a.attempt.App)
			views = append(views, amounts(&view.Usage))
		}
	}
	var sum int64
	for _, view := range views {
		amount, ok := view[name]
		if !ok {
			return "", false
		}
		sum += amount[resource.Memory]
	}
	return number(sum), len(views) > 0
}

func amounts(u *fairsched.Usage) map[string]resource.Vector {
	return map[string]resource.Vector{
		"allocated": u.Allocated, "placeholders": u.Placeholders, "used": u.Used(), "reserved": u.Reserved,
		"pending": u.Pending, "am": u.AM, "preempting": u.Preempting,
	}
}
