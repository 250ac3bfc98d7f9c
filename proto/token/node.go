package token

import (
	"crypto/hmac"
	"maps"
	"sync"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// NodeKeys verifies node and container tokens with the keys that the
// ResourceManager has sent. All methods may be called in parallel.
type NodeKeys struct {
	mu            sync.RWMutex
	container, nm keyPair
	kept          map[yarnid.Attempt]*yarnpb.MasterKey
}

// keyPair is the last two keys of a kind. The issuer announces a key well before
// it signs with it, so both are in use.
type keyPair struct{ newest, previous *yarnpb.MasterKey }

func (p *keyPair) update(key *yarnpb.MasterKey) {
	if key == nil {
		return
	}
	if p.newest != nil && p.newest.GetKeyId() != key.GetKeyId() {
		p.previous = p.newest
	}
	p.newest = key
}

// NewNodeKeys returns a verifier that refuses everything until Update is called.
func NewNodeKeys() *NodeKeys {
	return &NodeKeys{kept: map[yarnid.Attempt]*yarnpb.MasterKey{}}
}

// Update takes the keys of a registration or heartbeat reply. Either may be nil.
func (n *NodeKeys) Update(container, nm *yarnpb.MasterKey) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.container.update(container)
	n.nm.update(nm)
}

// Newest returns the keys that a heartbeat reports as last known.
func (n *NodeKeys) Newest() (container, nm *yarnpb.MasterKey) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.container.newest, n.nm.newest
}

// Previous returns the keys before Newest, or nil. Calling Update with these
// and then with Newest restores a verifier.
func (n *NodeKeys) Previous() (container, nm *yarnpb.MasterKey) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.container.previous, n.nm.previous
}

// Keep lets a proved node token outlive its key, and returns that key, or nil
// if it is unknown. Call it when the token starts a container: an AM gets a
// new token only with a new container, and still has to stop its old ones.
func (n *NodeKeys) Keep(id *yarnpb.NMTokenIdentifier) *yarnpb.MasterKey {
	n.mu.Lock()
	defer n.mu.Unlock()
	key, err := n.keyOf(id)
	if err == nil {
		n.kept[attemptOf(id.AppAttemptId)] = key
	}
	return key
}

// Restore brings back a key that Keep returned before a restart.
func (n *NodeKeys) Restore(attempt *yarnpb.ApplicationAttemptId, key *yarnpb.MasterKey) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.kept[attemptOf(attempt)] = key
}

// Superseded reports whether a later attempt of the same application has started a
// container here, which shows that this one has ended.
func (n *NodeKeys) Superseded(id *yarnpb.NMTokenIdentifier) bool {
	attempt := attemptOf(id.AppAttemptId)
	n.mu.RLock()
	defer n.mu.RUnlock()
	for other := range n.kept {
		if other.App == attempt.App && other.Number > attempt.Number {
			return true
		}
	}
	return false
}

// Forget drops the keys kept for an application that has ended.
func (n *NodeKeys) Forget(app *yarnpb.ApplicationId) {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.kept, func(attempt yarnid.Attempt, _ *yarnpb.MasterKey) bool { return attempt.App == appOf(app) })
}

func (n *NodeKeys) keyOf(id *yarnpb.NMTokenIdentifier) (*yarnpb.MasterKey, error) {
	return find(KindNM, id.GetKeyId(), n.nm.newest, n.nm.previous, n.kept[attemptOf(id.AppAttemptId)])
}

// VerifyNM is the rpc.TokenVerifier of a node's port. The user is the attempt's
// id. All nodes share the key, so the caller checks that the token names its node.
func (n *NodeKeys) VerifyNM(identifier []byte) (secret []byte, user string, err error) {
	id, err := ParseNM(identifier)
	if err != nil {
		return nil, "", err
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	key, err := n.keyOf(id)
	if err != nil {
		return nil, "", err
	}
	return password(key, identifier), attemptOf(id.AppAttemptId).String(), nil
}

// VerifyContainer returns what a container token asserts, if it is genuine and
// has not expired. The caller checks the node, application and ResourceManager
// that it names.
func (n *NodeKeys) VerifyContainer(token *yarnpb.Token, now time.Time) (*yarnpb.ContainerTokenIdentifier, error) {
	id, err := ParseContainer(token.GetIdentifier())
	if err != nil {
		return nil, err
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	key, err := find(KindContainer, id.GetMasterKeyId(), n.container.newest, n.container.previous)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(token.GetPassword(), password(key, token.GetIdentifier())) {
		return nil, rpc.InvalidToken.Errorf("the container token's password does not match")
	}
	if expiry := time.UnixMilli(id.GetExpiryTimeStamp()); now.After(expiry) {
		return nil, rpc.InvalidToken.Errorf("the container token expired at %s, and this node's clock says %s",
			expiry.UTC().Format(time.RFC3339), now.UTC().Format(time.RFC3339))
	}
	return id, nil
}
