package delegation_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/store"
)

const day = 24 * time.Hour

type login struct{}

func (login) Principal() string                     { return "rm/host@R" }
func (login) ShortName(name string) (string, error) { return principal.ShortName(name), nil }

func as(name string) *rpc.Caller {
	return &rpc.Caller{Principal: name, User: principal.ShortName(name), Method: rpc.Kerberos}
}

// site is a manager on a cluster's journal and store.
type site struct {
	*delegation.Manager
	rig *rig.Rig
	t   *testing.T
}

func newSite(t *testing.T) *site {
	s := &site{rig: rig.New(t, rig.Options{}), t: t}
	s.restart()
	return s
}

func (s *site) restart() {
	s.rig.Restart(rig.Options{})
	state, err := store.Recover(s.rig.Store, s.rig.Info().Types, hclog.NewNullLogger())
	require.NoError(s.t, err)
	s.Manager = delegation.New(delegation.Options{
		Settings: delegation.Settings{KeyInterval: day, RenewInterval: day, MaxLifetime: 7 * day, PerUser: 3},
		Journal:  s.rig.Journal, Login: login{}, Now: s.rig.Now, Log: hclog.NewNullLogger(),
	}, &state.Delegation)
}

func (s *site) issue(renewer string) *yarnpb.Token {
	return rig.Must(s.Issue(as("alice@R"), renewer))
}

func (s *site) valid(held *yarnpb.Token) bool {
	password, _, _, err := s.Verify(held.GetIdentifier())
	if err != nil {
		require.ErrorIs(s.t, err, rpc.InvalidToken)
		return false
	}
	require.Equal(s.t, held.GetPassword(), password)
	return true
}

func TestWhoMayDoWhat(t *testing.T) {
	byToken := &rpc.Caller{Principal: "oozie/h@R", User: "oozie", Method: rpc.Token}
	for _, c := range []struct {
		caller        *rpc.Caller
		renewer       string
		renew, cancel bool
	}{
		{as("alice@R"), "oozie/h@R", false, true},
		{as("alice@OTHER"), "oozie", false, false},
		{as("oozie/elsewhere@R"), "oozie/h@R", true, true},
		{as("rm/host@R"), "oozie", true, false},
		{as("bob@R"), "oozie", false, false},
		{byToken, "oozie", false, false},
		{as("alice@R"), "", false, true},
		{as("rm/host@R"), "", false, false},
	} {
		s := newSite(t)
		held := s.issue(c.renewer)
		assert.Equal(t, c.renew, rig.Err(s.Renew(c.caller, held)) == nil, "%v renews for %q", c.caller, c.renewer)
		assert.Equal(t, c.cancel, s.Cancel(c.caller, held) == nil, "%v cancels for %q", c.caller, c.renewer)
		assert.Equal(t, !c.cancel, s.valid(held))
	}
	assert.ErrorContains(t, rig.Err(newSite(t).Issue(byToken, "oozie")), "only with kerberos authentication")
}

func TestATokenStandsForItsOwnerAndCannotBeAltered(t *testing.T) {
	s := newSite(t)
	held := rig.Must(s.Issue(&rpc.Caller{Principal: "alice", User: "alice", RealPrincipal: "oozie/h@R", Method: rpc.Kerberos}, "yarn"))
	_, owner, realUser, err := s.Verify(held.GetIdentifier())
	require.NoError(t, err)
	assert.Equal(t, []string{"alice", "oozie/h@R"}, []string{owner, realUser})

	id := rig.Must(token.ParseDelegation(held.GetIdentifier()))
	id.Owner = new("hdfs")
	assert.False(t, s.valid(&yarnpb.Token{Identifier: rig.Must(proto.Marshal(id))}))
	assert.False(t, s.valid(&yarnpb.Token{Identifier: []byte("\xff")}))

	guessed := &yarnpb.Token{Identifier: held.GetIdentifier(), Password: []byte("guess")}
	assert.ErrorContains(t, rig.Err(s.Renew(as("yarn"), guessed)), "wrong password")
	assert.ErrorContains(t, s.CancelForApp(guessed), "wrong password")
	assert.False(t, s.Signed(guessed))
	assert.True(t, s.Signed(held))
}

func TestATokenLivesByRenewalThroughRestartsAndNewKeys(t *testing.T) {
	s := newSite(t)
	kept, neglected, cancelled := s.issue("yarn"), s.issue("yarn"), s.issue("yarn")
	end := s.rig.Now().Add(7 * day)
	require.NoError(t, s.Cancel(as("yarn"), cancelled))
	s.restart()
	assert.Equal(t, []bool{true, true, false}, []bool{s.valid(kept), s.valid(neglected), s.valid(cancelled)})

	keys := map[int32]bool{}
	for number := int32(4); s.rig.Now().Before(end); number++ {
		expires := rig.Must(s.Renew(as("yarn"), kept))
		assert.Equal(t, min(s.rig.Now().Add(day).UnixMilli(), end.UnixMilli()), expires.UnixMilli())
		fresh := s.issue("")
		id := rig.Must(token.ParseDelegation(fresh.GetIdentifier()))
		assert.Equal(t, number, id.GetSequenceNumber(), "a cancelled token's number is not used again")
		keys[id.GetMasterKeyId()] = true
		require.NoError(t, s.CancelForApp(fresh))
		s.rig.Jump(13 * time.Hour)
		s.Sweep()
		s.restart()
	}
	assert.Len(t, keys, 7)
	assert.False(t, s.valid(kept))
	assert.ErrorIs(t, rig.Err(s.Renew(as("yarn"), neglected)), rpc.InvalidToken)

	s.rig.Jump(9 * day)
	s.Sweep()
	require.NoError(t, s.rig.Flush())
	assert.Empty(t, s.rig.Store.Names(store.KindDelegationToken))
	assert.Equal(t, []string{"7"}, s.rig.Store.Names(store.KindDelegationKey))
}

func TestNothingIsAnsweredThatIsNotStored(t *testing.T) {
	s := newSite(t)
	s.rig.Store.Err = errors.New("the disk is full")
	_, err := s.Issue(as("alice@R"), "yarn")
	require.ErrorContains(t, err, "the disk is full")
	s.rig.Store.Err = nil
	held := s.issue("yarn")
	s.restart()
	assert.True(t, s.valid(held), "its key was made while the store failed")
}

func TestAnOwnerHasOnlySoManyTokens(t *testing.T) {
	s := newSite(t)
	first := s.issue("")
	s.issue("")
	s.issue("")
	require.ErrorContains(t, rig.Err(s.Issue(as("alice@R"), "")), "fairisle.limits.delegation-tokens-per-user")
	require.NoError(t, rig.Err(s.Issue(as("bob@R"), "")))
	require.NoError(t, s.Cancel(as("alice@R"), first))
	assert.NoError(t, rig.Err(s.Issue(as("alice@R"), "")))
}

func TestNumbersStartAgainAndADamagedRecordIsSetAside(t *testing.T) {
	s := newSite(t)
	first := s.issue("")
	damaged := store.Key{Kind: store.KindDelegationToken, Name: "9"}
	require.NoError(t, s.rig.Store.Write([]store.Record{store.SequenceRecord(math.MaxInt32), {Key: damaged, Value: []byte("\xff")}}))
	s.restart()
	assert.Contains(t, s.rig.Store.Aside, damaged)
	assert.EqualValues(t, 2, rig.Must(token.ParseDelegation(s.issue("").GetIdentifier())).GetSequenceNumber())
	assert.True(t, s.valid(first))
}
