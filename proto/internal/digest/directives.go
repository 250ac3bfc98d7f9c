package digest

import (
	"fmt"
	"strings"
)

// parseDirectives reads a comma-separated list of name=value, where a value is
// bare or in double quotes.
func parseDirectives(text string) (map[string]string, error) {
	directives := map[string]string{}
	for {
		if text = strings.TrimLeft(text, ", \t\r\n"); text == "" {
			return directives, nil
		}
		name, rest, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("digest directive %.40q has no value", name)
		}
		name = strings.ToLower(strings.TrimSpace(name))
		if directives[name], text, ok = cutValue(strings.TrimSpace(rest)); !ok {
			return nil, fmt.Errorf("digest directive %.40q lacks its closing quote", name)
		}
	}
}

func cutValue(text string) (value, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		value, rest, _ = strings.Cut(text, ",")
		return strings.TrimSpace(value), rest, true
	}
	var unquoted strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return unquoted.String(), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted.WriteByte(text[i])
	}
	return "", "", false
}
