package allocfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// successors maps the tags of MapReduce 1's scheduler to what replaced them.
var successors = map[string]string{
	"minMaps": tagMin, "minReduces": tagMin, "maxMaps": tagMax, "maxReduces": tagMax,
	"maxRunningJobs": tagMaxApps, "userMaxJobsDefault": tagDefaultUserMaxApps, "poolMaxJobsDefault": tagDefaultMaxApps,
	"defaultPoolSchedulingMode": tagDefaultPolicy,
}

func (p *parser) unknownAtTopLevel(e *xmldoc.Element) {
	switch tag := currentTag(e.Name); {
	case defaultTagOf[tag] != "":
		p.warn(e.Line, "<%s> is ignored outside a queue; did you mean <%s>?", e.Name, defaultTagOf[tag])
	case slices.Contains(queueTags, tag):
		p.warn(e.Line, "<%s> is ignored outside a queue", e.Name)
	default:
		p.unknown(e, "allocations", topLevelTags)
	}
}

// unknown warns of an element that means nothing inside the given one.
func (p *parser) unknown(e *xmldoc.Element, inside string, known []string) {
	if p.Saturated() {
		return
	}
	tag := currentTag(e.Name)
	switch guess := nearestTag(tag, known); {
	case slices.Contains(topLevelTags, tag) && inside != "allocations":
		p.warn(e.Line, "<%s> is ignored inside <%s>; it belongs directly in <allocations>", e.Name, inside)
	case successors[tag] != "":
		p.warn(e.Line, "<%s> is from MapReduce 1 and is ignored; did you mean <%s>?", tag, successors[tag])
	case tag == "property" || tag == "configuration":
		p.warn(e.Line, "<%s> is ignored here; properties belong in yarn-site.xml", tag)
	case tag == "rule":
		p.warn(e.Line, "<rule> is ignored outside <%s>", tagPlacement)
	case e.Local() == "include":
		p.warn(e.Line, "<%s> is ignored: an allocation file cannot include another", tag)
	case guess != "":
		p.warn(e.Line, "<%s> is not known inside <%s> and is ignored; did you mean <%s>?", e.Name, inside, guess)
	default:
		p.warn(e.Line, "<%s> is not known inside <%s> and is ignored", e.Name, inside)
	}
}

func (p *parser) checkAttributes(e *xmldoc.Element, known ...string) {
	for _, name := range slices.Sorted(maps.Keys(e.Attrs)) {
		switch {
		case p.Saturated() || slices.Contains(known, name) || strings.HasPrefix(name, "xml"):
		case slices.Contains(queueTags, name) && currentTag(e.Name) == tagQueue:
			p.warn(e.Line, "the attribute %s of <%s> is ignored; did you mean the element <%s>?", name, e.Name, name)
		default:
			p.warn(e.Line, "the attribute %s of <%s> is ignored%s", name, e.Name, didYouMean(name, known))
		}
	}
}

// checkStrayText warns of text between elements. It often is an attempt to
// comment out a line, whose elements then still count.
func (p *parser) checkStrayText(e *xmldoc.Element) {
	switch {
	case strings.HasPrefix(e.Words, "#") || strings.HasPrefix(e.Words, "//"):
		p.warn(e.WordsLine, "the text %s is ignored, but it is no comment: elements after it still count", xmldoc.Quote(e.Words))
	case e.Words != "":
		p.warn(e.WordsLine, "the text %s inside <%s> is ignored", xmldoc.Quote(e.Words), e.Name)
	}
}

// didYouMean returns an ending for a message, or "" if nothing is near.
func didYouMean(word string, known []string) string {
	if guess := nearest(word, known); guess != "" {
		return "; did you mean " + guess + "?"
	}
	return ""
}

// nearestTag is nearest, but also sees through slips in a tag's old spelling.
func nearestTag(tag string, known []string) string {
	spellings := slices.Clone(known)
	for _, old := range slices.Sorted(maps.Keys(oldTags)) {
		if slices.Contains(known, oldTags[old]) {
			spellings = append(spellings, old)
		}
	}
	return currentTag(nearest(tag, spellings))
}

// nearest returns the known word that a slip would most likely turn into word,
// or "".
func nearest(word string, known []string) string {
	if word = strings.ToLower(word); len(word) > 64 {
		return ""
	}
	best, bestDistance := "", min(max(2, len(word)*2/5), len(word)-1)+1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" && len(word) >= 3 {
		if i := slices.IndexFunc(known, func(k string) bool { return strings.Contains(strings.ToLower(k), word) }); i >= 0 {
			return known[i]
		}
	}
	return best
}
