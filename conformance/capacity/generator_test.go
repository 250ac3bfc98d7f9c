//go:build conformance

package capacity

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

// form is a way to write a capacity.
type form string

const (
	percents form = "percents"
	weights  form = "weights"
	amounts  form = "amounts"
	vectors  form = "vectors"
)

// generator makes a file and then a workload from one seed.
type generator struct {
	*rand.Rand
	form form
	// limited files have maximums, caps on users and AMs, labels, mappings and auto-creation.
	// The others have only what decides the order of service.
	limited, labelled bool

	site   cluster.Site
	leaves []string
	// targets are the queues that clients ask for, of which some do not exist.
	targets []string
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// room is what a parent has to give in one partition, where capacities are amounts.
type room struct{ memory, vcores, mostMemory, mostVCores int64 }

// generate takes the form and the kind of file from the seed in turn, so that six seeds in a row have
// them all. With legacy mode off, the form is vectors, which mixes in the others.
func generate(seed uint64, m mode) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), form: vectors, limited: seed%2 == 0, site: cluster.Site{}}
	if m.legacy {
		g.form = []form{percents, weights, amounts}[seed%3]
	}
	g.labelled = g.limited && g.IntN(3) > 0
	rooms := map[string]room{}
	for label, size := range m.partitions() {
		if label == "" || g.labelled {
			// Amounts may promise more than there is.
			rooms[label] = room{size[0] * int64(8+seed/6%2*4) / 10, size[1] * 9 / 10, 2 * size[0], 2 * size[1]}
		}
	}
	g.parent("root", fmt.Sprint("s", seed), rooms)
	if g.limited {
		g.mappings()
	}
	return g
}

func (g *generator) maybe(key string, values ...string) {
	if g.IntN(2) == 0 {
		g.site[key] = pick(g, values...)
	}
}

func (g *generator) parent(path, stem string, rooms map[string]room) {
	names := make([]string, 2+g.IntN(2))
	childRooms := make([]map[string]room, len(names))
	for i := range names {
		names[i], childRooms[i] = stem+string(rune('a'+i)), map[string]room{}
	}
	g.site[path+".queues"] = strings.Join(names, ",")
	g.maybe(path+".ordering-policy", "utilization", "priority-utilization")
	for _, label := range []string{"", exclusive} {
		whole, ok := rooms[label]
		if !ok {
			continue
		}
		sharers := names
		if label != "" && len(names) > 2 {
			sharers = names[:2]
			g.maybe(path+"."+names[2]+".accessible-node-labels", " ")
		}
		for i, percent := range g.split(len(sharers)) {
			prefix := path + "." + names[i] + "."
			if label != "" {
				prefix += "accessible-node-labels." + label + "."
			}
			childRooms[i][label] = g.capacity(prefix, percent, whole)
		}
	}
	for i, name := range names {
		child := path + "." + name
		g.maybe(child+".priority", "1", "2")
		switch {
		case path == "root" && i == 0:
			g.parent(child, name, childRooms[i])
		case path == "root" && i == 1 && g.limited && g.IntN(3) > 0:
			g.creator(child, childRooms[i][""])
		default:
			g.leaf(child, name, childRooms[i])
		}
	}
}

// split returns different percents that sum to 100.
func (g *generator) split(n int) []int64 {
	parts := []int64{pick[int64](g, 11, 13, 17, 23), pick[int64](g, 29, 31, 37)}[3-n:]
	rest := int64(100)
	for _, part := range parts {
		rest -= part
	}
	parts = append(parts, rest)
	g.Shuffle(n, func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return parts
}

// capacity gives a queue about that percent of its parent, and perhaps a maximum above that.
func (g *generator) capacity(prefix string, percent int64, whole room) room {
	own := room{whole.memory * percent / 100, max(whole.vcores*percent/100, 1), whole.mostMemory, whole.mostVCores}
	written := map[form]string{
		percents: fmt.Sprint(percent),
		weights:  fmt.Sprint(float64(percent)/10, "w"),
		amounts:  fmt.Sprintf("[memory=%d,vcores=%d]", own.memory, own.vcores),
	}
	written[vectors] = pick(g, written[percents], written[weights], written[amounts],
		fmt.Sprintf("[memory=%d%%,vcores=%dw]", percent, percent), fmt.Sprintf("[memory=%d,vcores=%d%%]", own.memory, percent))
	g.site[prefix+"capacity"] = written[g.form]
	switch {
	case !g.limited || g.IntN(2) == 0:
	case g.form == amounts:
		own.mostMemory, own.mostVCores = min(own.memory*3/2, whole.mostMemory), min(own.vcores*2, whole.mostVCores)
		g.site[prefix+"maximum-capacity"] = fmt.Sprintf("[memory=%d,vcores=%d]", own.mostMemory, own.mostVCores)
	default:
		g.site[prefix+"maximum-capacity"] = fmt.Sprint(percent + 1 + g.Int64N(100-percent))
	}
	return own
}

func (g *generator) leaf(path, name string, rooms map[string]room) {
	g.leaves, g.targets = append(g.leaves, path), append(g.targets, path, name)
	g.maybe(path+".ordering-policy", "fifo", "fair", "fair")
	if g.IntN(3) > 0 {
		g.site[path+".minimum-user-limit-percent"] = pick(g, "10", "25", "50")
		g.maybe(path+".user-settings.ann.weight", "1.5", "2")
		g.maybe(path+".user-settings.bob.weight", "0.5", "2")
	}
	if !g.limited {
		g.site[path+".user-limit-factor"], g.site[path+".maximum-am-resource-percent"] = "-1", "1"
		return
	}
	g.maybe(path+".user-limit-factor", "0.5", "1.5", "3", "-1")
	g.maybe(path+".maximum-am-resource-percent", "0.25", "0.5", "1")
	if g.IntN(6) == 0 {
		g.site[path+".maximum-applications"] = "2"
	}
	if _, ok := rooms[exclusive]; ok && g.IntN(4) == 0 {
		g.site[path+".default-node-label-expression"] = exclusive
	}
}

// creator makes a parent that creates a leaf for each user. Its templates leave room for all of them.
func (g *generator) creator(path string, own room) {
	g.site["queue-mappings"] = "u:%user:" + path + ".%user"
	g.targets = append(g.targets, "default", "default")
	switch g.form {
	case percents, amounts:
		template := path + ".leaf-queue-template."
		g.site[path+".auto-create-child-queue.enabled"], g.site[template+"capacity"] = "true", "20"
		if g.form == amounts {
			g.site[template+"capacity"] = fmt.Sprintf("[memory=%d,vcores=1]", own.memory/6)
		}
		g.maybe(template+"user-limit-factor", "2", "-1")
	default:
		prefix := path + ".auto-queue-creation-v2."
		g.site[prefix+"enabled"] = "true"
		g.maybe(prefix+"leaf-template.capacity", "2w", "3w")
		g.maybe(prefix+"template.maximum-capacity", "60", "80")
		g.maybe(prefix+"leaf-template.user-limit-factor", "1", "2")
		g.targets = append(g.targets, path+".named", path+".team.deep")
	}
}

// mappings puts a rule for a user and one for a group before any other, in either format.
func (g *generator) mappings() {
	forAnn, forOps, forAll := pick(g, g.leaves...), pick(g, g.leaves...), g.site["queue-mappings"]
	g.targets = append(g.targets, "default", pick(g, "default", "nowhere", "root"))
	if g.IntN(5) == 0 {
		g.site["queue-mappings-override.enable"] = "true"
	}
	if g.IntN(2) == 0 {
		g.site["queue-mappings"] = strings.TrimSuffix(fmt.Sprintf("u:ann:%s,g:ops:%s,%s", forAnn, forOps, forAll), ",")
		return
	}
	rule := func(kind, matches, target string) string {
		return fmt.Sprintf(`{"type":%q,"matches":%q,"policy":"custom","customPlacement":%q}`, kind, matches, target)
	}
	rules := []string{rule("user", "ann", forAnn), rule("group", "ops", forOps)}
	if forAll != "" {
		rules = append(rules, rule("user", "*", strings.TrimPrefix(forAll, "u:%user:")))
	}
	delete(g.site, "queue-mappings")
	g.site["mapping-rule-format"], g.site["mapping-rule-json"] = "json", `{"rules":[`+strings.Join(rules, ",")+`]}`
}
