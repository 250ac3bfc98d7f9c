package jersey

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type job struct {
	Name string   `xml:"name"`
	Size int32    `xml:"size"`
	Keep bool     `xml:"keep"`
	Tags []string `xml:"tags>tag"`
}

func read(contentType, body string) (*job, error) {
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	return Read[job](r, "job")
}

const (
	inJSON = "application/json"
	inXML  = "application/xml"
)

func TestEverySpellingReadsAlike(t *testing.T) {
	const plainJSON = `{"name": "é", "size": 2, "keep": true, "tags": {"tag": ["a", "b"]}}`
	const plainXML = `<job><name>é</name><size> 2 </size><keep>true</keep><tags><tag>a</tag><tag>b</tag></tags></job>`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plainJSON)
	require.NoError(t, err)
	for name, request := range map[string][2]string{
		"JSON":            {inJSON, plainJSON},
		"with its root":   {inJSON, `{"job": ` + plainJSON + `}`},
		"all strings":     {inJSON, `{"name": "é", "size": "2", "keep": "true", "tags": {"tag": "a", "tag": "b"}}`},
		"unknown members": {inJSON, `{"x": [{"y": 1}], "name": "é", "size": 2, "keep": true, "z": null, "tags": {"tag": ["a", "b"]}}`},
		"BOM and CRLF":    {"Application/JSON; charset=UTF-8", "\ufeff\r\n" + plainJSON + "\r\n"},
		"UTF-16":          {inJSON, utf16},
		"Latin-1":         {inJSON + ";charset=ISO-8859-1", strings.ReplaceAll(plainJSON, "é", "\xe9")},
		"XML":             {inXML, plainXML},
		"XML in Latin-1":  {"text/xml", `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.ReplaceAll(plainXML, "é", "\xe9")},
	} {
		got, err := read(request[0], request[1])
		require.NoError(t, err, name)
		assert.Equal(t, &job{"é", 2, true, []string{"a", "b"}}, got, name)
	}
}

func TestABadBodyIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct {
		contentType, body string
		kind              error
		cause             string
	}{
		{"text/plain", "{}", ErrMediaType, `not "text/plain"`},
		{"", "{}", ErrMediaType, "application/json"},
		{inJSON, `{"name": "` + strings.Repeat("x", MaxBody) + `"}`, ErrTooLarge, "4 MB"},
		{inJSON, "", ErrUnreadable, "not a JSON object"},
		{inJSON, "[{}]", ErrUnreadable, "not a JSON object"},
		{inJSON, `{"size": 1,}`, ErrUnreadable, "at byte 12"},
		{inJSON, `{} {}`, ErrUnreadable, "after top-level value"},
		{inJSON, `{"size": "2g"}`, ErrUnreadable, `size is "2g", not a whole number`},
		{inJSON, `{"size": 4294967296}`, ErrUnreadable, "within range"},
		{inJSON, `{"keep": "yes"}`, ErrUnreadable, `keep is "yes", not true or false`},
		{inJSON + ";charset=utf-8", "{\"name\": \"\xe9\"}", ErrUnreadable, "not UTF-8"},
		{inJSON + ";charset=elvish", "{}", ErrUnreadable, "elvish"},
		{inJSON, `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}", ErrUnreadable, "100 levels"},
		{inXML, "<other/>", ErrUnreadable, "<other>, not <job>"},
		{inXML, "<job><name></job>", ErrUnreadable, "line 1"},
	} {
		_, err := read(c.contentType, c.body)
		assert.ErrorIs(t, err, c.kind, c.cause)
		assert.ErrorContains(t, err, c.cause)
	}
}
