package jersey

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fairisle/fairisle/internal/conf/xmldoc"
	"github.com/fairisle/fairisle/internal/text"
)

// parseJSON returns the XML tree that a JSON object stands for.
func parseJSON(body []byte, charset, root string) (*xmldoc.Element, error) {
	content, err := toUTF8(body, charset)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return nil, errors.New("it is not a JSON object")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(struct{}))); ok {
		return nil, fmt.Errorf("at byte %d: %w", syntax.Offset, syntax)
	}
	parser := jsonParser{values: json.NewDecoder(bytes.NewReader(content))}
	parser.values.UseNumber()
	var document xmldoc.Element
	if err := parser.value(&document, root, 0); err != nil {
		return nil, err
	}
	tree := document.Children[0]
	if len(tree.Children) == 1 && tree.Children[0].Name == root {
		return tree.Children[0], nil
	}
	return tree, nil
}

func toUTF8(body []byte, charset string) ([]byte, error) {
	content, err := text.DecodeAs(body, cmp.Or(charset, "utf-8"))
	if err == nil && text.Check(string(content)) != nil {
		return nil, errors.New("it is not UTF-8, and the Content-Type names no other charset")
	}
	return content, err
}

// jsonParser walks JSON that is known to be valid. It goes token by token
// because Jersey's JSON may repeat a key.
type jsonParser struct {
	values *json.Decoder
	count  int
}

// value adds the next value to parent: one element, or one for each item of an
// array, or none for null.
func (p *jsonParser) value(parent *xmldoc.Element, name string, depth int) error {
	if p.count++; p.count > xmldoc.MaxElements || depth > xmldoc.MaxDepth {
		return fmt.Errorf("it has more than %d values or %d levels", xmldoc.MaxElements, xmldoc.MaxDepth)
	}
	token, err := p.values.Token()
	if err != nil || token == nil {
		return err
	}
	if token == json.Delim('[') {
		return p.untilClosed(func() error { return p.value(parent, name, depth+1) })
	}
	element := &xmldoc.Element{Name: name}
	parent.Children = append(parent.Children, element)
	if token != json.Delim('{') {
		element.Text = fmt.Sprint(token)
		return nil
	}
	return p.untilClosed(func() error {
		key, err := p.values.Token()
		if err != nil {
			return err
		}
		return p.value(element, fmt.Sprint(key), depth+1)
	})
}

func (p *jsonParser) untilClosed(next func() error) error {
	for p.values.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := p.values.Token()
	return err
}
