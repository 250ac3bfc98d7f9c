//go:build conformance

package bench

import (
	"flag"
	"os"
	"runtime/debug"
	"testing"
	"time"
)

var patience = flag.Duration("patience", 3*time.Minute, "how long a ResourceManager may take to start, to register all players or to drain")

func TestMain(m *testing.M) {
	// The generator trades memory for the CPU that it shares with what it measures.
	// Unlike GOGC, this does not reach the daemons.
	debug.SetGCPercent(400)
	os.Exit(m.Run())
}
