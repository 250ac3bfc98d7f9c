package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type vars = map[string]string

// run launches c, and returns what it printed.
func run(t *testing.T, n Node, c Container) string {
	t.Helper()
	c.WorkDir, c.LogDir = filepath.Join(t.TempDir(), `a "work" $dir`), t.TempDir()
	require.NoError(t, n.Prepare(c))
	cmd := exec.Command("/bin/bash", Script(c.WorkDir))
	cmd.Dir, cmd.Env = c.WorkDir, []string{}
	require.NoError(t, cmd.Run(), Failure(1, c.LogDir, 4096))
	return tail(filepath.Join(c.LogDir, prelaunchOut), 4096)
}

func TestVariablesFollowThoseThatTheyMention(t *testing.T) {
	env := vars{"A": "$B<CPS>{{C}}<CPS>${#D}", "B": "${D}b", "C": "c", "D": "dd", "X": "x$Y", "Y": "y$X"}
	assert.Equal(t, "ddb:c:2\nxy\n", run(t, Node{}, Container{Env: env, Commands: []string{"printenv A X"}}))
}

func TestWhoseVariableWins(t *testing.T) {
	n := Node{
		Env:      vars{"PATH": os.Getenv("PATH"), "KEPT": "node", "REPLACED": "node", "EXTENDED": "node"},
		AdminEnv: vars{"LIBS": "/admin", "OWN": "$OWN"},
	}
	c := Container{
		Env:      vars{"REPLACED": "app", "EXTENDED": "$EXTENDED:app", "LIBS": "/app", "OWN": "2", "USER": "root", "HI": "hi $USER"},
		Fixed:    vars{"USER": "a$b`c`\"d"},
		Commands: []string{"printenv KEPT REPLACED EXTENDED LIBS OWN HI"},
	}
	assert.Equal(t, "node\napp\nnode:app\n/app:/admin\n2\nhi a$b`c`\"d\n", run(t, n, c))
}

func TestTheForcedPathComesFirst(t *testing.T) {
	n := Node{Env: vars{"PATH": "/usr/bin:/bin"}, ForcePath: "/forced"}
	assert.Equal(t, "/forced:/usr/bin:/bin\n", run(t, n, Container{Commands: []string{"printenv PATH"}}))
}

func TestCommandsAreParsedTwiceAsSparkExpects(t *testing.T) {
	// Spark's escaping of: it's "$5" \o/
	commands := []string{"printf '[%s]'", `'it'\''s \"\$5\" \\o/'`, "{{WORDS}}", `\$WORDS`}
	assert.Equal(t, `[it's "$5" \o/][a b]['a][b']`, run(t, Node{}, Container{Env: vars{"WORDS": "'a b'"}, Commands: commands}))
}

func TestAddOpensDependsOnTheJavaThatWillRun(t *testing.T) {
	home := func(version string) vars {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(dir+"/release", []byte("IMPLEMENTOR=\"x\"\nJAVA_VERSION=\""+version+"\"\n"), 0o600))
		return vars{"JAVA_HOME": dir}
	}
	n, commands := Node{Env: home("17.0.2")}, []string{"echo <ADD_OPENS>"}
	assert.Equal(t, addOpens+"\n", run(t, n, Container{Commands: commands}))
	assert.Equal(t, "\n", run(t, n, Container{Commands: commands, Env: home("1.8.0_402")}))
}

func TestAWildcardLinksEachFileAndYieldsToANamedResource(t *testing.T) {
	jars := t.TempDir()
	for _, name := range []string{"a.jar", "b.jar"} {
		require.NoError(t, os.WriteFile(filepath.Join(jars, name), []byte(name), 0o600))
	}
	links := vars{"libjars/*": jars, "a.jar": jars + "/b.jar", "./deep/er/c": jars + "/a.jar"}
	assert.Equal(t, "b.jarb.jara.jar", run(t, Node{DebugInfo: true}, Container{Links: links, Commands: []string{"cat a.jar b.jar deep/er/c"}}))
}

func TestLinkNamesStayInTheWorkingDirectory(t *testing.T) {
	for _, names := range [][]string{{"../x"}, {"/x"}, {"a/../../x"}, {""}, {"."}, {"lib", "lib/x"}, {"../*"}} {
		assert.ErrorContains(t, CheckLinkNames(names), "points outside", names)
	}
	assert.ErrorContains(t, CheckLinkNames([]string{"./container_tokens"}), "is taken")
	assert.NoError(t, CheckLinkNames([]string{"job.jar", "dir/a", "dir/b", "..a", "$(b) c", "lib", "lib/*"}))
}

func TestNoLinkIsMadeInsideACachedDirectory(t *testing.T) {
	cached := t.TempDir()
	require.NoError(t, os.Mkdir(cached+"/sub", 0o700))
	err := Node{}.Prepare(Container{WorkDir: t.TempDir(), Links: vars{"*": cached, "sub/planted": cached}})
	assert.ErrorContains(t, err, `linking resource "sub/planted"`)
	assert.NoDirExists(t, cached+"/sub/planted")
}

func TestFailureQuotesTheNewestStderrAndOnlyPlainFiles(t *testing.T) {
	logs := t.TempDir()
	require.NoError(t, os.WriteFile(logs+"/stderr", []byte("old"), 0o600))
	require.NoError(t, os.Chtimes(logs+"/stderr", time.Time{}, time.Unix(1, 0)))
	require.NoError(t, os.WriteFile(logs+"/AppMaster.STDERR", []byte("dropped é-kept"), 0o600))
	require.NoError(t, syscall.Mkfifo(filepath.Join(logs, prelaunchErr), 0o600))
	assert.Equal(t, "Container exited with a non-zero exit code 2.\nLast 6 bytes of AppMaster.STDERR :\n\uFFFD-kept", Failure(2, logs, 6))
}
