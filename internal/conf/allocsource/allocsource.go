// Package allocsource finds a site's allocation file and the settings that its
// meaning depends on, so that the ResourceManager and the checker read it alike.
package allocsource

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/fair/allocfile"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/hadoopfs"
)

// Source is where an allocation file is and how to read it.
type Source struct {
	// URI is a local path, or a file: or hdfs: URI. It is empty if the site has
	// no allocation file.
	URI string
	// As is who reads it from HDFS.
	As hadoopfs.Identity

	conf    *siteconf.Conf
	options allocfile.Options
}

// Find returns the site's Source. A relative name is looked up in the
// configuration directory. Only the default name may be missing, and then the site
// has no file: to go on without one that the site has named would drop its ACLs.
func Find(conf *siteconf.Conf) (Source, error) {
	limits, err := restypes.Load(conf)
	if err != nil {
		return Source{}, err
	}
	return Source{URI: locate(conf), conf: conf, options: allocfile.Options{
		Types:         limits.Types,
		MinAllocation: limits.Minimum,
		Implicit: mapping.Implicit(
			conf.Bool(keys.UserAsDefaultQueue), conf.Bool(keys.AllowUndeclaredPools)),
	}}, nil
}

func locate(conf *siteconf.Conf) string {
	name := conf.Get(keys.AllocationFile)
	if hadoopfs.Parse(name).Scheme != "" || filepath.IsAbs(name) {
		return name
	}
	path := filepath.Join(conf.Dir(), name)
	if _, err := os.Lstat(path); conf.Dir() == "" || name == "" || errors.Is(err, fs.ErrNotExist) && name == siteconf.FromMap(nil).Get(keys.AllocationFile) {
		return ""
	}
	return path
}

// Read returns the file's bytes, or nil if the site has no file. Of a file that
// is too large it reads only enough for Parse to refuse it.
func (s Source) Read() ([]byte, error) {
	if s.URI == "" {
		return nil, nil
	}
	data, err := hadoopfs.ReadFile(s.conf, s.As, s.URI, allocfile.MaxSize+1)
	if err != nil {
		return nil, fmt.Errorf("reading the allocation file: %w", err)
	}
	return data, nil
}

// Parse reads what Read returned. previous is the configuration in force, or nil.
func (s Source) Parse(data []byte, previous *fair.Config) allocfile.Result {
	options := s.options
	options.Previous = previous
	if s.URI == "" {
		return allocfile.Result{Config: allocfile.Default(options)}
	}
	return allocfile.Parse(data, options)
}

// Load is Read and then Parse. Its error is that of reading; the file's own
// errors are in the Result.
func (s Source) Load(previous *fair.Config) (allocfile.Result, error) {
	data, err := s.Read()
	if err != nil {
		return allocfile.Result{}, err
	}
	return s.Parse(data, previous), nil
}
