package account

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/auth/memo"
	"github.com/fairisle/fairisle/internal/text"
)

// These spare the directory server a look-up for every container.
const (
	foundLife   = time.Minute
	missingLife = 5 * time.Second
)

// Policy says whom containers may run as.
type Policy struct {
	Banned []string
	// MinUID is the least user id, except for the users in System.
	MinUID int
	System []string
	// Everyone, if set, is the one account that all users' containers run as.
	Everyone string
	// Names, if set, must match a submitter's name.
	Names *regexp.Regexp
}

// ParsePolicy reads the content of Hadoop's container-executor.cfg, which may be
// empty. It passes over the keys and sections that concern other things.
func ParsePolicy(data []byte) (Policy, error) {
	policy := Policy{Banned: []string{"yarn", "mapred", "hdfs", "bin"}, MinUID: 1000}
	inSection := false
	for i, line := range strings.Split(string(text.Decode(data)), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if err := text.Check(line); err != nil {
			return Policy{}, fmt.Errorf("line %d: %w", i+1, err)
		}
		key, value, assigns := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		// A section's keys are indented, and the first that is not ends it.
		inSection = strings.HasPrefix(key, "[") || inSection && (key == "" || line[0] == ' ' || line[0] == '\t')
		switch {
		case inSection || key == "":
		case !assigns:
			return Policy{}, fmt.Errorf("line %d is not KEY=VALUE", i+1)
		case value == "":
		case key == "banned.users":
			policy.Banned = names(value)
		case key == "allowed.system.users":
			policy.System = names(value)
		case key == "min.user.id":
			least, err := strconv.ParseUint(value, 10, 31)
			if err != nil {
				return Policy{}, fmt.Errorf("line %d: min.user.id is %q, which is not a user id", i+1, value)
			}
			policy.MinUID = int(least)
		}
	}
	return policy, nil
}

func names(list string) []string {
	found := strings.Split(list, ",")
	for i := range found {
		found[i] = strings.TrimSpace(found[i])
	}
	return found
}

// Directory finds the account for a submitter. With a nil Directory that is
// always the agent's own. It is safe for concurrent use.
type Directory struct {
	policy Policy
	cache  *memo.Cache[answer]
}

type answer struct {
	account *Account
	err     error
}

// NewDirectory returns the machine's users, as far as the policy admits them.
func NewDirectory(policy Policy) *Directory { return newDirectory(policy, lookUp) }

func newDirectory(policy Policy, find func(string) (*Account, error)) *Directory {
	return &Directory{policy, memo.New(time.Now, func(user string) (answer, time.Duration) {
		account, err := find(user)
		if err != nil {
			return answer{err: err}, missingLife
		}
		return answer{account: account}, foundLife
	})}
}

// For returns the account that a submitter's containers run as, or says why
// there is none.
func (d *Directory) For(submitter string) (*Account, error) {
	if d == nil {
		return nil, nil
	}
	p := d.policy
	if p.Names != nil && !p.Names.MatchString(submitter) {
		return nil, fmt.Errorf("the user name %q does not match nonsecure-mode.user-pattern", submitter)
	}
	user := cmp.Or(p.Everyone, submitter)
	found := d.cache.Get(user)
	switch a := found.account; {
	case found.err != nil:
		return nil, found.err
	case a.UID == 0:
		return nil, fmt.Errorf("the user %q is root, and running as root is not allowed", user)
	// A directory server may know one account by several spellings.
	case slices.Contains(p.Banned, user) || slices.Contains(p.Banned, a.Name):
		return nil, fmt.Errorf("the user %q is banned: see banned.users in container-executor.cfg", user)
	case a.UID < p.MinUID && !slices.Contains(p.System, a.Name):
		return nil, fmt.Errorf("the user %q has id %d, which is below min.user.id (%d), and is not among allowed.system.users in container-executor.cfg", user, a.UID, p.MinUID)
	}
	return found.account, nil
}
