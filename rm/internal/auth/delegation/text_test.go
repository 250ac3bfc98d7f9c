package delegation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
)

func FuzzText(f *testing.F) {
	f.Add(delegation.Text(&yarnpb.Token{Identifier: []byte("id"), Password: []byte("password"), Kind: new("KIND")}))
	f.Add("jH____8=")
	f.Fuzz(func(t *testing.T, text string) {
		var parsed *yarnpb.Token
		fuzzcheck.Bounded(t, len(text), 16, func() { parsed, _ = delegation.ParseText(text) })
		if parsed != nil {
			again, err := delegation.ParseText(delegation.Text(parsed))
			require.NoError(t, err)
			assert.True(t, proto.Equal(parsed, again))
		}
	})
}
