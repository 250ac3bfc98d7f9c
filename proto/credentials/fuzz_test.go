package credentials

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func FuzzParse(f *testing.F) {
	f.Add((&Credentials{map[string]*yarnpb.Token{"t": sample}, map[string][]byte{"s": {7}}}).Bytes())
	f.Add([]byte("HDTS\x01\x08\x12\x06\x0a\x01s\x1a\x01x"))
	f.Add([]byte("HDTS\x00\x8c\x7f\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var c *Credentials
		fuzzcheck.Bounded(t, len(data), 256, func() { c, _ = Parse(data) })
		if c != nil {
			again, err := Parse(c.Bytes())
			require.NoError(t, err)
			require.Equal(t, c.Bytes(), again.Bytes())
		}
	})
}
