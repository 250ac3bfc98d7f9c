package mapping

import (
	"fmt"
	"strings"
)

const (
	rootQueue    = "root"
	defaultQueue = "default"
)

// FullName puts "root." before a queue name that lacks it.
func FullName(name string) string {
	if name == rootQueue || strings.HasPrefix(name, rootQueue+".") {
		return name
	}
	return rootQueue + "." + name
}

// WellFormed reports whether a queue name has neither a space nor a dot at its
// ends.
func WellFormed(name string) bool {
	return name == strings.TrimSpace(name) && name == strings.Trim(name, ".")
}

// queueNames turns user or group names into single parts of a queue name.
func queueNames(names ...string) []string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = strings.ReplaceAll(strings.TrimSpace(name), ".", "_dot_")
	}
	return parts
}

// checkPath refuses a name under which no queue could be created.
func checkPath(fullName string) error {
	for part := range strings.SplitSeq(fullName, ".") {
		if part == "" || !WellFormed(part) {
			return fmt.Errorf("illegal queue name %q: a part of it is empty, or starts or ends with a space", fullName)
		}
	}
	return nil
}
