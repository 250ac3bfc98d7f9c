package atomicfile

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARecordIsPrivateAndSurvivesAFailedWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record")
	require.NoError(t, Write(path, 1.5))
	require.Error(t, Write(path, math.NaN()))

	value, err := Read[float64](path)
	require.NoError(t, err)
	assert.Equal(t, 1.5, value)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())

	require.NoError(t, os.Truncate(path, 0))
	_, err = Read[float64](path)
	assert.ErrorContains(t, err, path+" is damaged")
}
