package siteconf

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

// These end the expansion of variables that refer to each other.
const (
	maxSubstitutions = 100
	maxValueSize     = 1 << 20
)

var variable = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

// expand replaces ${name} from the left, innermost first. As in Hadoop, it stops
// at a name that is not bound, and leaves the rest as written. It returns the
// value unchanged, and false, if the expansion does not end.
func (c *Conf) expand(value string) (string, bool) {
	text := value
	for range maxSubstitutions {
		at := variable.FindStringSubmatchIndex(text)
		if at == nil {
			return text, true
		}
		replacement, bound := c.resolve(text[at[2]:at[3]])
		if !bound {
			return text, true
		}
		if text = text[:at[0]] + replacement + text[at[1]:]; len(text) > maxValueSize {
			break
		}
	}
	return value, false
}

func (c *Conf) resolve(name string) (string, bool) {
	if c.hidesSecrets && secretName.MatchString(variableName(name)) {
		return "", false
	}
	if spec, isEnv := strings.CutPrefix(name, "env."); isEnv {
		if value, bound := fromEnvironment(spec); bound {
			return value, true
		}
	} else if value := systemProperty(name); value != "" {
		return value, true
	}
	return c.raw(keys.Text(name))
}

// variableName leaves out the fallback of an environment variable.
func variableName(name string) string {
	if strings.HasPrefix(name, "env.") {
		name, _, _ = strings.Cut(name, "-")
	}
	return strings.TrimSuffix(name, ":")
}

// fromEnvironment reads NAME, NAME-fallback (used if unset) or NAME:-fallback
// (used if unset or empty).
func fromEnvironment(spec string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(spec, "-")
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	value, set := os.LookupEnv(name)
	if hasFallback && (!set || emptyIsUnset && value == "") {
		return fallback, true
	}
	return value, set
}

// systemProperty stands in for the Java system properties that the JVM and
// Hadoop's start scripts define. It is empty for any other name.
func systemProperty(name string) string {
	switch keys.Text(name) {
	case "user.name":
		return UserName()
	case "user.home":
		return os.Getenv("HOME")
	case "user.dir":
		dir, _ := os.Getwd()
		return dir
	case "java.io.tmpdir":
		return "/tmp"
	case "file.separator":
		return "/"
	case "path.separator":
		return ":"
	case "java.home":
		return os.Getenv("JAVA_HOME")
	case keys.HadoopIdent:
		return cmp.Or(os.Getenv("HADOOP_IDENT_STRING"), UserName())
	case keys.HadoopHomeDir:
		return os.Getenv("HADOOP_HOME")
	case keys.YARNHomeDir:
		return cmp.Or(os.Getenv("HADOOP_YARN_HOME"), os.Getenv("HADOOP_HOME"))
	case keys.HadoopLogDir, keys.YARNLogDir:
		dir := cmp.Or(os.Getenv("YARN_LOG_DIR"), os.Getenv("HADOOP_LOG_DIR"))
		if home := os.Getenv("HADOOP_HOME"); dir == "" && home != "" {
			return filepath.Join(home, "logs")
		}
		return dir
	}
	return ""
}

// UserName returns the name of the user that runs this process: ${user.name}.
func UserName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	// Java's answer for a user id that has no name.
	return cmp.Or(os.Getenv("USER"), "?")
}
