// Package capacitytest writes CapacityScheduler's properties briefly, for the simulators and tests.
package capacitytest

import (
	"fmt"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
)

// File is a list of properties, of which the last of each name wins.
type File []conffile.Property

// Set takes KEY=VALUE, formatted as by fmt.Sprintf. A key that starts with a dot is one of the
// preemption monitor's, and any other that does not start with "yarn." is one of the file's own.
func (f *File) Set(format string, args ...any) {
	name, value, _ := strings.Cut(fmt.Sprintf(format, args...), "=")
	if strings.HasPrefix(name, ".") {
		name = "yarn.resourcemanager.monitor.capacity.preemption" + name
	} else if !strings.HasPrefix(name, "yarn.") {
		name = capacity.Prefix + name
	}
	*f = append(*f, conffile.Property{Name: name, Value: value, Line: len(*f) + 1})
}

// Preempt turns the monitor on.
func (f *File) Preempt() { f.Set("yarn.resourcemanager.scheduler.monitor.enable=true") }

// CountAllResources chooses DominantResourceCalculator.
func (f *File) CountAllResources() {
	f.Set("resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator")
}

// Parse reads the file, and changes the settings as the ResourceManager would.
func (f File) Parse(settings *fairsched.Settings) (*capacity.Config, error) {
	result := conffile.Parse(f, conffile.Options{Types: settings.Types, MinAllocation: settings.MinAllocation, MaxAllocation: settings.MaxAllocation})
	if result.Config == nil {
		return nil, fmt.Errorf("%w\n%s", result.Err(), f)
	}
	conffile.Configure(settings, result.Config.Site)
	return result.Config, nil
}

func (f File) String() string {
	var text strings.Builder
	for _, p := range f {
		fmt.Fprintf(&text, "%s=%s; ", strings.TrimPrefix(p.Name, capacity.Prefix), p.Value)
	}
	return text.String()
}
