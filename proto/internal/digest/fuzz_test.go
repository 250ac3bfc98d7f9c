package digest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
	"github.com/fairisle/fairisle/proto/internal/sasl"
)

// FuzzDigest takes the same bytes for a challenge, a response and a wrapped message.
func FuzzDigest(f *testing.F) {
	all := []sasl.Protection{sasl.Privacy, sasl.Integrity, sasl.Authentication}
	challenge := Challenge{javaNonce, all}
	receiver := func(i int) *exchange { return &exchange{level: protected[i].level, cipher: protected[i].cipher} }
	f.Add([]byte(javaResponse))
	f.Add(challenge.Bytes())
	for i := range protected {
		token, _ := receiver(i).layer(toServer, toClient, 0).Wrap([]byte("message"))
		f.Add(token)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		fuzzcheck.Bounded(t, len(data), 256, func() {
			_, _, _ = challenge.Verify(data, lookup)
			if response, err := Respond(data, []byte("user"), []byte("pw"), all); err == nil && response.Layer != nil {
				assert.Positive(t, response.Layer.MaxMessage())
			}
			for i := range protected {
				if message, err := receiver(i).layer(toClient, toServer, 0).Unwrap(slices.Clone(data)); err == nil {
					assert.Equal(t, "message", string(message))
				}
			}
		})
	})
}
