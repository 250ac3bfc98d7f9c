package hostfile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/config/hostfile"
)

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = "a\n# b\nc 10.0.0.1 # d\n"
	for name, text := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR alone":     strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":       rig.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"untidy":       "\t A,\u00a0c\n\n10.0.0.1#caf\xe9",
	} {
		hosts, err := hostfile.Parse("hosts", []byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, hostfile.Hosts{"a": {}, "c": {}, "10.0.0.1": {}}, hosts, name)
	}
}

func TestXML(t *testing.T) {
	hosts, err := hostfile.Parse("exclude", []byte(`<?xml version="1.0"?><hosts>
		<host><name>a</name></host><host><name> b,c </name><timeout> -1 </timeout></host></hosts>`))
	require.NoError(t, err)
	never := hostrules.Entry{Timeout: -time.Second, HasTimeout: true}
	assert.Equal(t, hostfile.Hosts{"a": {}, "b": never, "c": never}, hosts)
	assert.Empty(t, rig.Must(hostfile.Parse("exclude.xml", []byte("\n"))))
}

func TestBadFilesNameTheLine(t *testing.T) {
	for want, text := range map[string]string{
		`f:2: the timeout "1h"`:    "<hosts><host><name>a</name>\n<timeout>1h</timeout></host></hosts>",
		"f:2: <host> needs a":      "<hosts>\n<host>a</host></hosts>",
		`f:1: "a" is not inside`:   "<hosts><node>a</node></hosts>",
		"f:2: <timout> is not":     "<hosts><host><name>a</name>\n<timout>5</timout></host></hosts>",
		"f:1:":                     "<hosts><host><name>a",
		`f:2: "b\x00" is not a ho`: "a\nb\x00",
	} {
		assert.ErrorContains(t, rig.Err(hostfile.Parse("f", []byte(text))), want)
	}
}
