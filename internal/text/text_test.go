package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAByteOrderMarkChoosesTheEncoding(t *testing.T) {
	for _, data := range []string{"é1", "\ufeffé1", "\xff\xfe\xe9\x001\x00", "\xfe\xff\x00\xe9\x001"} {
		decoded := string(Decode([]byte(data)))
		assert.Equal(t, "é1", decoded)
		assert.NoError(t, Check(decoded))
	}
}

func TestNothingIsGuessed(t *testing.T) {
	for _, data := range []string{"caf\xe9", "\ufeffcaf\xe9", "a\x00b\x00"} {
		assert.ErrorIs(t, Check(string(Decode([]byte(data)))), ErrNotUTF8, "%q", data)
	}
}

func TestADeclaredCharset(t *testing.T) {
	for charset, want := range map[string]string{"ISO-8859-1": "café", "utf-8": "caf\xe9"} {
		decoded, err := DecodeAs([]byte("caf\xe9"), charset)
		require.NoError(t, err)
		assert.Equal(t, want, string(decoded))
	}
	_, err := DecodeAs(nil, "elvish")
	assert.EqualError(t, err, `the charset "elvish" is unknown`)
}
