// Package acl holds Hadoop's access control lists: comma-separated users, one
// space, then comma-separated groups.
package acl

import (
	"slices"
	"strings"
)

const wildcard = "*"

// List says who may do something. The zero List allows nobody.
type List struct {
	everyone bool
	users    []string
	groups   []string
}

// Everyone returns the list that allows all users.
func Everyone() List { return List{everyone: true} }

// Parse reads a list as Hadoop's AccessControlList does. The text splits at its
// first space, so "a, b" is the user a and the group b. A "*" is a wildcard
// only where it is the whole of either half.
func Parse(text string) List {
	users, groups, _ := strings.Cut(text, " ")
	if strings.TrimSpace(users) == wildcard || strings.TrimSpace(groups) == wildcard {
		return Everyone()
	}
	return List{users: names(users), groups: names(groups)}
}

func names(text string) []string {
	var found []string
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if name = strings.TrimSpace(name); name != "" {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Allows reports whether the list names the user or one of the groups.
func (l List) Allows(user string, groups []string) bool {
	return l.everyone || has(l.users, user) ||
		slices.ContainsFunc(groups, func(group string) bool { return has(l.groups, group) })
}

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// IsEveryone reports whether the list is the wildcard.
func (l List) IsEveryone() bool { return l.everyone }

// Users returns the users that the list names, sorted.
func (l List) Users() []string { return slices.Clone(l.users) }

// Groups returns the groups that the list names, sorted.
func (l List) Groups() []string { return slices.Clone(l.groups) }

// String writes the list as Parse reads it. Nobody is a single space.
func (l List) String() string {
	if l.everyone {
		return wildcard
	}
	return strings.Join(l.users, ",") + " " + strings.Join(l.groups, ",")
}
