package siteconf

import (
	"encoding/xml"
	"maps"
	"os"
	"slices"
)

// WriteFile writes properties, sorted by key, as a site file that Hadoop reads.
func WriteFile(path string, props map[string]string) error {
	type entry struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var site struct {
		XMLName xml.Name `xml:"configuration"`
		Entries []entry  `xml:"property"`
	}
	for _, key := range slices.Sorted(maps.Keys(props)) {
		site.Entries = append(site.Entries, entry{key, props[key]})
	}
	body, err := xml.MarshalIndent(site, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(body)+"\n"), 0o644)
}
