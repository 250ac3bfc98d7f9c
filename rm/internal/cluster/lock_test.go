package cluster_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

// Each case runs in a process of its own, whose caller recovers as the servers do.
func TestAPanicUnderTheLockEndsTheProcess(t *testing.T) {
	const chosen = "PANIC_UNDER_THE_LOCK"
	ways := rig.New(t, rig.Options{}).UnderLock(func() { panic("the state is half written") })
	if way := os.Getenv(chosen); way != "" {
		defer func() {
			_ = recover()
			os.Exit(1)
		}()
		ways[way]()
		return
	}
	for way := range ways {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), chosen+"="+way)
		output, err := child.CombinedOutput()
		require.Error(t, err, way)
		assert.Equal(t, 2, child.ProcessState.ExitCode(), way)
		assert.Contains(t, string(output), "panic: the state is half written", way)
		assert.Contains(t, string(output), "export_test.go", "%s: the stack shows where", way)
	}
}
