package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

const (
	beginMarker = "<!-- generated: %s -->\n"
	endMarker   = "<!-- end -->\n"
)

// fillPage replaces what lies between each section's markers, and keeps the prose around them.
func fillPage(page string, table []keys.Section) (string, error) {
	for _, section := range table {
		begin := fmt.Sprintf(beginMarker, section.ID)
		before, rest, _ := strings.Cut(page, begin)
		old, after, ended := strings.Cut(rest, endMarker)
		if !ended || strings.Contains(old, "<!--") {
			return "", fmt.Errorf("the section %s has no place; add the lines %q and %q", section.ID, begin, endMarker)
		}
		page = before + begin + "\n" + markdown(section) + "\n" + endMarker + after
	}
	if marked := strings.Count(page, endMarker); marked != len(table) {
		return "", fmt.Errorf("it marks %d sections, but the table has %d", marked, len(table))
	}
	return page, nil
}

func markdown(section keys.Section) string {
	var table strings.Builder
	table.WriteString("| Key | Type | Default | Description |\n|---|---|---|---|\n")
	for _, s := range section.Settings {
		names := code(s.Key.Name())
		if other := keys.OtherName(s.Key.Name()); other != "" {
			names += ", or " + code(other)
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", names, s.Key.Type(), cmp.Or(s.ShownDefault, code(s.Default)), s.Description)
	}
	return table.String()
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
