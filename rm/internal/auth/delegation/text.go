package delegation

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/fairisle/fairisle/proto/writable"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Text is the form in which HTTP carries a token: Hadoop's Token.encodeToUrlString.
func Text(t *yarnpb.Token) string {
	return base64.RawURLEncoding.EncodeToString(writable.AppendStrings(nil, t.GetIdentifier(), t.GetPassword(), []byte(t.GetKind()), []byte(t.GetService())))
}

// ParseText undoes Text.
func ParseText(text string) (*yarnpb.Token, error) {
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(text), "="))
	r := writable.NewReader(data)
	t := &yarnpb.Token{Identifier: r.Bytes(), Password: r.Bytes(), Kind: new(string(r.Bytes())), Service: new(string(r.Bytes()))}
	if err != nil || r.Err() != nil {
		return nil, errors.New("the delegation token is missing or malformed")
	}
	return t, nil
}

// OwnerOf is the web port's check of a token.
func (m *Manager) OwnerOf(text string) (owner, realUser string, err error) {
	held, err := ParseText(text)
	if err != nil {
		return "", "", err
	}
	// This comes first, so that an unauthorized caller learns nothing of which tokens exist.
	if !m.Signed(held) {
		return "", "", errors.New("the delegation token was not issued by this ResourceManager")
	}
	_, owner, realUser, err = m.Verify(held.GetIdentifier())
	return owner, realUser, err
}

// Describe returns what a valid token says, and when it lapses in epoch milliseconds.
func (m *Manager) Describe(held *yarnpb.Token) (_ *yarnpb.YARNDelegationTokenIdentifier, lapses int64, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, _, err := m.find(held.GetIdentifier(), m.opts.Now())
	if err != nil {
		return nil, 0, err
	}
	return t.ID, t.Expires.UnixMilli(), nil
}
