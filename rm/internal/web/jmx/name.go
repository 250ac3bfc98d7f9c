package jmx

import (
	"fmt"
	"regexp"
	"strings"
)

// property is one key=value of a bean's name.
type property struct{ key, value string }

// pattern selects beans as a Java ObjectName does: by domain, and by properties
// in any order. Domain and values may hold * and ?.
type pattern struct {
	domain *regexp.Regexp
	values map[string]*regexp.Regexp
	// open is true if a bean may have further properties.
	open bool
}

func parsePattern(text string) (*pattern, error) {
	malformed := fmt.Errorf("%q is not a bean's name or pattern, such as Hadoop:service=ResourceManager,name=QueueMetrics,*", text)
	domain, list, ok := strings.Cut(strings.ToValidUTF8(text, "\ufffd"), ":")
	if !ok {
		return nil, malformed
	}
	p := &pattern{domain: glob(domain), values: map[string]*regexp.Regexp{}}
	for entry := range strings.SplitSeq(list, ",") {
		key, value, ok := strings.Cut(entry, "=")
		switch {
		case entry == "*":
			p.open = true
		case !ok || key == "" || len(p.values) == maxProperties:
			return nil, malformed
		default:
			p.values[key] = glob(value)
		}
	}
	return p, nil
}

// maxProperties is above the depth of any queue.
const maxProperties = 128

func glob(text string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text)) + "$")
}

func (p *pattern) matches(name []property) bool {
	matched := 0
	for _, prop := range name {
		if value := p.values[prop.key]; value != nil && value.MatchString(prop.value) {
			matched++
		}
	}
	return p.domain.MatchString(domain) && matched == len(p.values) && (p.open || matched == len(name))
}

const domain = "Hadoop"

func beanName(name string) []property {
	return []property{{"service", "ResourceManager"}, {"name", name}}
}

func joined(name []property) string {
	parts := make([]string, len(name))
	for i, prop := range name {
		parts[i] = prop.key + "=" + prop.value
	}
	return strings.Join(parts, ",")
}
