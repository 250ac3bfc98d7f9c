package jersey

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// MaxBody bounds a request's body. A submission with a few thousand local
// resources takes about a megabyte.
const MaxBody = 4 << 20

// The refusals that have a status of their own.
var (
	ErrMediaType = errors.New("the Content-Type must be application/json or application/xml")
	ErrTooLarge  = fmt.Errorf("the body is larger than %d MB", MaxBody>>20)
)

// ErrUnreadable marks a body that is not a document of the expected shape.
var ErrUnreadable = errors.New("cannot read the body")

// Read decodes a request's body, XML or JSON, by the xml tags of T. In JSON the
// root's name may be left out, a number may be a string, and a list of one need
// not be an array. Unknown members are ignored, as they are by Hadoop.
func Read[T any](r *http.Request, root string) (*T, error) {
	media, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if !isJSON(media) && !isXML(media) {
		return nil, fmt.Errorf("%w, not %q", ErrMediaType, r.Header.Get("Content-Type"))
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
	if len(body) > MaxBody {
		return nil, ErrTooLarge
	}
	var tree *xmldoc.Element
	switch {
	case err != nil:
	case isXML(media):
		tree, err = parseXML(body, root)
	default:
		tree, err = parseJSON(body, params["charset"], root)
	}
	value := new(T)
	if err == nil {
		err = bind(tree, value)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return value, nil
}

func parseXML(body []byte, root string) (*xmldoc.Element, error) {
	tree, failure := xmldoc.Parse(body)
	if failure != nil {
		return nil, failure
	}
	if tree.Local() != root {
		return nil, fmt.Errorf("its root element is <%s>, not <%s>", tree.Name, root)
	}
	return tree, nil
}

func bind[T any](tree *xmldoc.Element, value *T) error {
	source := new(tokens)
	source.add(tree)
	err := xml.NewTokenDecoder(source).Decode(value)
	if bad, ok := errors.AsType[*strconv.NumError](err); ok {
		want := "a whole number within range"
		if bad.Func == "ParseBool" {
			want = "true or false"
		}
		return fmt.Errorf("%s is %s, not %s", source.ended, xmldoc.Quote(bad.Num), want)
	}
	return err
}

// tokens replays a tree for encoding/xml.
type tokens struct {
	left []xml.Token
	// ended names the element that was read last.
	ended string
}

func (t *tokens) add(e *xmldoc.Element) {
	start := xml.StartElement{Name: xml.Name{Local: e.Local()}}
	t.left = append(t.left, start, xml.CharData(e.Text))
	for _, child := range e.Children {
		t.add(child)
	}
	t.left = append(t.left, start.End())
}

func (t *tokens) Token() (xml.Token, error) {
	if len(t.left) == 0 {
		return nil, io.EOF
	}
	token := t.left[0]
	t.left = t.left[1:]
	if end, ok := token.(xml.EndElement); ok {
		t.ended = end.Name.Local
	}
	return token, nil
}
