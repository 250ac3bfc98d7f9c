package xmldoc

import (
	"bytes"
	"regexp"
	"strings"
)

var entityDeclaration = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+("[^"]*"|'[^']*'|SYSTEM|PUBLIC)`)

// declare takes the entities of a DOCTYPE. Only those that stand for plain text
// are expanded, which rules out both fetching and exponential growth.
func (p *parser) declare(directive []byte, line int) *Error {
	if p.doctype || p.root != nil || !bytes.HasPrefix(directive, []byte("DOCTYPE")) {
		return errorAt(line, "not well-formed XML: <! may only begin a comment (<!--), CDATA or one DOCTYPE at the top")
	}
	p.doctype = true
	p.decoder.Entity, p.unread = map[string]string{}, map[string]string{}
	for _, match := range entityDeclaration.FindAllStringSubmatch(string(directive), -1) {
		name, value := match[1], match[2]
		_, declared := p.decoder.Entity[name]
		switch {
		case declared: // In XML the first declaration wins.
		case value == "SYSTEM" || value == "PUBLIC":
			p.unread["&"+name+";"] = "refers to another file, and such entities are never fetched"
		case strings.ContainsAny(value, "&<"):
			p.unread["&"+name+";"] = "holds markup or other entities, and only plain text is expanded"
		default:
			p.decoder.Entity[name] = value[1 : len(value)-1]
		}
	}
	if p.expandedSize() > MaxSize {
		return errorAt(line, "with its entities expanded, the file is larger than the limit of %d MiB", MaxSize>>20)
	}
	return nil
}

func (p *parser) expandedSize() int64 {
	size := int64(len(p.text))
	for part := range bytes.SplitSeq(p.text, []byte("&")) {
		name, _, _ := bytes.Cut(part, []byte(";"))
		size += int64(len(p.decoder.Entity[string(name)]))
	}
	return size
}
