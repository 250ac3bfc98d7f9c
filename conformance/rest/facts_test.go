//go:build conformance

package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// facts is a reply as one value for each path. A list's items are named by what
// identifies them, so their order does not count.
type facts map[string]value

// value is a leaf with its type: string, int, float, bool, null, empty, array or xml.
type value struct{ kind, text string }

func (v value) String() string { return cmp.Or(v.kind, "nothing") + " " + strconv.Quote(v.text) }

// element is a member of a JSON or XML document.
type element struct {
	name     string
	value    value
	inArray  bool
	children []*element
}

func factsOf(reply cluster.Reply) (facts, error) {
	contentType := reply.Header.Get("Content-Type")
	all := facts{
		"status":       {"int", strconv.Itoa(reply.Status)},
		"Content-Type": {"string", contentType},
		"Location":     {"string", reply.Header.Get("Location")},
	}
	root := &element{}
	switch {
	case strings.HasPrefix(reply.Body, "{"):
		if err := root.readJSON(jsonTokens(reply.Body), "", false); err != nil {
			return nil, err
		}
		root = root.children[0]
	case strings.HasPrefix(reply.Body, "<?xml"):
		tree, err := xmldoc.Parse([]byte(reply.Body))
		if err != nil {
			return nil, err
		}
		root.children = []*element{fromXML(tree)}
	default:
		root.value = value{"string", reply.Body}
	}
	all.add("", root)
	return all, nil
}

func jsonTokens(text string) *json.Decoder {
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	return tokens
}

// readJSON keeps repeated keys, which Hadoop writes and a map would lose.
func (e *element) readJSON(tokens *json.Decoder, name string, inArray bool) error {
	token, err := tokens.Token()
	if err != nil {
		return err
	}
	child := &element{name: name, inArray: inArray, value: leaf(token)}
	if token != json.Delim('[') || !tokens.More() {
		e.children = append(e.children, child)
	}
	if _, nested := token.(json.Delim); !nested {
		return nil
	}
	for tokens.More() && err == nil {
		if token == json.Delim('[') {
			err = e.readJSON(tokens, name, true)
			continue
		}
		var key json.Token
		if key, err = tokens.Token(); err == nil {
			err = child.readJSON(tokens, fmt.Sprint(key), false)
		}
	}
	if err == nil {
		_, err = tokens.Token()
	}
	return err
}

func leaf(token json.Token) value {
	switch v := token.(type) {
	case string:
		return value{"string", v}
	case bool:
		return value{"bool", strconv.FormatBool(v)}
	case json.Number:
		if strings.ContainsAny(v.String(), ".E") {
			return value{"float", v.String()}
		}
		return value{"int", v.String()}
	case json.Delim:
		return value{kind: map[json.Delim]string{'{': "empty", '[': "array"}[v]}
	}
	return value{kind: "null"}
}

func fromXML(from *xmldoc.Element) *element {
	e := &element{name: from.Name, value: value{"xml", from.Text}}
	for _, name := range slices.Sorted(maps.Keys(from.Attrs)) {
		e.children = append(e.children, &element{name: "@" + name, value: value{"xml", from.Attrs[name]}})
	}
	for _, child := range from.Children {
		e.children = append(e.children, fromXML(child))
	}
	return e
}

// identifiers names, for each element that can repeat, the children that tell
// one from another.
var identifiers = map[string][]string{
	"app": {"id"}, "node": {"id"}, "appAttempt": {"appAttemptId"}, "container": {"containerId"}, "queue": {"queueName"},
	"beans": {"name"}, "LiveNodeManagers": {"NodeId"}, "resourceInformation": {"name"}, "nodeLabelInfo": {"name"},
	"entry": {"key"}, "statItem": {"state", "type"}, "resourceRequests": {"priority", "resourceName"},
}

func (e *element) identity() string {
	var parts []string
	for _, child := range e.children {
		if slices.Contains(identifiers[e.name], child.name) {
			if len(child.children) > 0 {
				child = child.children[0]
			}
			parts = append(parts, child.value.text)
		}
	}
	if e.name == "nodes" && len(e.children) == 0 && e.value.text != "" {
		parts = append(parts, e.value.text)
	}
	if len(parts) == 0 {
		return ""
	}
	return "[" + strings.Join(parts, " ") + "]"
}

func (f facts) add(path string, e *element) {
	if e.name == "LiveNodeManagers" && e.value.kind == "string" {
		// This bean's attribute is JSON inside a string.
		inner := &element{}
		if inner.readJSON(jsonTokens(e.value.text), e.name, false) == nil {
			e = inner
		}
	}
	if len(e.children) == 0 {
		for f[path] != (value{}) {
			path += "+"
		}
		f[path] = e.value
	}
	for _, child := range e.children {
		mark := ""
		if child.inArray {
			mark = "*"
		}
		f.add(fmt.Sprintf("%s/%s%s%s", path, mark, child.name, child.identity()), child)
	}
}
