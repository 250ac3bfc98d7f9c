package zkstore

import (
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/ha/zookeeper"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// What needs a server is tested in conformance/ha.

const (
	apps    = "/site/rmstore/ZKRMStateRoot/RMAppRoot"
	appNode = apps + "/application_7_0123"
)

var (
	appKey     = store.AppKey(yarnid.App{Cluster: 7, Seq: 123})
	attemptKey = store.AttemptKey(yarnid.Attempt{App: yarnid.App{Cluster: 7, Seq: 123}, Number: 1})
	value      = []byte("value")
)

func newPlan(split int, present ...string) *plan {
	o := Options{Ensemble: zookeeper.Ensemble{Root: "/site"}, Parent: "/rmstore", Split: split, MaxNode: 64 << 10}
	p := &plan{
		Store:   &Store{layout: newLayout(&o), options: o, log: hclog.NewNullLogger()},
		present: map[string]bool{apps: true}, children: map[string][]string{}, thinned: map[string]bool{},
	}
	for _, node := range present {
		p.present[node] = true
	}
	return p
}

func (p *plan) write(t *testing.T, key store.Key, value []byte) error {
	node, err := p.node(key)
	require.NoError(t, err)
	return p.add(store.Record{Key: key, Value: value}, node)
}

func TestChangesFollowWhatExistsAtEachStep(t *testing.T) {
	p, attempt := newPlan(0), appNode+"/"+attemptKey.Name
	for _, record := range []store.Record{
		{Key: appKey}, {Key: appKey, Value: value}, {Key: attemptKey, Value: value}, {Key: appKey, Value: value}, {Key: attemptKey}, {Key: appKey},
	} {
		require.NoError(t, p.write(t, record.Key, record.Value))
	}
	assert.Equal(t, []change{
		{create, appNode, value}, {create, attempt, value}, {replace, appNode, value}, {remove, attempt, nil}, {remove, appNode, nil},
	}, p.changes)
}

func TestAnApplicationTakesUnknownChildrenWithIt(t *testing.T) {
	p := newPlan(0, appNode, appNode+"/stray")
	p.children[appNode] = []string{appNode + "/stray"}
	require.NoError(t, p.write(t, appKey, nil))
	assert.Equal(t, []change{{remove, appNode + "/stray", nil}, {remove, appNode, nil}}, p.changes)
}

func TestASplitAppliesOnlyToNewApplications(t *testing.T) {
	p, group := newPlan(2), apps+"/HIERARCHIES/2/application_7_01"
	require.NoError(t, p.write(t, appKey, value))
	assert.Equal(t, []change{{create, group, nil}, {create, group + "/23", value}}, p.changes)

	p = newPlan(2, appNode)
	p.elsewhere[appKey.Name] = appNode
	require.NoError(t, p.write(t, appKey, value))
	assert.Equal(t, []change{{replace, appNode, value}}, p.changes)
}

func TestARecordThatCanNeverBeWrittenFailsOnlyASubmission(t *testing.T) {
	huge := make([]byte, 64<<10)
	p := newPlan(0)
	require.ErrorContains(t, p.write(t, appKey, huge), "is the most that fits")
	require.NoError(t, p.write(t, attemptKey, value))
	p.present[appNode] = true
	require.NoError(t, p.write(t, attemptKey, huge))
	assert.Empty(t, p.changes)
}

func TestOurOwnRecordsLieBesideHadoopsUnderAnyName(t *testing.T) {
	key := store.Key{Kind: store.KindNode, Name: "a/b\x00é:45454"}
	node, err := newPlan(0).node(key)
	require.NoError(t, err)
	assert.Equal(t, "/site/rmstore/FairisleStateRoot/records/node:a%2Fb%00%C3%A9:45454", node)
	assert.Equal(t, key, keyOf(nodeName(key)))
}

func TestDelegationRecordsLieWhereHadoopPutsThem(t *testing.T) {
	const folder = "/site/rmstore/ZKRMStateRoot/RMDTSecretManagerRoot/"
	p := newPlan(0)
	at := func(kind store.Kind, name string) string {
		node, err := p.node(store.Key{Kind: kind, Name: name})
		require.NoError(t, err)
		return node
	}
	assert.Equal(t, folder+"RMDTMasterKeysRoot/DelegationKey_3", at(store.KindDelegationKey, "3"))
	assert.Equal(t, folder+"RMDTSequentialNumber", at(store.KindDelegationSequence, ""))
	assert.Equal(t, folder+"RMDelegationTokensRoot/RMDelegationToken_7", at(store.KindDelegationToken, "7"))
	p.tokenSplit = 3
	assert.Equal(t, folder+"RMDelegationTokensRoot/3/RMDelegationToken_0/007", at(store.KindDelegationToken, "7"))
	assert.Equal(t, folder+"RMDelegationTokensRoot/3/RMDelegationToken_12/345", at(store.KindDelegationToken, "12345"))
}
