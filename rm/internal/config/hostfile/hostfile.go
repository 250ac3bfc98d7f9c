// Package hostfile reads the files that say which nodes may join the cluster.
// One is either words separated by white space, where # begins a comment, or
// XML in which a host may have its own decommissioning timeout:
//
//	<hosts><host><name>a, b</name><timeout>600</timeout></host></hosts>
package hostfile

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/fairisle/fairisle/internal/conf/xmldoc"
	"github.com/fairisle/fairisle/internal/text"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
)

// Hosts maps each entry, in lower case, to what the file says of it.
type Hosts map[string]hostrules.Entry

// Parse reads a file's content. Its name is for messages.
func Parse(name string, data []byte) (Hosts, error) {
	if len(data) > xmldoc.MaxSize {
		return nil, fmt.Errorf("%s: the file is larger than %d bytes", name, xmldoc.MaxSize)
	}
	hosts := Hosts{}
	var failure *xmldoc.Error
	switch content := bytes.TrimRightFunc(text.Decode(data), unicode.IsSpace); {
	case len(content) == 0:
	case bytes.TrimSpace(content)[0] == '<' || strings.HasSuffix(strings.ToLower(name), ".xml"):
		var root *xmldoc.Element
		if root, failure = xmldoc.Parse(data); failure == nil {
			failure = hosts.addXML(root)
		}
	default:
		failure = hosts.addText(string(content))
	}
	if failure != nil {
		return nil, fmt.Errorf("%s:%d: %s", name, failure.Line, failure.Message)
	}
	return hosts, nil
}

func (h Hosts) addText(content string) *xmldoc.Error {
	for i, line := range text.Lines(content) {
		names, _, _ := strings.Cut(line, "#")
		if err := h.add(names, hostrules.Entry{}, i+1); err != nil {
			return err
		}
	}
	return nil
}

// add refuses what cannot be a host: in an include file, it would silently bar
// the node that was meant.
func (h Hosts) add(names string, entry hostrules.Entry, line int) *xmldoc.Error {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
			return &xmldoc.Error{Line: line, Message: xmldoc.Quote(name) + " is not a host name; save the file as UTF-8"}
		}
		h[strings.ToLower(name)] = entry
	}
	return nil
}

func (h Hosts) addXML(e *xmldoc.Element) *xmldoc.Error {
	if e.Local() == "host" {
		return h.addHost(e)
	}
	if e.Words != "" {
		return &xmldoc.Error{Line: e.WordsLine, Message: xmldoc.Quote(e.Words) + " is not inside <host><name>"}
	}
	for _, child := range e.Children {
		if err := h.addXML(child); err != nil {
			return err
		}
	}
	return nil
}

func (h Hosts) addHost(host *xmldoc.Element) *xmldoc.Error {
	var names string
	var entry hostrules.Entry
	for _, field := range host.Children {
		switch field.Local() {
		case "name":
			names += " " + field.Text
		case "timeout":
			seconds, err := strconv.ParseInt(strings.TrimSpace(field.Text), 10, 32)
			if err != nil {
				return &xmldoc.Error{Line: field.Line, Message: "the timeout " + xmldoc.Quote(field.Text) + " is not a whole number of seconds"}
			}
			entry = hostrules.Entry{Timeout: time.Duration(seconds) * time.Second, HasTimeout: true}
		default:
			return &xmldoc.Error{Line: field.Line, Message: "<" + field.Name + "> is not known: a host has <name> and <timeout>"}
		}
	}
	if strings.TrimSpace(names) == "" {
		return &xmldoc.Error{Line: host.Line, Message: "<host> needs a <name>"}
	}
	return h.add(names, entry, host.Line)
}
