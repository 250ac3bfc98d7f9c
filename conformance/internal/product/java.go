package product

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// launcher stands in for bin/java. Test JVMs live for seconds and share two cores, so start-up is
// nearly all that they cost: no optimising compiler, no collector threads, no bytecode verifier.
const launcher = `#!/bin/sh
exec '@JDK@/bin/java' -XX:-PrintWarnings -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData \
  -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Djava.net.preferIPv4Stack=true "$@"
`

// HasJava reports whether a JDK is installed.
func HasJava() bool {
	_, err := findJDK()
	return err == nil
}

// JavaHome returns a JAVA_HOME whose bin/java starts the installed JDK as cheaply as it can. Every
// launch command begins with that variable, so this reaches containers too.
func JavaHome(t testing.TB) string {
	t.Helper()
	script := strings.ReplaceAll(launcher, "@JDK@", jdk(t))
	return cached(t, "java-"+digest(script), func(dir string) error {
		bin := filepath.Join(dir, "bin")
		return errors.Join(os.Mkdir(bin, 0o755), os.WriteFile(filepath.Join(bin, "java"), []byte(script), 0o755))
	})
}

// Java returns the java command of JavaHome.
func Java(t testing.TB) string {
	t.Helper()
	return filepath.Join(JavaHome(t), "bin", "java")
}

func jdk(t testing.TB) string {
	t.Helper()
	home, err := findJDK()
	require.NoError(t, err, "this test needs a JDK, version 17 or later: install one or set JAVA_HOME")
	return home
}

func findJDK() (string, error) {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		_, err := os.Stat(filepath.Join(home, "bin", "javac"))
		return home, err
	}
	javac, err := exec.LookPath("javac")
	if err != nil {
		return "", err
	}
	javac, err = filepath.EvalSymlinks(javac)
	return filepath.Dir(filepath.Dir(javac)), err
}
