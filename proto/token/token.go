// Package token issues and verifies YARN's tokens.
//
// A token is an identifier, which states what its holder may do, and a
// password, which is the identifier's HMAC under a master key. The
// ResourceManager keeps a [Keyring] for each kind of token. It verifies the
// AMs' tokens itself, and sends the other two keys to the nodes, which keep
// them in [NodeKeys].
package token

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The kinds of token.
const (
	KindAMRM      = "YARN_AM_RM_TOKEN" // lets an AM call the scheduler
	KindNM        = "NMToken"          // lets an attempt call one node
	KindContainer = "ContainerToken"   // lets it start one container there
)

// ParseAMRM decodes the identifier of an AM's token. It verifies nothing.
func ParseAMRM(identifier []byte) (*yarnpb.AMRMTokenIdentifier, error) {
	return parse(KindAMRM, identifier, &yarnpb.AMRMTokenIdentifier{})
}

// ParseNM decodes the identifier of a node token. It verifies nothing.
func ParseNM(identifier []byte) (*yarnpb.NMTokenIdentifier, error) {
	return parse(KindNM, identifier, &yarnpb.NMTokenIdentifier{})
}

// ParseContainer decodes the identifier of a container token. It verifies nothing.
func ParseContainer(identifier []byte) (*yarnpb.ContainerTokenIdentifier, error) {
	return parse(KindContainer, identifier, &yarnpb.ContainerTokenIdentifier{})
}

func parse[M proto.Message](kind string, identifier []byte, into M) (M, error) {
	if err := proto.Unmarshal(identifier, into); err != nil {
		var none M
		return none, rpc.InvalidToken.Errorf("not the identifier of a %s: %v", kind, err)
	}
	return into, nil
}

// sign makes a token. A Java node encodes the identifier anew before it checks
// the password; Go's encoding is the same, with fields in the order of their
// numbers.
func sign(key *yarnpb.MasterKey, kind, service string, id proto.Message) (*yarnpb.Token, error) {
	identifier, err := proto.Marshal(id)
	if err != nil {
		return nil, fmt.Errorf("cannot encode the identifier of a %s: %w", kind, err)
	}
	return &yarnpb.Token{Identifier: identifier, Password: password(key, identifier), Kind: &kind, Service: &service}, nil
}

func password(key *yarnpb.MasterKey, identifier []byte) []byte {
	mac := newMAC(key)
	mac.Write(identifier)
	return mac.Sum(nil)
}

// find returns the key with the given id. Absent keys are nil.
func find(kind string, id int32, keys ...*yarnpb.MasterKey) (*yarnpb.MasterKey, error) {
	for _, key := range keys {
		if key != nil && key.GetKeyId() == id {
			return key, nil
		}
	}
	return nil, rpc.InvalidToken.Errorf("this %s is signed with key %d, which has expired or was never issued", kind, id)
}

func attemptOf(id *yarnpb.ApplicationAttemptId) yarnid.Attempt {
	return yarnid.Attempt{App: appOf(id.GetApplicationId()), Number: id.GetAttemptId()}
}

func appOf(id *yarnpb.ApplicationId) yarnid.App {
	return yarnid.App{Cluster: id.GetClusterTimestamp(), Seq: id.GetId()}
}
