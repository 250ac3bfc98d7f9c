package principal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxName bounds the names that rules take and give, in bytes.
const maxName = 1024

// ruleSyntax is as strict as Hadoop's [KerberosName]: a filter cannot hold a
// closing parenthesis, nor a substitution a slash.
var (
	ruleSyntax = regexp.MustCompile(`^\s*(?:DEFAULT|RULE:\[(?P<count>\d*):(?P<format>[^\]]*)\](?P<filter>\([^)]*\))?` +
		`(?:(?P<sed>s)/(?P<from>[^/]*)/(?P<to>[^/]*)/(?P<all>g)?)?)/?(?P<lower>L)?`)
	parameter = regexp.MustCompile(`\$\d*`)
)

// Rules map principals to users, as hadoop.security.auth_to_local says.
type Rules struct {
	// DefaultRealm is the realm whose principals the rule DEFAULT takes.
	DefaultRealm string
	// MIT lets a user's name hold / and @, and a principal that no rule takes stand for itself.
	MIT   bool
	rules []rule
}

// rule is DEFAULT, or RULE:[components:format](filter)s/from/to/g/L.
type rule struct {
	text       string
	isDefault  bool
	components int
	format     string
	filter     *regexp.Regexp
	sed        *substitution
	lower      bool
}

// ParseRules reads rules that are separated by white space.
func ParseRules(text string) (*Rules, error) {
	rules := &Rules{}
	for text = strings.TrimSpace(text); text != ""; {
		match := ruleSyntax.FindStringSubmatch(text)
		if match == nil {
			line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
			return nil, fmt.Errorf("%.200q is not DEFAULT or RULE:[n:format](filter)s/from/to/", line)
		}
		r, err := parseRule(match)
		if err != nil {
			return nil, fmt.Errorf("%.200s: %w", r.text, err)
		}
		rules.rules, text = append(rules.rules, r), text[len(match[0]):]
	}
	return rules, nil
}

func parseRule(match []string) (r rule, err error) {
	part := func(name string) string { return match[ruleSyntax.SubexpIndex(name)] }
	r = rule{text: strings.TrimSpace(match[0]), format: part("format")}
	if r.isDefault = strings.HasPrefix(r.text, "DEFAULT"); r.isDefault {
		return r, nil
	}
	r.lower = part("lower") != ""
	if r.components, err = strconv.Atoi(part("count")); err != nil {
		return r, fmt.Errorf("%q is not a number of components", part("count"))
	}
	if filter := part("filter"); filter != "" {
		if r.filter, err = compile(`^`, filter[1:len(filter)-1], `$`); err != nil {
			return r, err
		}
	}
	if part("sed") != "" {
		r.sed, err = newSubstitution(part("from"), part("to"), part("all") != "")
	}
	return r, err
}

// ShortName returns the user that the first matching rule gives. A name
// without a host or a realm is a user's already.
func (rs *Rules) ShortName(full string) (string, error) {
	if len(full) > maxName {
		return "", fmt.Errorf("the name %.60q... is longer than %d bytes", full, maxName)
	}
	name, err := Parse(full)
	if err != nil || name.Host == "" && name.Realm == "" {
		return name.Service, err
	}
	for _, r := range rs.rules {
		user, applies, err := r.apply(name, rs.DefaultRealm)
		switch {
		case err != nil:
			return "", fmt.Errorf("the auth_to_local rule %s fails on %q: %w", r.text, full, err)
		case !applies:
		case user == "" || !rs.MIT && strings.ContainsAny(user, "/@"):
			return "", fmt.Errorf("the auth_to_local rule %s turns %q into %q, which is not a user's name", r.text, full, user)
		default:
			return user, nil
		}
	}
	if rs.MIT {
		return full, nil
	}
	return "", fmt.Errorf("no rule of hadoop.security.auth_to_local applies to %q", full)
}

func (r *rule) apply(name Name, defaultRealm string) (user string, applies bool, err error) {
	if r.isDefault {
		return name.Service, name.Realm != "" && name.Realm == defaultRealm, nil
	}
	values := append([]string{name.Realm}, name.Components()...)
	if len(values)-1 != r.components {
		return "", false, nil
	}
	user = parameter.ReplaceAllStringFunc(r.format, func(reference string) string {
		if i, bad := strconv.Atoi(reference[1:]); bad == nil && i < len(values) {
			return values[i]
		}
		err = fmt.Errorf("%s is not one of $0 to $%d", reference, r.components)
		return ""
	})
	if err != nil || r.filter != nil && !r.filter.MatchString(user) {
		return "", false, err
	}
	if r.sed != nil {
		user, err = r.sed.apply(user)
	}
	if r.lower {
		user = strings.ToLower(user)
	}
	return user, true, err
}
