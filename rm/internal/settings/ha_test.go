package settings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/siteconf"
	"github.com/fairisle/fairisle/rm/internal/settings"
)

func pair() *siteconf.Conf {
	return siteconf.FromMap(props{
		rm + "ha.enabled": "true", rm + "ha.rm-ids": "a,b", rm + "ha.id": "a", rm + "cluster-id": "main",
		rm + "hostname.a": "127.0.0.1", rm + "hostname.b": "127.0.0.2", rm + "zk-address": "z1/site",
	})
}

func TestAPairReadsEitherKeyForZooKeeper(t *testing.T) {
	for _, key := range []string{rm + "zk-address", "hadoop.zk.address"} {
		s, err := settings.Read(pair().With(props{key: "z2/site", "hadoop.zk.acl": "world:anyone:cdrwa"}))
		require.NoError(t, err)
		assert.Equal(t, []string{"z2:2181"}, s.HA.Store.Ensemble.Servers)
		assert.Equal(t, "/site/yarn-leader-election/main", s.HA.Election)
		assert.Equal(t, []string{"127.0.0.2:8088"}, s.Peers)
	}
}

func TestAPairDoesNotStartOnUnsafeOrMissingSettings(t *testing.T) {
	for key, value := range (props{
		rm + "zk-auth": "digest:yarn:secret", "hadoop.zk.acl": "sasl:yarn:rwcda", rm + "zk-acl": "world:anyone:r",
		rm + "zk-state-store.root-node.acl.a": "digest:a:b:cd", "hadoop.zk.ssl.enabled": "true", rm + "zk-client-ssl.enabled": "true",
		"hadoop.zk.kerberos.principal": "yarn", rm + "ha.curator-leader-elector.enabled": "true",
		rm + "zk-address": "", rm + "cluster-id": "", rm + "ha.id": "c", rm + "zk-appid-node.split-index": "5",
	}) {
		_, err := settings.Read(pair().With(props{key: value}))
		require.Error(t, err, key)
		assert.Contains(t, err.Error(), key[len(key)-3:])
		assert.NotContains(t, err.Error(), "secret")
	}
	_, err := settings.Read(siteconf.FromMap(props{"hadoop.zk.auth": "digest:hdfs:secret"}))
	assert.NoError(t, err, "it may be there for HDFS")
}
