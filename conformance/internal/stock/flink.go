package stock

import (
	"embed"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

//go:embed java/flink
var flinkSources embed.FS

// FlinkAnswer is the line that FlinkSum prints to its TaskManager's taskmanager.out.
const FlinkAnswer = "sum=500500"

const flinkLog4j = `rootLogger.level = INFO
rootLogger.appenderRef.console.ref = console
appender.console.name = console
appender.console.type = CONSOLE
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1}: %m%n
`

// FlinkSum starts `flink run` for a job that adds the numbers up to 1000, with a JobManager of 1024 MB
// and a TaskManager of 1280 MB. The client exits once the AM runs, so ask the cluster for the result.
func FlinkSum(t testing.TB, c *cluster.Cluster, conf cluster.Site) *proc.Process {
	t.Helper()
	home := product.Flink(t)
	lib := filepath.Join(home, "lib")
	var yaml strings.Builder
	for key, value := range cluster.Merge(cluster.Site{
		"jobmanager.memory.process.size":  "1024m",
		"taskmanager.memory.process.size": "1280m",
		"env.java.opts.all":               "--add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED",
		"jobmanager.bind-host":            "127.0.0.1",
		"taskmanager.bind-host":           "127.0.0.1",
		"rest.bind-address":               "127.0.0.1",
		"yarn.staging-directory":          c.SharedDir("flink"),
		"pekko.ask.timeout":               "2 min",
	}, conf) {
		if value != cluster.Unset {
			fmt.Fprintf(&yaml, "%s: %q\n", key, value)
		}
	}
	c.WriteFile(t, "flink/config.yaml", yaml.String())
	logging := c.WriteFile(t, "flink/log4j.properties", flinkLog4j)

	// Flink's jars come before Hadoop's, for its logging. Its containers find Hadoop's through the link that Java makes.
	command := c.Java(t, c.Conf, nil, "org.apache.flink.client.cli.CliFrontend",
		"run", "-t", "yarn-application", "-c", "Sum", product.Jar(t, flinkSources, lib))
	command.Env = append(command.Env,
		"CLASSPATH="+strings.Join([]string{filepath.Join(lib, "*"), c.Conf, filepath.Join(product.Hadoop(t), "*")}, ":"),
		"LOG4J_CONFIGURATION_FILE="+logging,
		"FLINK_CONF_DIR="+filepath.Dir(logging), "FLINK_LIB_DIR="+lib, "FLINK_PLUGINS_DIR="+filepath.Join(home, "plugins"))
	return c.Processes.Start(t, homeIn(c, command))
}
