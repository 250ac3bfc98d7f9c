package token

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const day, delay = 24 * time.Hour, 15 * time.Minute

var (
	start   = time.UnixMilli(1700000000000)
	attempt = &yarnpb.ApplicationAttemptId{
		ApplicationId: &yarnpb.ApplicationId{Id: new(int32(1)), ClusterTimestamp: new(start.UnixMilli())},
		AttemptId:     new(int32(1)),
	}
)

func TestATokenEqualsHadoops(t *testing.T) {
	key := &yarnpb.MasterKey{KeyId: new(int32(-2)), Bytes: []byte{1, 2, 3, 4, 5, 6, 7, 8}}
	token := RestoreKeyring(Keys{Current: key}, day, delay, start).SignAMRM(attempt)
	assert.Equal(t, "0a0d0a0908011080d095ffbc31100110feffffffffffffffff01", hex.EncodeToString(token.Identifier))
	assert.Equal(t, "61449c29838b4caedb2ef326079a88a45ff6442b", hex.EncodeToString(token.Password))
	assert.Equal(t, new(""), token.Service)
}

func requireValid(t *testing.T, verify rpc.TokenVerifier, token *yarnpb.Token) {
	t.Helper()
	secret, user, err := verify(token.Identifier)
	require.NoError(t, err)
	assert.Equal(t, token.Password, secret)
	assert.Equal(t, "appattempt_1700000000000_0001_000001", user)
}

func requireInvalid(t *testing.T, verify rpc.TokenVerifier, token *yarnpb.Token) {
	t.Helper()
	_, _, err := verify(token.Identifier)
	require.ErrorIs(t, err, rpc.InvalidToken)
}

func TestAnAMsTokenLastsUntilTheNextKeyIsActive(t *testing.T) {
	ring := NewKeyring(day, delay, start)
	old := ring.SignAMRM(attempt)
	assert.False(t, ring.Advance(start.Add(day-1)))

	// However late the roll, the new key gets its full delay.
	rolled := start.Add(10 * day)
	require.True(t, ring.Advance(rolled))
	assert.False(t, ring.Advance(rolled.Add(delay-1)))
	fresh := ring.SignAMRM(attempt)
	requireValid(t, ring.VerifyAMRM, old)
	requireValid(t, ring.VerifyAMRM, fresh)
	requireValid(t, RestoreKeyring(ring.Keys(), day, delay, rolled).VerifyAMRM, fresh)

	require.True(t, ring.Advance(rolled.Add(delay)))
	requireInvalid(t, ring.VerifyAMRM, old)
	requireValid(t, ring.VerifyAMRM, fresh)
	requireInvalid(t, ring.VerifyAMRM, &yarnpb.Token{Identifier: []byte{0xff}})
}

func TestANodeFollowsTheRolls(t *testing.T) {
	ring, node, now := NewKeyring(day, delay, start), NewNodeKeys(), start
	sign := func() *yarnpb.Token { return ring.SignNM(&yarnpb.NMTokenIdentifier{AppAttemptId: attempt}) }
	roll := func() {
		now = now.Add(day)
		require.True(t, ring.Advance(now))
		requireValid(t, node.VerifyNM, sign()) // before the node has heard
		node.Update(nil, ring.Newest())
		node.Update(nil, ring.Newest())
		requireValid(t, node.VerifyNM, sign())
		require.True(t, ring.Advance(now.Add(delay)))
		requireValid(t, node.VerifyNM, sign())
	}
	first := sign()
	requireInvalid(t, node.VerifyNM, first)
	node.Update(nil, ring.Signing())
	id, err := ParseNM(first.Identifier)
	require.NoError(t, err)
	kept := node.Keep(id)

	roll()
	roll()
	requireValid(t, node.VerifyNM, first)
	node.Forget(attempt.ApplicationId)
	requireInvalid(t, node.VerifyNM, first)

	restarted := NewNodeKeys()
	restarted.Update(node.Previous())
	restarted.Update(node.Newest())
	restarted.Restore(attempt, kept)
	requireValid(t, restarted.VerifyNM, first)
	requireValid(t, restarted.VerifyNM, sign())
}

func TestContainerTokens(t *testing.T) {
	ring, node := NewKeyring(day, delay, start), NewNodeKeys()
	node.Update(ring.Signing(), nil)
	sign := func(ring *Keyring, user string) *yarnpb.Token {
		token, err := ring.SignContainer(&yarnpb.ContainerTokenIdentifier{AppSubmitter: &user, ExpiryTimeStamp: new(start.UnixMilli())})
		require.NoError(t, err)
		return token
	}
	token := sign(ring, "alice")
	id, err := node.VerifyContainer(token, start)
	require.NoError(t, err)
	assert.Equal(t, "alice", id.GetAppSubmitter())

	_, err = node.VerifyContainer(token, start.Add(time.Second))
	assert.ErrorContains(t, err, "expired at 2023-11-14T22:13:20Z")
	_, err = node.VerifyContainer(&yarnpb.Token{Identifier: sign(ring, "root").Identifier, Password: token.Password}, start)
	assert.ErrorContains(t, err, "does not match")
	_, err = node.VerifyContainer(sign(NewKeyring(day, delay, start), "alice"), start)
	assert.ErrorContains(t, err, "never issued")
	_, err = node.VerifyContainer(nil, start)
	assert.ErrorIs(t, err, rpc.InvalidToken)
}
