package principal

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// patternPiece matches what decides where a character class begins and ends,
	// and what Java and Go read differently.
	patternPiece = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\[pP]\{\w+\}|\\.|\[\^?\]?|\]|&&|\(\?[a-z-]*U`)
	posixClass   = regexp.MustCompile(`^\\([pP])\{(Lower|Upper|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space|ASCII)\}$`)
)

// compile reads a Java regular expression, between a prefix and a suffix.
func compile(prefix, pattern, suffix string) (*regexp.Regexp, error) {
	pattern, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, fmt.Errorf("%w (look-around, back-references and possessive quantifiers are not supported)", err)
	}
	return regexp.Compile(prefix + "(?:" + pattern + ")" + suffix)
}

// translate spells Java's POSIX classes as Go does. It refuses what Go would take
// in another sense, since a rule decides who somebody is.
func translate(pattern string) (translated string, err error) {
	inClass := false
	translated = patternPiece.ReplaceAllStringFunc(pattern, func(piece string) string {
		switch posix := posixClass.FindStringSubmatch(piece); {
		case posix != nil:
			return goClass(posix[2], posix[1] == "P", inClass)
		case inClass && (piece[0] == '[' || piece == "&&"):
			err = fmt.Errorf("%q nests or intersects character classes, which is not supported", pattern)
		case !inClass && piece[0] == '(':
			err = fmt.Errorf("%q has the flag U, which is not supported", pattern)
		case piece[0] == '[' || piece == "]":
			inClass = piece != "]"
		}
		return piece
	})
	return translated, err
}

func goClass(name string, negated, inClass bool) string {
	if name = strings.ToLower(name); negated {
		name = "^" + name
	}
	if inClass {
		return "[:" + name + ":]"
	}
	return "[[:" + name + ":]]"
}
