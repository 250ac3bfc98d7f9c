package credentials

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/yarnpb"
)

var sample = &yarnpb.Token{Identifier: []byte{1}, Password: []byte{2}, Kind: new("K"), Service: new("")}

func TestEncodingEqualsHadoops(t *testing.T) {
	var c Credentials
	c.SetToken("", sample)
	assert.Equal(t, "4844545300010001010102014b0000", hex.EncodeToString(c.Bytes()))
}

func TestBothFormatsAreReadAndEveryTruncationIsRefused(t *testing.T) {
	secret := bytes.Repeat([]byte{7}, 300)
	writable := (&Credentials{map[string]*yarnpb.Token{"t": sample}, map[string][]byte{"s": secret}}).Bytes()
	protobuf := bytes.NewBufferString("HDTS\x01")
	_, err := protodelim.MarshalTo(protobuf, &yarnpb.Credentials{
		Tokens:  []*yarnpb.CredentialsKV{{Alias: new("t"), Token: sample}},
		Secrets: []*yarnpb.CredentialsKV{{Alias: new("s"), Secret: secret}},
	})
	require.NoError(t, err)
	for _, data := range [][]byte{writable, protobuf.Bytes()} {
		c, err := Parse(data)
		require.NoError(t, err)
		assert.True(t, proto.Equal(sample, c.TokenOfKind("K")))
		assert.Nil(t, c.TokenOfKind("other"))
		assert.Equal(t, writable, c.Bytes())
		for n := 1; n < len(data); n++ {
			_, err := Parse(data[:n])
			require.Error(t, err, "%d bytes", n)
		}
	}
}

func TestOddInput(t *testing.T) {
	c, err := Parse(nil)
	require.NoError(t, err)
	assert.Equal(t, "HDTS\x00\x00\x00", string(c.Bytes()))
	for _, data := range []string{"junk!", "HDTS\x02", "HDTS\x00\xff", "HDTS\x00\x88\xff\xff\xff\xff\xff\xff\xff\xff", "HDTS\x01\xff\xff\xff\xff\x07"} {
		_, err := Parse([]byte(data))
		assert.ErrorContains(t, err, "cannot read credentials", "%q", data)
	}
}
