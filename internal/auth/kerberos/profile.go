package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fairisle/fairisle/internal/text"
)

const maxIncludeDepth = 8

var (
	includeLine = regexp.MustCompile(`^(include|includedir|module)\s+([^=\s].*)$`)
	// includable leaves out editors' and package managers' leftovers, as MIT does.
	includable    = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
	inlineComment = regexp.MustCompile(`\s+[#;].*`)
)

// profile holds the values of krb5.conf, in the order in which they were read.
// gokrb5's own reader knows no includes, and fails on usual settings such as
// dns_canonicalize_hostname = fallback.
type profile map[profileKey][]string

// profileKey names a value. Its group is the names of the braces around it.
type profileKey struct{ section, group, name string }

// first returns the value that counts, which is the first.
func (p profile) first(section, name string) string {
	if values := p[profileKey{section, "", name}]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (p profile) read(path string, depth int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("reading the Kerberos configuration: %w", err)
	}
	at := position{profile: p, depth: depth}
	for i, line := range strings.Split(string(text.Decode(data)), "\n") {
		if err := at.take(strings.TrimSpace(inlineComment.ReplaceAllString(line, ""))); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return nil
}

// position is where the reading of one file has got to.
type position struct {
	profile profile
	depth   int
	section string
	groups  []string
	// last is the latest name, whose brace may open on the next line.
	last string
}

func (at *position) take(line string) error {
	if include := includeLine.FindStringSubmatch(line); include != nil {
		return at.include(include[1], include[2])
	}
	name, value, isRelation := strings.Cut(line, "=")
	name, value = strings.TrimRight(name, "* \t"), strings.TrimSpace(value)
	switch {
	case line == "" || line[0] == '#' || line[0] == ';':
	case line[0] == '[':
		section, _, _ := strings.Cut(line[1:], "]")
		at.section, at.groups = strings.TrimSpace(section), nil
	case at.section == "": // Text before the first section is a comment.
	case line[0] == '}' && len(at.groups) > 0:
		at.groups = at.groups[:len(at.groups)-1]
	case line == "{":
		at.groups = append(at.groups, at.last)
	case !isRelation:
		return fmt.Errorf("%.80q is not name = value", line)
	case value == "{":
		at.groups = append(at.groups, name)
	case value == "":
		at.last = name
	default:
		key := profileKey{at.section, strings.Join(at.groups, " "), name}
		at.profile[key] = append(at.profile[key], strings.Trim(value, `"`))
	}
	return nil
}

func (at *position) include(directive, path string) error {
	switch {
	case directive == "module":
		return fmt.Errorf("the module %s cannot be loaded", path)
	case at.depth == maxIncludeDepth:
		return fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
	case directive == "include":
		return at.profile.read(path, at.depth+1)
	}
	entries, err := os.ReadDir(path)
	if os.IsNotExist(err) {
		return nil // Usual where a host's file is copied into a container.
	}
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includable.MatchString(entry.Name()) {
			err = at.profile.read(filepath.Join(path, entry.Name()), at.depth+1)
		}
	}
	return err
}
