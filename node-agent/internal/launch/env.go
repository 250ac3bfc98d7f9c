package launch

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const addOpens = "--add-opens=java.base/java.lang=ALL-UNNAMED " +
	"--add-exports=java.base/sun.net.dns=ALL-UNNAMED --add-exports=java.base/sun.net.util=ALL-UNNAMED"

var (
	reference   = regexp.MustCompile(`\$(?:\{#?)?([A-Za-z_]\w*)`)
	javaVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="(\d+)`)
)

// expander replaces the placeholders of Hadoop's ApplicationConstants.
func (n Node) expander(c Container) func(string) string {
	opens := ""
	if cmp.Or(javaRelease(c.Env["JAVA_HOME"]), javaRelease(n.Env["JAVA_HOME"])) >= 17 {
		opens = addOpens
	}
	return strings.NewReplacer("<LOG_DIR>", c.LogDir, "<CPS>", ":", "<ADD_OPENS>", opens, "{{", "$", "}}", "").Replace
}

// javaRelease is the major version of the Java in home, or 0 if there is none.
func javaRelease(home string) int {
	path := filepath.Join(home, "release")
	if info, err := os.Stat(path); !filepath.IsAbs(home) || err != nil || !info.Mode().IsRegular() {
		return 0
	}
	release, _ := os.ReadFile(path)
	match := javaVersion.FindSubmatch(release)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

// applicationEnv adds the administrator's settings to the application's.
func (n Node) applicationEnv(asked map[string]string, expand func(string) string) map[string]string {
	env := make(map[string]string, len(asked))
	maps.Copy(env, asked)
	for name, value := range n.AdminEnv {
		// A variable that the value mentions is the application's if it has one.
		value = os.Expand(value, func(name string) string { return cmp.Or(asked[name], os.Getenv(name), n.Env[name]) })
		if own := asked[name]; own != "" && own != value {
			value = own + ":" + value
		}
		env[name] = value
	}
	if n.ForcePath != "" {
		env["PATH"] = n.ForcePath + ":" + cmp.Or(env["PATH"], "$PATH")
	}
	for name, value := range env {
		env[name] = expand(value)
	}
	return env
}

// inDependencyOrder lists the names so that each follows those that its value
// mentions. A cycle is broken where it is met.
func inDependencyOrder(env map[string]string) []string {
	order := make([]string, 0, len(env))
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		value, ok := env[name]
		if !ok || seen[name] {
			return
		}
		seen[name] = true
		for _, match := range reference.FindAllStringSubmatch(value, -1) {
			visit(match[1])
		}
		order = append(order, name)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		visit(name)
	}
	return order
}
