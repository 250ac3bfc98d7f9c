package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// line is one command with the lines indented below it.
type line struct {
	number int
	indent int
	words  []string
	body   []line
}

// play is one path through a script's variants.
type play struct {
	choices []string
	lines   []line
}

func parseScript(text string) []line {
	var flat []line
	for i, raw := range strings.Split(text, "\n") {
		raw, _, _ = strings.Cut(raw, "#")
		if words := strings.Fields(raw); len(words) > 0 {
			flat = append(flat, line{number: i + 1, indent: strings.Index(raw, words[0]), words: words})
		}
	}
	return nest(flat)
}

func nest(flat []line) (lines []line) {
	for len(flat) > 0 {
		head, end := flat[0], 1
		for end < len(flat) && flat[end].indent > head.indent {
			end++
		}
		head.body = nest(flat[1:end])
		lines, flat = append(lines, head), flat[end:]
	}
	return lines
}

// playsOf returns every combination of the choices in lines.
func playsOf(lines []line) []play {
	if len(lines) == 0 {
		return []play{{}}
	}
	var plays []play
	heads, rest := firstChoice(lines)
	for _, head := range heads {
		for _, tail := range playsOf(rest) {
			plays = append(plays, play{slices.Concat(head.choices, tail.choices), slices.Concat(head.lines, tail.lines)})
		}
	}
	return plays
}

// firstChoice returns the ways to begin lines, and the lines that follow.
func firstChoice(lines []line) (heads []play, rest []line) {
	switch first := lines[0]; first.words[0] {
	case "each":
		for _, value := range first.words[3:] {
			bind := line{number: first.number, words: []string{"bind", first.words[1], value}}
			heads = append(heads, play{[]string{first.words[1] + "=" + value}, []line{bind}})
		}
		return heads, lines[1:]
	case "variant":
		for ; len(lines) > 0 && lines[0].words[0] == "variant"; lines = lines[1:] {
			title := strings.Join(lines[0].words[1:], " ")
			for _, inner := range playsOf(lines[0].body) {
				heads = append(heads, play{append([]string{title}, inner.choices...), inner.lines})
			}
		}
		return heads, lines
	}
	return []play{{lines: lines[:1]}}, lines[1:]
}

var rangePattern = regexp.MustCompile(`^(.*?)(\d+)\.\.(\d+)$`)

// names expands a list such as a,n1..3.
func names(text string) (all []string) {
	for item := range strings.SplitSeq(text, ",") {
		match := rangePattern.FindStringSubmatch(item)
		if match == nil {
			all = append(all, item)
			continue
		}
		for i := count(match[2]); i <= count(match[3]); i++ {
			all = append(all, match[1]+strconv.Itoa(i))
		}
	}
	return all
}
