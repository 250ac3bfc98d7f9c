package jersey

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func spell(t *testing.T, notation Notation, body func(*Writer)) string {
	var out strings.Builder
	require.NoError(t, Write(&out, notation, "root", body))
	return strings.TrimPrefix(out.String(), `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`)
}

func TestOneDocumentInEachNotation(t *testing.T) {
	body := func(w *Writer) {
		w.Int("n", 1)
		w.Float("f", 2)
		w.Bool("b", true)
		w.Empty("e")
		w.Texts("none", nil)
		w.Texts("one", []string{"a"})
		List(w, "two", []int{3, 4}, func(n *int) {
			w.Type("leaf")
			w.Count("n", *n)
		})
	}
	natural := `{"n":1,"f":2.0,"b":true,"e":{},"one":["a"],"two":[{"type":"leaf","n":3},{"type":"leaf","n":4}]}`
	assert.Equal(t, natural, spell(t, Bare, body))
	assert.Equal(t, `{"root":`+natural+`}`, spell(t, Wrapped, body))
	assert.Equal(t, `{"n":"1","f":"2.0","b":"true","e":null,"one":"a","two":[{"type":"leaf","n":"3"},{"type":"leaf","n":"4"}]}`, spell(t, Mapped, body))
	assert.Equal(t, `<root><n>1</n><f>2.0</f><b>true</b><e></e><one>a</one>`+
		`<two xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="leaf"><n>3</n></two><two xsi:type="leaf"><n>4</n></two></root>`, spell(t, XML, body))
}

func TestAnEmptyDocument(t *testing.T) {
	assert.Equal(t, `{"root":{}}`, spell(t, Wrapped, func(*Writer) {}))
	assert.Equal(t, `{}`, spell(t, Mapped, func(*Writer) {}))
}

func TestTextStaysText(t *testing.T) {
	var got struct {
		T string `json:"t" xml:"t"`
	}
	for _, text := range []string{`</t><x>&amp;]]>`, `"\`, "a\r\n\tb", "größe 日本 😀"} {
		body := func(w *Writer) { w.Text("t", text) }
		require.NoError(t, json.Unmarshal([]byte(spell(t, Bare, body)), &got))
		assert.Equal(t, text, got.T)
		require.NoError(t, xml.Unmarshal([]byte(spell(t, XML, body)), &got))
		assert.Equal(t, text, got.T)
	}
	require.NoError(t, xml.Unmarshal([]byte(spell(t, XML, func(w *Writer) { w.Text("t", "\x1b[31m\xff") })), &got))
	assert.Equal(t, "\ufffd[31m\ufffd", got.T)
}

func TestANodeCannotBreakAReplyByReportingNaN(t *testing.T) {
	assert.Equal(t, `{"a":0.0,"b":0.0}`, spell(t, Bare, func(w *Writer) {
		w.Double("a", math.NaN())
		w.Double("b", math.Inf(1))
	}))
}

type leavingReader struct{ writes, largest int }

func (r *leavingReader) Write(b []byte) (int, error) {
	r.largest = max(r.largest, len(b))
	if r.writes++; r.writes == 3 {
		return 0, io.ErrClosedPipe
	}
	return len(b), nil
}

func TestALongListIsStreamedUntilTheReaderLeaves(t *testing.T) {
	var reader leavingReader
	written := 0
	err := Write(&reader, Wrapped, "root", func(w *Writer) {
		List(w, "item", make([]int, 10_000), func(*int) {
			w.Text("t", strings.Repeat("x", 1024))
			written++
		})
	})
	require.ErrorIs(t, err, io.ErrClosedPipe)
	assert.Equal(t, 3, reader.writes)
	assert.Less(t, reader.largest, 2*flushSize)
	assert.Less(t, written, 100)
}

func TestChoose(t *testing.T) {
	for accept, want := range map[string]Notation{
		"": Bare, "*/*": Bare, "text/html": Bare, "junk;;": Bare, "application/xml;q=0": Bare,
		"application/json, application/xml":         Bare,
		"application/xml;q=0.5, */*":                Bare,
		"application/xml, application/json":         XML,
		"*/*, Application/XML":                      XML,
		"text/xml":                                  XML,
		"text/html,application/xml;q=0.9,*/*;q=0.8": XML,
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Accept", accept)
		assert.Equal(t, want, Choose(r, Bare), accept)
	}
}
