package zkstore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/store"
	"github.com/fairisle/fairisle/rm/internal/store/zkstore/javamap"
)

const ownConf = "/site/rmstore/FairisleStateRoot/records/scheduler-conf:"

func TestQueuesGoToHadoopsNodesFirstAndAreReadBackFromThere(t *testing.T) {
	conf := store.SchedulerConf{Version: 7, Properties: map[string]string{"k": "v"}}
	record := conf.Record()
	p := newPlan(0, "/site/confstore/CONF_STORE")
	p.options.ConfStore = "/confstore"
	p.layout = newLayout(&p.options)
	require.NoError(t, p.write(t, record.Key, record.Value))
	require.Equal(t, []change{
		{replace, "/site/confstore/CONF_STORE", javamap.Encode(conf.Properties)},
		{create, "/site/confstore/CONF_VERSION", []byte("7")},
		{create, ownConf, record.Value},
	}, p.changes)
	assert.Equal(t, []string{p.changes[0].node, p.changes[1].node}, p.mirrors(record))

	read, err := confRecord(p.changes[0].data, p.changes[1].data)
	require.NoError(t, err)
	assert.Equal(t, record, read)
}

func TestQueuesOfAnotherClassOfStoreStayInOurNode(t *testing.T) {
	p, record := newPlan(0), store.SchedulerConf{}.Record()
	require.NoError(t, p.write(t, record.Key, record.Value))
	assert.Equal(t, []change{{create, ownConf, record.Value}}, p.changes)

	large := store.SchedulerConf{Properties: map[string]string{"k": strings.Repeat("v", 64<<10)}}.Record()
	assert.ErrorContains(t, p.write(t, large.Key, large.Value), "zk-max-znode-size.bytes")
}
