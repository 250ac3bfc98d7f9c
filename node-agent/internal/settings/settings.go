// Package settings reads the agent's part of a site's configuration.
package settings

import (
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/auth/loopback"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/conf/statedir"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/node-agent/internal/account"
	"github.com/fairisle/fairisle/node-agent/internal/containers"
	"github.com/fairisle/fairisle/node-agent/internal/health"
	"github.com/fairisle/fairisle/node-agent/internal/shuffle"
	"github.com/fairisle/fairisle/node-agent/internal/tracker"
	"github.com/fairisle/fairisle/node-agent/internal/web"
)

// nm begins most keys.
const nm = "yarn.nodemanager."

// Settings is everything that the agent takes from the configuration.
type Settings struct {
	// Host is the name that the node was given, before any look-up.
	Host                    string
	RPCAddress, HTTPAddress string
	// RPCConfined and HTTPConfined keep those ports to this machine.
	RPCConfined, HTTPConfined bool
	// HTTPKey is the setting that HTTPAddress comes from.
	HTTPKey string
	// Shuffle is nil unless the site lists the service.
	Shuffle *shuffle.Config

	State              statedir.Place
	LocalDirs, LogDirs []string
	CacheBytes         int64
	LinkTargets        []string

	// Users is nil where containers run as the agent's own user.
	Users *account.Policy

	Link  tracker.Link
	Rules containers.Rules
	// WatchInterval is 0 if containers are not watched.
	WatchInterval time.Duration

	Disks health.DiskLimits
	// DiskInterval is 0 if disks are checked only at start-up.
	DiskInterval time.Duration
	Scripts      []*health.Script
	ScriptsFirst bool

	// KeepOnShutdown leaves containers running for the next agent.
	KeepOnShutdown         bool
	DrainTimeout, KillWait time.Duration

	// LogServer is where a browser finds logs that have left the node.
	LogServer string
	// Access is nil where ACLs are off.
	Access *web.Access

	Warnings []string
}

// reader adds the agent's kinds of value to a siteconf.Reader.
type reader struct {
	*siteconf.Reader
	warnings []string
}

// Read returns the settings, or an error with a line for each bad one.
func Read(conf *siteconf.Conf) (*Settings, error) { return readAs(conf, os.Geteuid() == 0) }

func readAs(conf *siteconf.Conf, isRoot bool) (*Settings, error) {
	r := &reader{Reader: conf.Reader()}
	s := &Settings{
		RPCAddress:     r.ListenAddress(nm+"address", nm+"bind-host"),
		HTTPAddress:    r.ListenAddress(webport.Node.AddressKey(conf), nm+"bind-host"),
		HTTPKey:        webport.Node.AddressKey(conf),
		State:          r.statePlace(),
		LocalDirs:      r.containerDirs(nm + "local-dirs"),
		LogDirs:        r.containerDirs(nm + "log-dirs"),
		CacheBytes:     min(r.atLeast(nm+"localizer.cache.target-size-mb", 0), 1<<40) << 20,
		LinkTargets:    r.List("fairisle.agent.archive-link-targets"),
		ScriptsFirst:   r.Bool(nm + "health-checker.run-before-startup"),
		KeepOnShutdown: r.Bool(nm+"recovery.enabled") && r.Bool(nm+"recovery.supervised"),
		DrainTimeout:   r.Duration("fairisle.agent.drain-timeout", time.Second),
		KillWait:       r.Duration(nm+"process-kill-wait.ms", time.Millisecond),
		LogServer:      r.Get("yarn.log.server.url"),
		Access:         r.access(),
	}
	s.Host, _, _ = net.SplitHostPort(r.Address(nm + "address"))
	s.RPCConfined, s.HTTPConfined = loopback.Confines(conf, nm, nm+"address"), loopback.Confines(conf, nm, s.HTTPKey)
	if s.RPCConfined || s.HTTPConfined {
		r.warnf(nm+"bind-host", "security is off and the ResourceManager has no host beyond loopback, so the agent listens on loopback and serves "+
			"only this machine; to serve others, set yarn.resourcemanager.hostname or this key")
	}
	link, linkErr := r.link()
	s.Link, s.Rules = link, r.rules(link.Capacity)
	if r.Bool(nm + "container-monitor.enabled") {
		s.WatchInterval = r.interval(r.firstSet(nm+"container-monitor.interval-ms", nm+"resource-monitor.interval-ms"))
	}
	s.Disks, s.DiskInterval = r.disks()
	s.Scripts = r.scripts()
	shuffleErr := r.services(s)
	if s.Users = r.users(isRoot); s.Users != nil && r.Err() == nil {
		r.checkPaths(s)
	}
	r.checkUnsupported()
	s.Warnings = r.warnings
	return s, errors.Join(security.Check(conf), r.Err(), linkErr, shuffleErr)
}

func (r *reader) warnf(key, format string, args ...any) {
	r.warnings = append(r.warnings, r.Errorf(key, format, args...).Error())
}

// firstSet returns key if it has a value, or else the key that it falls back to.
func (r *reader) firstSet(key, fallback string) string {
	if r.Get(key) != "" {
		return key
	}
	return fallback
}

func (r *reader) atLeast(key string, least int64) int64 {
	n := r.Int64(key)
	if n < least {
		r.Failf(key, "%d is less than %d", n, least)
	}
	return n
}

// interval reads a positive time, in milliseconds unless it has a unit.
func (r *reader) interval(key string) time.Duration {
	d := r.Duration(key, time.Millisecond)
	if d <= 0 {
		r.Failf(key, "the time must be greater than 0")
	}
	return d
}

// dirs reads absolute paths from a list of paths and file: URIs.
func (r *reader) dirs(key string) []string {
	var dirs []string
	for _, item := range r.List(key) {
		location := hadoopfs.Parse(item)
		dir, err := filepath.Abs(location.Path)
		switch {
		case err != nil || cmp.Or(location.Scheme, "file") != "file":
			r.Failf(key, "%q is not a local directory", item)
		case strings.Contains(item, "${"):
			r.Failf(key, "%q holds a variable that is not defined", item)
		case !slices.Contains(dirs, dir):
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		r.Failf(key, "it names no directory")
		return []string{""}
	}
	return dirs
}

// containerDirs reads directories whose names applications put, unescaped, into
// shell commands.
func (r *reader) containerDirs(key string) []string {
	dirs := r.dirs(key)
	for _, dir := range dirs {
		if at := strings.IndexAny(dir, "$\"`"); at >= 0 {
			r.Failf(key, "the shell that launches containers would interpret the %c in %s", dir[at], dir)
		} else if strings.ContainsAny(dir, " \t'&;|<>()") {
			r.warnf(key, "%q needs quoting in a shell, and the launch commands of Spark and MapReduce do not quote it", dir)
		}
	}
	return dirs
}

// statePlace prefers a recovery directory that the site has chosen, since that
// will be on a disk which is not cleaned.
func (r *reader) statePlace() statedir.Place {
	key := statedir.Key
	if !r.IsSet(key) {
		key = r.firstSet(nm+"recovery.dir", key)
	}
	place := statedir.Place{Dir: filepath.Join(r.dirs(key)[0], "agent")}
	if !r.IsSet(key) {
		place = statedir.Lasting().ForAgent(place.Dir)
	}
	if statedir.Temporary(place.Dir) {
		r.warnf(key, "a cleaner may empty %s, and the next agent would then lose the running containers", place.Dir)
	}
	return place
}

func (r *reader) services(s *Settings) error {
	const key = nm + "aux-services"
	for _, name := range r.List(key) {
		if name != shuffle.Name {
			r.warnf(key, "the agent lacks the auxiliary service %s, and refuses containers that need it; such a node should keep its NodeManager", name)
			continue
		}
		config, err := shuffle.ReadConfig(r.Conf)
		if err != nil {
			return err
		}
		config.Host, _, _ = net.SplitHostPort(s.RPCAddress)
		config.LocalDirs, config.Confined = s.LocalDirs, s.RPCConfined
		s.Shuffle = &config
	}
	return nil
}
