package token

import (
	"crypto/rand"
	"encoding/binary"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/fairisle/fairisle/proto/yarnpb"
)

// keySize is that of an HMAC-SHA1 sum. Hadoop makes keys of 8 bytes, but takes any.
const keySize = 20

// Keys is the state of a Keyring, as a store keeps it. Keys are never changed
// once made, so they may be shared.
type Keys struct {
	Current *yarnpb.MasterKey
	// Next has been announced, and will replace Current. It is nil between rolls.
	Next *yarnpb.MasterKey
}

// Keyring holds the keys of one kind of token, and rolls them: at each interval
// it announces a next key, and only after a delay, in which every live peer has
// heard of that key, does it drop the current one. All methods may be called in
// parallel, and none takes a lock.
type Keyring struct {
	interval, delay time.Duration
	state           atomic.Pointer[ringState]
}

type ringState struct {
	Keys
	rolled time.Time
}

// NewKeyring returns a keyring with a random key.
func NewKeyring(rollInterval, activationDelay time.Duration, now time.Time) *Keyring {
	// A random first id keeps a restarted issuer's keys apart from its old ones.
	id := int32(binary.BigEndian.Uint32(random(4)))
	return RestoreKeyring(Keys{Current: newKey(id)}, rollInterval, activationDelay, now)
}

// RestoreKeyring returns a keyring with stored keys. Its timers start afresh.
func RestoreKeyring(keys Keys, rollInterval, activationDelay time.Duration, now time.Time) *Keyring {
	k := &Keyring{interval: rollInterval, delay: activationDelay}
	k.state.Store(&ringState{keys, now})
	return k
}

func newKey(id int32) *yarnpb.MasterKey {
	return &yarnpb.MasterKey{KeyId: &id, Bytes: random(keySize)}
}

func random(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b) // Never fails.
	return b
}

// Advance announces or activates a key if that is due, and reports whether the
// keys changed. It takes one step at most, so that a jump of the clock cannot
// activate a key that nobody has heard of.
func (k *Keyring) Advance(now time.Time) bool {
	old := k.state.Load()
	switch age := now.Sub(old.rolled); {
	case old.Next == nil && age >= k.interval:
		return k.state.CompareAndSwap(old, &ringState{Keys{old.Current, newKey(old.Current.GetKeyId() + 1)}, now})
	case old.Next != nil && age >= k.delay:
		return k.state.CompareAndSwap(old, &ringState{Keys{Current: old.Next}, old.rolled})
	}
	return false
}

// Keys returns the present keys.
func (k *Keyring) Keys() Keys { return k.state.Load().Keys }

// Signing returns the key that signs node and container tokens. A node that
// registers needs this one, and gets Newest with its next heartbeat.
func (k *Keyring) Signing() *yarnpb.MasterKey { return k.Keys().Current }

// Newest returns the key that peers should have. A node whose last known key
// has another id is sent this one; an AM whose token has, a new token.
func (k *Keyring) Newest() *yarnpb.MasterKey {
	keys := k.Keys()
	if keys.Next != nil {
		return keys.Next
	}
	return keys.Current
}

// SignAMRM returns an attempt's token for the scheduler. Nobody else has to
// learn of its key first, so it is signed with the newest. The service is empty,
// because an AM files a new token under it, and has to replace the old one.
func (k *Keyring) SignAMRM(attempt *yarnpb.ApplicationAttemptId) *yarnpb.Token {
	key := k.Newest()
	// Only a missing required field fails, and this identifier has none.
	token, _ := sign(key, KindAMRM, "", &yarnpb.AMRMTokenIdentifier{AppAttemptId: attempt, KeyId: key.KeyId})
	return token
}

// SignNM sets the identifier's key id and returns its token.
func (k *Keyring) SignNM(id *yarnpb.NMTokenIdentifier) *yarnpb.Token {
	key := k.Signing()
	id.KeyId = new(key.GetKeyId())
	service := net.JoinHostPort(id.GetNodeId().GetHost(), strconv.Itoa(int(id.GetNodeId().GetPort())))
	token, _ := sign(key, KindNM, service, id) // As in SignAMRM.
	return token
}

// SignContainer sets the identifier's key id and returns its token. It fails
// only if a resource in the identifier has no name.
func (k *Keyring) SignContainer(id *yarnpb.ContainerTokenIdentifier) (*yarnpb.Token, error) {
	key := k.Signing()
	id.MasterKeyId = new(key.GetKeyId())
	return sign(key, KindContainer, id.GetNmHostAddr(), id)
}

// VerifyAMRM is the rpc.TokenVerifier of the scheduler's port. The user is the
// attempt's id. Whether that attempt is still alive is for the caller to check.
func (k *Keyring) VerifyAMRM(identifier []byte) (secret []byte, user string, err error) {
	id, err := ParseAMRM(identifier)
	if err != nil {
		return nil, "", err
	}
	keys := k.Keys()
	key, err := find(KindAMRM, id.GetKeyId(), keys.Current, keys.Next)
	if err != nil {
		return nil, "", err
	}
	return password(key, identifier), attemptOf(id.AppAttemptId).String(), nil
}
