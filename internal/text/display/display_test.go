package display

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/restapi"
)

func TestControlCharactersAreSpeltOut(t *testing.T) {
	for text, want := range map[string]string{
		`plain "text" \ é 日本`:   `plain "text" \ é 日本`,
		"\x1b[2Jwiped\a":        `\x1b[2Jwiped\a`,
		"one\ntwo\tthree\r":     `one\ntwo\tthree\r`,
		"\u009b31m \u202etxt":   `\u009b31m \u202etxt`,
		"bad \xff, kept \ufffd": `bad \xff, kept ` + "\ufffd",
	} {
		assert.Equal(t, want, Line(text))
	}
	assert.Equal(t, "first\n  second \\x1b", Paragraph("first\r\nsecond \x1b\n"))
}

func TestColumnsLineUpOnATerminal(t *testing.T) {
	table := Table{{"NAME", "STATE"}}
	table.Add("日本語", "a")
	table.Add("e\u0301", "")
	table.Add("x\ny", "c")
	var out strings.Builder
	require.NoError(t, table.Write(&out))
	assert.Equal(t, "NAME    STATE\n日本語  a\ne\u0301       -\nx\\ny    c\n", out.String())
}

func TestAmounts(t *testing.T) {
	for mb, want := range map[int64]string{0: "0", 512: "512 MB", 1024: "1 GB", 1408: "1.38 GB", 3 << 20: "3 TB", 1 << 41: "2048 PB"} {
		assert.Equal(t, want, Memory(mb))
	}
	assert.Equal(t, "2 GB, 1 vcore, 4 yarn.io/gpu", Size(restapi.Resources{"memory": 2048, "vCores": 1, "yarn.io/gpu": 4, "fpga": 0}))
	assert.Equal(t, "0", Size(nil))
	for d, want := range map[time.Duration]string{-time.Hour: "0s", 59600 * time.Millisecond: "1m00s", 185 * time.Minute: "3h05m", 52 * time.Hour: "2d04h"} {
		assert.Equal(t, want, Duration(d))
	}
}
