// Package groups maps users to their groups: from the site's static overrides,
// and otherwise from the operating system.
package groups

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/memo"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// maxName keeps a caller, who may ask about any name, from filling the cache's memory.
const maxName = 1024

// systemClasses are Hadoop's mappings that ask the operating system.
var systemClasses = []string{
	"", "JniBasedUnixGroupsMappingWithFallback", "JniBasedUnixGroupsMapping", "ShellBasedUnixGroupsMapping",
}

// Mapper knows users' groups. It is safe for concurrent use.
type Mapper struct {
	static map[string][]string
	cache  *memo.Cache[[]string]
}

// New returns the site's Mapper. It logs to log what it cannot use.
func New(conf *siteconf.Conf, log hclog.Logger) (*Mapper, error) {
	r := conf.Reader()
	static := readOverrides(r)
	life := r.Duration(keys.GroupsCacheTime)
	emptyLife := r.Duration(keys.GroupsNegativeCacheTime)
	if err := r.Err(); err != nil {
		return nil, err
	}
	find := fromSystem
	switch class := strings.TrimPrefix(conf.Get(keys.GroupMapping), "org.apache.hadoop.security."); {
	case class == "NullGroupsMapping":
		find = func(string) ([]string, error) { return nil, nil }
	case slices.Contains(systemClasses, class):
	case security.Enabled(conf):
		// Other groups than the site's could let in a user whom a blocked list names.
		return nil, conf.Errorf(keys.GroupMapping, "%s is not supported, and with Kerberos on Fairisle will not judge ACLs by other groups than are configured; "+
			"let the operating system know them, as SSSD does, and remove this setting", class)
	default:
		log.Warn(conf.Errorf(keys.GroupMapping, "%s is not supported; ACLs and placement rules use the operating system's groups", class).Error())
	}
	return &Mapper{static: static, cache: memo.New(time.Now, func(user string) ([]string, time.Duration) {
		found, err := find(user)
		if err != nil {
			log.Warn("cannot find a user's groups", "user", user, "error", err)
		}
		if len(found) == 0 {
			return nil, emptyLife
		}
		return found, life
	})}, nil
}

// readOverrides reads "ann=dev,ops;bob=;".
func readOverrides(r *siteconf.Reader) map[string][]string {
	static := map[string][]string{}
	for entry := range strings.SplitSeq(r.Get(keys.StaticGroups), ";") {
		user, list, _ := strings.Cut(entry, "=")
		if strings.Contains(list, "=") {
			r.Failf(keys.StaticGroups, "%q is not user=group,group; a semicolon separates users", strings.TrimSpace(entry))
		}
		var groups []string
		for group := range strings.SplitSeq(list, ",") {
			if group = strings.TrimSpace(group); group != "" {
				groups = append(groups, group)
			}
		}
		static[strings.TrimSpace(user)] = groups
	}
	return static
}

// Groups returns the user's groups, the primary one first, or none for an
// unknown user. The caller must not change the slice. A user who is not cached
// costs a look-up of up to ten seconds.
func (m *Mapper) Groups(user string) []string {
	if groups, found := m.static[user]; found {
		return groups
	}
	if len(user) > maxName {
		return nil
	}
	return m.cache.Get(user)
}
