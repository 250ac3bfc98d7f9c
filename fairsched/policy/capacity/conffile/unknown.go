package conffile

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCandidates bounds the work of one suggestion.
const maxCandidates = 200

// warnOfUnread warns of the keys under this scheduler's prefixes that mean nothing.
func (p *parser) warnOfUnread() {
	var known []string
	for _, name := range slices.Sorted(maps.Keys(p.read)) {
		if !strings.HasPrefix(name, prefix+"root.") && !strings.HasPrefix(name, prefix+"user.") {
			known = append(known, name)
		}
	}
	known = append(known, prefix+"user.max-parallel-apps")
	for _, name := range p.names {
		switch {
		case p.Saturated():
			return
		case p.read[name] || strings.HasPrefix(name, prefix+"multi-node-sorting.policy."):
		case strings.HasPrefix(name, prefix+"root."):
			p.peek(name).warn("there is no such key, so it is ignored%s", p.suggestQueueKey(name[len(prefix):]))
		case strings.HasPrefix(name, prefix):
			p.peek(name).warn("there is no such key, so it is ignored%s", p.suggestSiteKey(name[len(prefix):], below(prefix, known)))
		case strings.HasPrefix(name, MonitorPrefix):
			p.peek(name).warn("there is no such key, so it is ignored%s", didYouMean(name[len(MonitorPrefix):], below(MonitorPrefix, known)))
		}
	}
}

// below returns the ends of the names that have this start.
func below(start string, names []string) (ends []string) {
	for _, name := range names {
		if end, ok := strings.CutPrefix(name, start); ok {
			ends = append(ends, end)
		}
	}
	return ends
}

func (p *parser) suggestSiteKey(name string, known []string) string {
	if a, ok := p.resolve("root." + name); ok && p.outline[a.queue] != nil {
		return "; did you mean root." + name + "?"
	}
	return didYouMean(name, known)
}

// suggestQueueKey takes the longest declared queue off the path, and looks for a key like the rest.
func (p *parser) suggestQueueKey(path string) string {
	queue, rest, _ := strings.Cut(path, ".")
	for {
		part, after, more := strings.Cut(rest, ".")
		if !more || p.outline[queue+"."+part] == nil {
			break
		}
		queue, rest = queue+"."+part, after
	}
	template, rest := cutTemplate(rest)
	var known []string
	for _, k := range queueKeys {
		known = append(known, k.name)
	}
	if parts := strings.Split(rest, "."); len(parts) == 3 {
		known = append(known, labelled(parts[1], "capacity"), labelled(parts[1], "maximum-capacity"),
			labelled(parts[1], "maximum-am-resource-percent"), "user-settings."+parts[1]+".weight")
	}
	if guess := nearest(rest, known); guess != "" {
		return "; did you mean " + template + guess + "?"
	}
	return ""
}

// didYouMean returns an ending for a message, or "" if nothing is near.
func didYouMean(word string, known []string) string {
	if guess := nearest(word, known); guess != "" {
		return "; did you mean " + guess + "?"
	}
	return ""
}

// nearest returns the known word that a slip would most likely turn into word, or "".
func nearest(word string, known []string) (best string) {
	if len(word) > 128 {
		return ""
	}
	limit := min(max(2, len(word)/3), len(word)-1) + 1
	for _, candidate := range known {
		if len(candidate) > len(word)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < limit {
			best, limit = candidate, distance
		}
	}
	return best
}
