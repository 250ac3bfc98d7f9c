package product

import (
	"path/filepath"
	"testing"
)

// ResourceManagerAt returns the jars of the ResourceManager alone, at any version of Hadoop.
func ResourceManagerAt(t testing.TB, version string) string {
	t.Helper()
	return cached(t, "hadoop-resourcemanager-"+version, func(dir string) error {
		return maven(dir, hadoopArtifacts(version, "common", "yarn-server-resourcemanager", "yarn-server-timelineservice"))
	})
}

// PlainJava returns the JDK's own java command. Unlike Java's, it has the optimising compiler, so it
// is the one to take timings with.
func PlainJava(t testing.TB) string {
	t.Helper()
	return filepath.Join(jdk(t), "bin", "java")
}
