package display

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBars(t *testing.T) {
	for amounts, want := range map[[2]int64]string{
		{0, 0}: "", {0, 8}: "..........   0%", {4, 8}: "#####.....  50%", {8, 8}: "########## 100%", {16, 8}: "#####+++++ 200%",
		{1, 1000}: "#.........   0%", {999, 1000}: "#########. 100%", {1001, 1000}: "#########+ 100%", {3, 0}: "++++++++++",
	} {
		bar := (&Screen{}).Bar(amounts[0], amounts[1])
		assert.Equal(t, want, bar)
		assert.Equal(t, amounts[0] > amounts[1], BarTone(bar) == Notice)
	}
}

func TestBranches(t *testing.T) {
	assert.Equal(t, []string{"", "|- ", "|  |- ", "|  |  `- ", "|  `- ", "`- ", "   `- "}, (&Screen{}).Branches([]int{0, 1, 2, 3, 2, 1, 2}))
}

func TestFieldsWrapAndNoLineCanPassForAnother(t *testing.T) {
	var out strings.Builder
	s := &Screen{out: &out, Width: 45}
	s.Field("Empty", " \n")
	s.Field("Why", "one two three four five six seven\r\n\x1b[2Jeight")
	require.NoError(t, s.Flush())
	assert.Equal(t, "  Why          one two three four five six\n               seven\n               \\x1b[2Jeight\n", out.String())
}

func TestARedrawFitsTheTerminalAndEndsItsTones(t *testing.T) {
	var out strings.Builder
	s := &Screen{out: &out, Colour: true, Width: 5, Height: 2}
	s.Table(Table{{"STATE"}, {"m日本語"}, {"cut"}}, Tones{"STATE": func(string) Tone { return Bad }})
	require.NoError(t, s.Redraw())
	assert.Equal(t, "\x1b[H\x1b[2K\x1b[1mSTATE\x1b[0m\r\n\x1b[2K\x1b[31mm日\x1b[0m>", out.String())
}

func TestJoinedEmojiAreOneCharacter(t *testing.T) {
	const family = "\U0001F468\u200d\U0001F469\u200d\U0001F467"
	assert.Equal(t, family+"ab", clip(family+"ab", 4))
	assert.Equal(t, family+">", clip(family+"ab", 3))
}

func TestGuardGivesTheSameHoweverTheStreamIsCut(t *testing.T) {
	const text = "a\tb\r\n日本\x1b[2J\u009b\rc\xff\xe6"
	for cut := range len(text) {
		var out strings.Builder
		guard := &Guard{Out: &out}
		for _, piece := range []string{text[:cut], text[cut:]} {
			_, err := guard.Write([]byte(piece))
			require.NoError(t, err)
		}
		require.NoError(t, guard.Flush())
		assert.Equal(t, "a\tb\n日本"+`\x1b[2J\u009b\rc\xff\xe6`, out.String(), cut)
	}
}

func TestJSONHoldsNothingThatDoesNotPrint(t *testing.T) {
	assert.Equal(t, "{\n"+`"é": "\u007f\u009b\u202e\udb40\udc01"}`, JSON("{\n\"é\": \"\x7f\u009b\u202e\U000e0001\"}"))
}
