// Package queuefile reads the file of either queue policy for the commands that need no
// cluster, and tells by a file's content which policy it is for.
package queuefile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
	"github.com/fairisle/fairisle/fairsched/policy/finding"
	"github.com/fairisle/fairisle/internal/conf/allocsource"
	"github.com/fairisle/fairisle/internal/conf/capacitysource"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
	"github.com/fairisle/fairisle/internal/hadoopfs"
)

// File is the outcome of reading one.
type File struct {
	Policy schedconf.Policy
	// URI is empty for a site that runs the fair policy and has no allocation file.
	URI string
	// Queues is nil if any finding is an error. Err then lists the errors.
	Queues   policy.Config
	Err      error
	Findings []finding.Finding
}

// Load reads the file at uri or, if that is empty, the one that the site would run with. The
// overrides win over a capacity-scheduler.xml. Its error is that of reading.
func Load(site *siteconf.Conf, uri string, overrides map[string]string) (File, error) {
	choice, err := schedconf.Choose(site)
	if uri == "" {
		if err != nil {
			return File{}, err
		}
		if choice.Policy == schedconf.Capacity {
			return loadCapacity(site, "", nil, overrides)
		}
		source, err := allocsource.Find(site)
		if err != nil {
			return File{}, err
		}
		data, err := source.Read()
		return parseAllocations(source, data), err
	}
	// One byte more is enough for the file to be refused.
	data, err := hadoopfs.ReadFile(site, hadoopfs.Identity{}, uri, xmldoc.MaxSize+1)
	if err != nil {
		return File{}, fmt.Errorf("reading the file of queues: %w", err)
	}
	if cmp.Or(PolicyOf(data), policyByName(uri), choice.Policy) == schedconf.Capacity {
		return loadCapacity(site, uri, data, overrides)
	}
	source, err := allocsource.Find(site)
	if err != nil {
		return File{}, err
	}
	source.URI = uri
	return parseAllocations(source, data), nil
}

// PolicyOf goes by the root element. It returns "" for what is neither policy's, or is no XML.
func PolicyOf(data []byte) schedconf.Policy {
	switch root, failure := xmldoc.Parse(data); {
	case failure != nil:
	case root.Local() == "configuration":
		return schedconf.Capacity
	case root.Local() == "allocations":
		return schedconf.Fair
	}
	return ""
}

func policyByName(uri string) schedconf.Policy {
	if strings.Contains(filepath.Base(uri), "capacity") {
		return schedconf.Capacity
	}
	return ""
}

func parseAllocations(source allocsource.Source, data []byte) File {
	result := source.Parse(data, nil)
	file := File{Policy: schedconf.Fair, URI: source.URI, Err: result.Err(source.URI), Findings: result.Findings}
	if result.Config != nil {
		file.Queues = result.Config
	}
	return file
}

func loadCapacity(site *siteconf.Conf, uri string, data []byte, overrides map[string]string) (File, error) {
	source, err := capacitysource.Find(site)
	if err != nil {
		return File{}, err
	}
	source.Overrides = overrides
	var result conffile.Result
	if uri == "" {
		result = source.Load(nil)
	} else {
		source.Path = uri
		result = source.LoadContent(data)
	}
	file := File{Policy: schedconf.Capacity, URI: cmp.Or(source.Path, conffile.FileName), Err: result.Err(), Findings: result.Findings}
	if result.Config != nil {
		file.Queues = result.Config
	}
	return file, nil
}
