// Package jersey reads and writes documents as Hadoop's REST framework does.
// Jersey treats every document as XML and derives JSON from it by one of several
// conventions, which differ from route to route. So a reply is described once,
// as elements, and a Writer spells it as XML or in the route's kind of JSON.
package jersey

import (
	"io"
	"iter"
	"strconv"
)

// Notation is a way to spell a document.
type Notation int

// The notations. All but XML are JSON.
const (
	XML Notation = iota
	// Wrapped puts the root element's name around the document.
	Wrapped
	// Bare leaves the root element's name out.
	Bare
	// Mapped is Bare without types: numbers are strings, a list of one is not an
	// array, and an empty element is null.
	Mapped
)

// ContentType returns the header's value, spaced as Hadoop's is.
func (n Notation) ContentType() string {
	if n == XML {
		return "application/xml; charset=utf-8"
	}
	return "application/json;charset=utf-8"
}

// flushSize is how much of a long list is gathered before it is sent.
const flushSize = 32 << 10

// Writer spells the elements of one document.
type Writer struct {
	notation Notation
	out      io.Writer
	buf      []byte
	// empty is true while the innermost open element has no child. Its opening
	// is then the last thing in buf.
	empty bool
	// xsi is true once the namespace of type attributes has been declared.
	xsi bool
	err error
}

// Write sends a document whose root element's children are written by body.
func Write(out io.Writer, notation Notation, root string, body func(*Writer)) error {
	w := &Writer{notation: notation, out: out, empty: true}
	children := func() { body(w) }
	switch notation {
	case XML:
		w.raw(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`)
		w.Element(root, children)
	case Wrapped:
		w.raw("{")
		w.Element(root, children)
		w.raw("}")
	default:
		w.raw("{")
		children()
		w.raw("}")
	}
	w.flush()
	return w.err
}

// Element writes an element whose children are written by body.
func (w *Writer) Element(name string, body func()) {
	w.open(name)
	w.children(body)
	w.close(name)
}

// Empty writes an element without children.
func (w *Writer) Empty(name string) { w.Element(name, func() {}) }

// Type names the Java subclass of the open element. It comes before any child.
func (w *Writer) Type(name string) {
	if w.notation != XML {
		w.Text("type", name)
		return
	}
	w.buf = w.buf[:len(w.buf)-len(">")]
	if !w.xsi {
		w.raw(` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"`)
		w.xsi = true
	}
	w.raw(` xsi:type="` + name + `">`)
}

// Text writes an element that holds a string.
func (w *Writer) Text(name, value string) {
	w.open(name)
	w.text(value)
	w.close(name)
}

// TextIfSet is Text for a value that Hadoop leaves out where it has none.
func (w *Writer) TextIfSet(name, value string) {
	if value != "" {
		w.Text(name, value)
	}
}

// Int writes an element that holds a whole number.
func (w *Writer) Int(name string, value int64) {
	var digits [20]byte
	w.literal(name, strconv.AppendInt(digits[:0], value, 10))
}

// Count is Int for an int.
func (w *Writer) Count(name string, value int) { w.Int(name, int64(value)) }

// Bool writes an element that holds true or false.
func (w *Writer) Bool(name string, value bool) {
	var letters [5]byte
	w.literal(name, strconv.AppendBool(letters[:0], value))
}

// Float writes an element that holds a Java float.
func (w *Writer) Float(name string, value float32) {
	var digits [24]byte
	w.literal(name, appendDecimal(digits[:0], float64(value), 32))
}

// Double writes an element that holds a Java double.
func (w *Writer) Double(name string, value float64) {
	w.literal(name, appendDecimal(nil, value, 64))
}

// List writes an element for each item, with children written by body, and
// nothing if there are no items. A long list is sent as it is written, and given
// up once the reader has gone.
func List[T any](w *Writer, name string, items []T, body func(*T)) {
	l := w.beginList(name, len(items) > 1)
	for i := 0; i < len(items) && l.next(); i++ {
		w.children(func() { body(&items[i]) })
		l.endItem()
	}
	l.end()
}

// Stream is List for items that are made as they are sent. It cannot know whether
// there is only one, so it is not for the notation Mapped.
func Stream[T any](w *Writer, name string, items iter.Seq[*T], body func(*T)) {
	l := w.beginList(name, true)
	for item := range items {
		if !l.next() {
			break
		}
		w.children(func() { body(item) })
		l.endItem()
	}
	l.end()
}

// Texts writes a list of strings.
func (w *Writer) Texts(name string, values []string) {
	l := w.beginList(name, len(values) > 1)
	for i := 0; i < len(values) && l.next(); i++ {
		w.text(values[i])
		l.endItem()
	}
	l.end()
}

// list is a repeated element that is being written.
type list struct {
	*Writer
	name         string
	array, begun bool
}

func (w *Writer) beginList(name string, several bool) list {
	return list{Writer: w, name: name, array: w.notation == Wrapped || w.notation == Bare || w.notation == Mapped && several}
}

// next begins an item, unless the reader has gone.
func (l *list) next() bool {
	switch {
	case l.err != nil:
		return false
	case !l.array:
		l.open(l.name)
	case l.begun:
		l.raw(",")
	default:
		l.open(l.name)
		l.raw("[")
	}
	l.begun = true
	return true
}

func (l *list) endItem() {
	l.close(l.name)
	if len(l.buf) >= flushSize {
		l.flush()
	}
}

func (l *list) end() {
	if l.array && l.begun {
		l.raw("]")
	}
}

func (w *Writer) open(name string) {
	if w.notation == XML {
		w.raw("<", name, ">")
		return
	}
	if !w.empty {
		w.raw(",")
	}
	w.buf = append(append(append(w.buf, '"'), name...), '"', ':')
}

func (w *Writer) close(name string) {
	if w.notation == XML {
		w.raw("</", name, ">")
	}
	w.empty = false
}

func (w *Writer) children(body func()) {
	if w.notation == XML {
		body()
		return
	}
	w.raw("{")
	w.empty = true
	body()
	if w.empty && w.notation == Mapped {
		w.buf = append(w.buf[:len(w.buf)-len("{")], "null"...)
	} else {
		w.raw("}")
	}
}

func (w *Writer) literal(name string, value []byte) {
	w.open(name)
	if w.notation == Mapped {
		w.buf = append(append(append(w.buf, '"'), value...), '"')
	} else {
		w.buf = append(w.buf, value...)
	}
	w.close(name)
}

func (w *Writer) text(value string) {
	if w.notation == XML {
		w.buf = appendXMLText(w.buf, value)
	} else {
		w.buf = appendJSONString(w.buf, value)
	}
}

func (w *Writer) raw(parts ...string) {
	for _, part := range parts {
		w.buf = append(w.buf, part...)
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
}
