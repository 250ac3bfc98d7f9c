//go:build conformance

package tokens

import (
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Each leader has to honour all that the other has issued, on a ZooKeeper that only they can read.
func TestTokensSurviveAMoveToHadoopAndBack(t *testing.T) {
	cluster.SkipUnlessFull(t)
	for _, split := range []string{"0", "3"} {
		t.Run("split "+split, func(t *testing.T) { migrate(t, split) })
	}
}

func migrate(t *testing.T, split string) {
	const password = "correct horse"
	s := start(t, cluster.Options{RM: cluster.Fairisle, Standby: cluster.Hadoop, Yarn: cluster.Site{
		"hadoop.zk.auth": "digest:yarn:" + password, "hadoop.zk.acl": "digest:" + zk.DigestACL(0, "yarn", password)[0].ID + ":rwcda",
		rm + "zk-delegation-token-node.split-index": split, rm + "zk-timeout-ms": "40000",
	}})
	s.secrets.add("ZooKeeper's password", []byte(password))
	ours, hadoop := s.RMs[0], s.RMs[1]
	var valid, cancelled []*yarnpb.Token
	var lastNumber int32
	ams := map[yarnid.App]*registration{}
	for turn, leader := range []*cluster.ResourceManager{ours, hadoop, ours} {
		if previous := s.RM; turn > 0 {
			if !leader.Running() {
				leader.Start(t)
			}
			previous.Stop(t)
		}
		s.AwaitActive(t, leader)
		s.Await(t, "the client port", func() bool { return s.tryToken(t, nil) == nil })
		client := s.client(t, nil)
		for _, held := range valid {
			require.NoError(t, s.tryToken(t, held), leader.Kind)
			require.NoError(t, failure(client.RenewDelegationToken(t.Context(), &yarnpb.RenewDelegationTokenRequest{Token: held})), leader.Kind)
		}
		for _, held := range cancelled {
			require.Error(t, s.tryToken(t, held), leader.Kind)
		}
		for id, before := range ams {
			assert.Equal(t, before.key, s.register(t, id, before.token).key, leader.Kind)
		}

		valid = append(valid, s.delegationToken(t, user), s.delegationToken(t, user), s.delegationToken(t, user))
		// One is the other's, and the last has the highest number, which must not be used again.
		for _, held := range []*yarnpb.Token{valid[0], valid[len(valid)-1]} {
			require.NoError(t, failure(client.CancelDelegationToken(t.Context(), &yarnpb.CancelDelegationTokenRequest{Token: held})), leader.Kind)
			cancelled = append(cancelled, held)
		}
		newest, err := token.ParseDelegation(valid[len(valid)-1].GetIdentifier())
		require.NoError(t, err)
		assert.Equal(t, lastNumber+3, newest.GetSequenceNumber(), leader.Kind)
		valid, lastNumber = valid[1:len(valid)-1], newest.GetSequenceNumber()

		// Hadoop gives an unmanaged AM its token only if its owner's name has no realm.
		id := s.submit(t, s.asBob(t), holding(), unmanaged)
		ams[id] = s.register(t, id, nil)
	}
	_, _, err := s.ZooKeeper.Connect(t).Children("/rmstore/ZKRMStateRoot/RMDTSecretManagerRoot/RMDTMasterKeysRoot")
	assert.ErrorIs(t, err, zk.ErrNoAuth)
	s.secrets.assertAbsent(t, "the log", ours.Process().Stderr())
}

func (s *site) tryToken(t *testing.T, held *yarnpb.Token) error {
	return failure(s.client(t, held).GetClusterMetrics(t.Context(), &yarnpb.GetClusterMetricsRequest{}))
}

// registration is an unmanaged AM's token, and the key by which it knows its clients.
type registration struct {
	token *yarnpb.Token
	key   []byte
}

// register also checks that a client's token is signed with the key that the AM is given.
func (s *site) register(t *testing.T, id yarnid.App, held *yarnpb.Token) *registration {
	t.Helper()
	client := s.asBob(t)
	report := func() *yarnpb.ApplicationReport {
		reply, err := client.GetApplicationReport(t.Context(), &yarnpb.GetApplicationReportRequest{ApplicationId: yarnconv.AppPB(id)})
		require.NoError(t, err)
		return reply.GetApplicationReport()
	}
	s.Await(t, "an AM's token", func() bool {
		if held == nil {
			held = report().GetAmRmToken()
		}
		return held != nil
	})
	am := yarn.AMClient{Client: s.dial(t, s.RM.SchedulerAddress, held)}
	var registered *yarnpb.RegisterApplicationMasterResponse
	// Hadoop opens its ports, and recovers an attempt, a moment after it is active.
	s.Await(t, "a registration", func() bool {
		registered, _ = am.RegisterApplicationMaster(t.Context(), &yarnpb.RegisterApplicationMasterRequest{Host: new("localhost")})
		return registered != nil
	})
	key := registered.GetClientToAmTokenMasterKey()
	require.NotEmpty(t, key)
	s.secrets.add("a client key", key)
	s.Await(t, "a client's token", func() bool { return report().GetClientToAmToken() != nil })
	assert.True(t, token.SignedWith(key, report().GetClientToAmToken()))
	return &registration{held, key}
}
