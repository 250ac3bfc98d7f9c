// Package capacitysource finds a site's capacity-scheduler.xml and lays it over the site's
// other files, so that the ResourceManager, the checker and a simulation read it alike.
package capacitysource

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
	"github.com/fairisle/fairisle/fairsched/policy/finding"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// Source is where CapacityScheduler's properties are, and what their meaning depends on.
type Source struct {
	// Path is empty if the site has no such file. Its other files may still declare queues.
	Path string
	// Overrides win over every file.
	Overrides map[string]string

	site  *siteconf.Conf
	sizes restypes.Config
}

// Locate returns the path of the site's file, or "". A dangling link counts as a file, so
// that it gets an error and not another policy.
func Locate(site *siteconf.Conf) string {
	path := filepath.Join(site.Dir(), conffile.FileName)
	if _, err := os.Lstat(path); site.Dir() == "" || errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

// Find returns the site's Source.
func Find(site *siteconf.Conf) (Source, error) {
	sizes, err := restypes.Load(site)
	return Source{Path: Locate(site), site: site, sizes: sizes}, err
}

// Load reads the file. previous is the configuration in force, if this is a refresh.
func (s Source) Load(previous *capacity.Config) conffile.Result {
	if s.Path == "" {
		return s.LoadProperties(conffile.FileName, nil, previous)
	}
	laid, err := s.site.OverlayFile(s.Path)
	if err != nil {
		return unreadable(err)
	}
	return s.parse(laid, previous)
}

// LoadContent is Load for what has been read from Path already, with nothing in force.
func (s Source) LoadContent(data []byte) conffile.Result {
	laid, err := s.site.OverlayContent(s.Path, data)
	if err != nil {
		return unreadable(err)
	}
	return s.parse(laid, nil)
}

// LoadSent is Load for a file that was sent from elsewhere.
func (s Source) LoadSent(name string, data []byte, previous *capacity.Config) conffile.Result {
	laid, err := s.site.OverlaySent(name, data)
	if err != nil {
		return unreadable(err)
	}
	return s.parse(laid, previous)
}

// LoadProperties is Load for properties that stand in for the file. Findings call their place origin.
func (s Source) LoadProperties(origin string, properties map[string]string, previous *capacity.Config) conffile.Result {
	return s.parse(s.site.OverlayMap(origin, properties), previous)
}

// Written returns the file's own properties, with their variables as they were written.
func (s Source) Written() (map[string]string, error) {
	if s.Path == "" {
		return map[string]string{}, nil
	}
	alone, err := siteconf.FromMap(nil).OverlayFile(s.Path)
	if err != nil {
		return nil, err
	}
	return alone.Written(), nil
}

func unreadable(err error) conffile.Result {
	f := finding.Finding{Severity: finding.Error, Message: err.Error()}
	if remark, ok := errors.AsType[siteconf.Remark](err); ok {
		f.File, f.Line, f.Message = remark.File, remark.Line, remark.Message
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok {
		f.File, f.Message = failure.Path, failure.Err.Error()
	}
	return conffile.Result{Findings: []finding.Finding{f}}
}

func (s Source) parse(laid *siteconf.Conf, previous *capacity.Config) conffile.Result {
	var report finding.Report
	for _, remark := range laid.Remarks() {
		report.Add(finding.Finding{File: remark.File, Line: remark.Line, Message: remark.Message})
	}
	options := conffile.Options{Types: s.sizes.Types, MinAllocation: s.sizes.Minimum, MaxAllocation: s.sizes.Maximum, Previous: previous, ReadFile: readRules}
	if previous != nil {
		options.MinAllocation = previous.MinAllocation
	}
	daemons := s.daemonValues(previous)
	var properties []conffile.Property
	for _, p := range laid.With(s.Overrides).Properties("yarn.") {
		if _, isDaemons := daemons[p.Name]; !isDaemons {
			properties = append(properties, conffile.Property(p))
		} else if key := keys.Text(p.Name); laid.Get(key) != s.site.Get(key) {
			report.Add(finding.Finding{File: p.File, Line: p.Line, Message: p.Name + ": it has no effect here; it belongs in yarn-site.xml"})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(daemons)) {
		properties = append(properties, conffile.Property{Name: name, Value: daemons[name], File: "yarn-site.xml"})
	}
	result := conffile.Parse(properties, options)
	result.Findings = append(report.Findings, result.Findings...)
	return result
}

// daemonValues are the keys that the rest of the ResourceManager reads too, with the values that
// it has. The queues must not check ACLs or labels by other ones.
func (s Source) daemonValues(previous *capacity.Config) map[string]string {
	acls, labels := s.site.Bool(keys.ACLsEnabled), s.site.Bool(keys.NodeLabelsEnabled)
	if previous != nil {
		acls, labels = previous.ACLs, previous.NodeLabels
	}
	return map[string]string{
		keys.ACLsEnabled.Name():            strconv.FormatBool(acls),
		keys.NodeLabelsEnabled.Name():      strconv.FormatBool(labels),
		keys.MaxApplicationPriority.Name(): s.site.Get(keys.MaxApplicationPriority),
	}
}

// readRules reads mapping-rule-json-file. A pipe or a device would hold up every refresh.
func readRules(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > xmldoc.MaxSize {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MB", path, xmldoc.MaxSize>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, xmldoc.MaxSize))
}
