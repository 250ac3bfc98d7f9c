package javamap

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// start is how the Java Object Serialization Specification has a HashMap of 16 buckets begin.
const start = "aced0005737200116a6176612e7574696c2e486173684d61700507dac1c31660d103000246000a6c6f6164466163746f72" +
	"4900097468726573686f6c6478703f4000000000000c770800000010"

func stream(t *testing.T, entries string) []byte {
	data, err := hex.DecodeString(start + strings.ReplaceAll(entries, " ", ""))
	require.NoError(t, err)
	return data
}

func TestEncodingIsJavas(t *testing.T) {
	assert.Equal(t, stream(t, "00000001 74000161 74000a c080 c3a9 eda0bdedb880 78"), Encode(map[string]string{"a": "\x00é😀"}))
}

func TestSharedAndNullValuesAreRead(t *testing.T) {
	entries, err := Decode(stream(t, "00000003 74000161 74000178 74000162 71007e0003 74000163 70 78"))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "x", "b": "x"}, entries)
}

func TestWhatIsEncodedIsDecoded(t *testing.T) {
	entries := map[string]string{"long": strings.Repeat("é€", 20_000), "acl": " ", "": ""}
	decoded, err := Decode(Encode(entries))
	require.NoError(t, err)
	assert.Equal(t, entries, decoded)
}

func TestDamageIsRefused(t *testing.T) {
	whole := Encode(map[string]string{"a": "b"})
	for end := range whole {
		_, err := Decode(whole[:end])
		require.Error(t, err, end)
	}
	for entries, cause := range map[string]string{
		"00000001 74000161 7372":               "not a string",
		"00000001 74000161 71007e0001 78":      "refers to something",
		"00000001 74000161 740001ff 78":        "UTF-8",
		"00000001 74000161 7cffffffffffffffff": "ends too soon",
		"00000000 78 00":                       "follows the last",
	} {
		_, err := Decode(stream(t, entries))
		assert.ErrorContains(t, err, cause)
	}
}
