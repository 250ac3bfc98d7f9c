package settings

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/node-agent/internal/account"
	"github.com/fairisle/fairisle/node-agent/internal/userdirs"
)

const (
	executorKey   = nm + "container-executor.class"
	policyKey     = "fairisle.agent.container-executor-cfg"
	sharedUserKey = "fairisle.agent.allow-shared-user"
	nonsecure     = nm + "linux-container-executor.nonsecure-mode."

	defaultNames = `^[_.A-Za-z0-9][-@_.A-Za-z0-9]{0,255}?[$]?$`
)

func (r *reader) secure() bool {
	return strings.EqualFold(r.Get("hadoop.security.authentication"), "kerberos")
}

// users returns nil where containers run as the agent's own user.
func (r *reader) users(isRoot bool) *account.Policy {
	class := r.Get(executorKey)
	class = class[strings.LastIndexByte(class, '.')+1:]
	switch asked := class == "LinuxContainerExecutor"; {
	case !asked && class != "" && class != "DefaultContainerExecutor":
		r.Failf(executorKey, "the agent has nothing in the place of %s; remove the key, or keep this node's NodeManager", class)
		return nil
	case asked && !isRoot:
		r.Failf(executorKey, "only an agent that runs as root can run containers as their users; start it as root, or remove the key")
		return nil
	case r.secure() && !isRoot:
		const harm = "the agent is not root, so every container runs as the agent's user, and can read the agent's keytab and other users' files and tokens"
		if r.Bool(sharedUserKey) {
			r.warnf(sharedUserKey, "USERS ARE NOT KEPT APART: %s", harm)
		} else {
			r.Failf(sharedUserKey, "Kerberos is on and %s; start the agent as root, or set this key to true if every user is trusted with those", harm)
		}
		return nil
	case !asked && !r.secure():
		return nil
	}
	for _, key := range []string{nm + "runtime.linux.allowed-runtimes", nm + "runtime.linux.type"} {
		if slices.ContainsFunc(r.List(key), func(name string) bool { return !strings.EqualFold(name, "default") }) {
			r.Failf(key, "the agent has only the default runtime, and would run a container that asks for another on the bare node")
		}
	}
	policy := r.executorPolicy()
	if !r.secure() {
		r.addNonsecureMode(&policy)
	}
	return &policy
}

// executorPolicy reads container-executor.cfg. Without one, Hadoop's defaults hold.
func (r *reader) executorPolicy() account.Policy {
	path, named := r.Get(policyKey), r.Get(policyKey) != ""
	if !named && r.Dir() != "" {
		path = filepath.Join(r.Dir(), "container-executor.cfg")
	}
	text, err := os.ReadFile(path)
	if err == nil {
		r.trusted(policyKey, path)
	} else if named || !errors.Is(err, fs.ErrNotExist) {
		r.Failf(policyKey, "%v", err)
	}
	policy, err := account.ParsePolicy(string(text))
	if err != nil {
		r.Failf(policyKey, "%s: %v", path, err)
	}
	return policy
}

func (r *reader) addNonsecureMode(policy *account.Policy) {
	if r.Get(nonsecure+"limit-users") == "" || r.Bool(nonsecure+"limit-users") {
		policy.Everyone = cmp.Or(r.Get(nonsecure+"local-user"), "nobody")
	} else {
		r.warnf(nonsecure+"limit-users", "without Kerberos, whoever can submit an application can run it as any user that container-executor.cfg admits")
	}
	var err error
	if policy.Names, err = regexp.Compile(`^(?:` + cmp.Or(r.Get(nonsecure+"user-pattern"), defaultNames) + `)$`); err != nil {
		r.Failf(nonsecure+"user-pattern", "it is not an RE2 expression: %v", err)
	}
}

// checkPaths fails where a container could change what root relies on, or read
// the agent's keys.
func (r *reader) checkPaths(s *Settings) {
	for key, dirs := range map[string][]string{nm + "local-dirs": s.LocalDirs, nm + "log-dirs": s.LogDirs} {
		for _, dir := range dirs {
			reserve(dir, 0o755)
			if closed := r.trusted(key, dir).Closed; closed != "" {
				r.Failf(key, "containers cannot reach %s, because not everyone may enter %s", dir, closed)
			}
		}
	}
	reserve(s.State.Dir, 0o700)
	r.trusted("fairisle.state-dir", s.State.Dir)
	for _, script := range s.Scripts {
		r.trusted(nm+"health-checker.scripts", script.Path)
	}
	keyFiles := webport.Node.KeyFiles(r.Conf)
	if r.secure() {
		keyFiles[nm+"keytab"] = r.Get(nm + "keytab")
	}
	for key, path := range keyFiles {
		switch info, err := os.Stat(path); {
		case err != nil: // Whoever reads the file reports it.
		case info.Mode()&0o004 != 0:
			r.Failf(key, "everyone may read %s, and so could every container; give it mode 400", path)
		case info.Mode()&0o040 != 0:
			r.warnf(key, "containers whose users are in the group of %s can read it", path)
		}
	}
}

// reserve makes a directory before it is judged, so that nobody else can make it
// once it has passed. Those who use the directory report one that cannot be made.
func reserve(dir string, mode fs.FileMode) {
	if _, err := userdirs.CheckTrusted(dir); err == nil {
		_ = os.MkdirAll(dir, mode)
	}
}

func (r *reader) trusted(key, path string) userdirs.Way {
	path, _ = filepath.Abs(path)
	way, err := userdirs.CheckTrusted(path)
	if err != nil {
		r.Failf(key, "an agent that runs as root cannot rely on %s: %v", path, err)
	} else if way.GroupWritable != "" {
		r.warnf(key, "the group of %s may write to it, and so mislead an agent that runs as root", way.GroupWritable)
	}
	return way
}
