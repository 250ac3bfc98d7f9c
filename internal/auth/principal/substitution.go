package principal

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// substitution is s/from/to/ with the meaning of Java's Matcher.replaceAll.
type substitution struct {
	from *regexp.Regexp
	// second matches from just after the text's first character.
	second *regexp.Regexp
	to     string
	all    bool
}

func newSubstitution(from, to string, all bool) (s *substitution, err error) {
	s = &substitution{to: to, all: all}
	if s.from, err = compile("", from, ""); err == nil {
		s.second, err = compile(`^(?s:.)`, from, "")
	}
	return s, err
}

func (s *substitution) apply(text string) (string, error) {
	var out []byte
	done := 0
	for _, match := range s.matches(text) {
		var err error
		if out, err = s.expand(append(out, text[done:match[0]]...), text, match); err != nil {
			return "", err
		}
		if done = match[1]; len(out) > maxName {
			return "", fmt.Errorf("its result is longer than %d bytes", maxName)
		}
	}
	return string(out) + text[done:], nil
}

func (s *substitution) matches(text string) [][]int {
	if !s.all {
		return s.from.FindAllStringSubmatchIndex(text, 1)
	}
	var all [][]int
	for _, match := range s.from.FindAllStringSubmatchIndex(text, -1) {
		all = append(all, match)
		// Go skips an empty match that directly follows another; Java does not.
		if end := match[1]; end > match[0] {
			_, width := utf8.DecodeLastRuneInString(text[:end])
			if next := s.second.FindStringSubmatchIndex(text[end-width:]); next != nil && next[1] == width {
				for i := range next {
					if next[i] >= 0 {
						next[i] = end
					}
				}
				all = append(all, next)
			}
		}
	}
	return all
}

// expand appends the replacement, in which $1 and ${name} are groups and a backslash quotes.
func (s *substitution) expand(out []byte, text string, match []int) ([]byte, error) {
	for to := s.to; to != ""; {
		c, rest := to[0], to[1:]
		switch {
		case c == '$':
			var group int
			if group, rest = s.cutGroup(rest); group < 0 {
				return nil, fmt.Errorf("%q refers to a group that there is not", s.to)
			}
			if start := match[2*group]; start >= 0 {
				out = append(out, text[start:match[2*group+1]]...)
			}
		case c != '\\':
			out = append(out, c)
		case rest == "":
			return nil, errors.New("the replacement ends in a backslash")
		default:
			out, rest = append(out, rest[0]), rest[1:]
		}
		to = rest
	}
	return out, nil
}

// cutGroup takes as many digits as still name a group. It returns -1 for none.
func (s *substitution) cutGroup(text string) (group int, rest string) {
	if name, rest, closed := strings.Cut(text, "}"); closed && strings.HasPrefix(name, "{") {
		return s.from.SubexpIndex(name[1:]), rest
	}
	group = -1
	for ; text != "" && '0' <= text[0] && text[0] <= '9'; text = text[1:] {
		longer := 10*max(group, 0) + int(text[0]-'0')
		if longer > s.from.NumSubexp() {
			break
		}
		group = longer
	}
	return group, text
}
