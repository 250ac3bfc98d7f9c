// Package credentials reads and writes Hadoop's token storage format, which is
// that of a launch context's tokens and of a container's container_tokens file.
package credentials

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/fairisle/fairisle/proto/writable"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const (
	magic          = "HDTS"
	formatWritable = 0
	formatProtobuf = 1
)

// Credentials is a set of tokens and secrets, each under an alias. The zero
// value is empty and ready for use.
type Credentials struct {
	Tokens  map[string]*yarnpb.Token
	Secrets map[string][]byte
}

// SetToken adds a token, or replaces the one with the same alias.
func (c *Credentials) SetToken(alias string, token *yarnpb.Token) {
	if c.Tokens == nil {
		c.Tokens = map[string]*yarnpb.Token{}
	}
	c.Tokens[alias] = token
}

// TokenOfKind returns the first token of a kind, in the order of aliases, or nil.
func (c *Credentials) TokenOfKind(kind string) *yarnpb.Token {
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		if token := c.Tokens[alias]; token.GetKind() == kind {
			return token
		}
	}
	return nil
}

// Bytes encodes the credentials in format 0, which every Hadoop reads.
func (c *Credentials) Bytes() []byte {
	b := writable.AppendVInt(append([]byte(magic), formatWritable), int64(len(c.Tokens)))
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		t := c.Tokens[alias]
		b = writable.AppendStrings(b, []byte(alias), t.GetIdentifier(), t.GetPassword(), []byte(t.GetKind()), []byte(t.GetService()))
	}
	b = writable.AppendVInt(b, int64(len(c.Secrets)))
	for _, alias := range slices.Sorted(maps.Keys(c.Secrets)) {
		b = writable.AppendStrings(b, []byte(alias), c.Secrets[alias])
	}
	return b
}

// Parse decodes credentials in either format. No bytes at all, as in a launch
// context without tokens, are empty credentials.
func Parse(data []byte) (*Credentials, error) {
	c := &Credentials{Tokens: map[string]*yarnpb.Token{}, Secrets: map[string][]byte{}}
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	var err error
	switch {
	case len(data) == 0:
	case !ok || len(rest) == 0:
		err = errors.New("they do not begin with " + magic + " and a format")
	case rest[0] == formatWritable:
		err = c.readWritable(rest[1:])
	case rest[0] == formatProtobuf:
		err = c.readProtobuf(rest[1:])
	default:
		err = fmt.Errorf("format %d is unknown", rest[0])
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read credentials: %w", err)
	}
	return c, nil
}

func (c *Credentials) readWritable(data []byte) error {
	r := writable.NewReader(data)
	for n := r.Length(); n > 0 && r.Err() == nil; n-- {
		alias := string(r.Bytes())
		c.Tokens[alias] = &yarnpb.Token{Identifier: r.Bytes(), Password: r.Bytes(), Kind: new(string(r.Bytes())), Service: new(string(r.Bytes()))}
	}
	for n := r.Length(); n > 0 && r.Err() == nil; n-- {
		alias := string(r.Bytes())
		c.Secrets[alias] = r.Bytes()
	}
	return r.Err()
}

func (c *Credentials) readProtobuf(data []byte) error {
	var stored yarnpb.Credentials
	if err := (protodelim.UnmarshalOptions{MaxSize: int64(len(data))}).UnmarshalFrom(bytes.NewReader(data), &stored); err != nil {
		return err
	}
	for _, entry := range stored.Tokens {
		if entry.Token == nil {
			return fmt.Errorf("alias %q has no token", entry.GetAlias())
		}
		c.Tokens[entry.GetAlias()] = entry.Token
	}
	for _, entry := range stored.Secrets {
		c.Secrets[entry.GetAlias()] = entry.Secret
	}
	return nil
}
