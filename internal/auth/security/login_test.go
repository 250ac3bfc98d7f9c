package security_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
)

type props = map[string]string

func secureSite(realm *kerberostest.Issuer) *siteconf.Conf {
	return siteconf.FromMap(props{
		"hadoop.security.authentication": "Kerberos",
		"hadoop.security.auth_to_local":  "RULE:[2:$1](rm)s/.*/yarn/ DEFAULT",
		"hadoop.rpc.protection":          "PRIVACY, integrity",
		"yarn.resourcemanager.principal": "rm/_HOST@" + kerberostest.Realm,
		"yarn.resourcemanager.keytab":    realm.Keytab("rm/localhost", "solo"),
	})
}

func TestADaemonsLogin(t *testing.T) {
	conf := secureSite(kerberostest.New(t))
	for _, host := range []string{"LocalHost", "127.0.0.1"} {
		login, err := security.AsResourceManager(conf, host, hclog.NewNullLogger())
		require.NoError(t, err)
		assert.Equal(t, "rm/localhost@UNIT.TEST", login.Principal())
		assert.Equal(t, "yarn", login.User())
		options := login.Server(rpc.ServerOptions{})
		assert.NotNil(t, options.Kerberos)
		assert.Equal(t, []rpc.Protection{rpc.Privacy, rpc.Integrity}, options.Protection)
		assert.Equal(t, 30*time.Second, options.HandshakeTimeout)
		assert.True(t, login.Client(rpc.ClientOptions{}).RefuseSimple)
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	conf := secureSite(kerberostest.New(t))
	for _, c := range []struct{ key, value, want string }{
		{"hadoop.security.authentication", "kerbros", "not simple or kerberos"},
		{"hadoop.security.authorization", "yes", "not true or false"},
		{"hadoop.rpc.protection", "privacy,auth-conf", `"auth-conf" is not`},
		{"hadoop.security.auth_to_local", "RULE:[1]", "is not DEFAULT or RULE"},
		{"hadoop.security.auth_to_local", "RULE:[1:$1]", "no rule"},
		{"hadoop.security.auth_to_local.mechanism", "heimdal", "not hadoop or MIT"},
		{"fairisle.rpc.handshake-timeout", "0", "more than 0"},
		{"yarn.resourcemanager.principal", "", "must name a principal"},
		{"yarn.resourcemanager.principal", "solo", "service/host@REALM"},
		{"yarn.resourcemanager.keytab", "", "must name a keytab"},
		{"yarn.resourcemanager.keytab", "/no/such/keytab", "no such file"},
	} {
		_, err := security.AsResourceManager(conf.With(props{c.key: c.value}), "localhost", hclog.NewNullLogger())
		assert.ErrorContains(t, err, c.key)
		assert.ErrorContains(t, err, c.want)
	}
	_, err := security.AsResourceManager(conf.With(props{"yarn.resourcemanager.principal": "yarn/n1"}), "localhost", hclog.NewNullLogger())
	assert.ErrorContains(t, err, "no key of yarn/n1@UNIT.TEST, only of [rm/localhost@UNIT.TEST solo@UNIT.TEST]")
}

func TestAUsersLogin(t *testing.T) {
	realm := kerberostest.New(t)
	conf := secureSite(realm)
	t.Setenv("HADOOP_USER_NAME", "claimed")
	t.Setenv("HADOOP_PROXY_USER", "")
	_, err := security.AsUser(conf)
	assert.ErrorContains(t, err, "run kinit")

	t.Setenv("KRB5CCNAME", "FILE:"+realm.Cache("alice"))
	for want, conf := range map[string]*siteconf.Conf{"alice": conf, "claimed": siteconf.FromMap(nil)} {
		login, err := security.AsUser(conf)
		require.NoError(t, err)
		assert.Equal(t, want, login.User())
	}
	t.Setenv("HADOOP_PROXY_USER", "bob")
	login, err := security.AsUser(conf)
	require.NoError(t, err)
	options := login.Client(rpc.ClientOptions{})
	assert.Equal(t, []string{"bob", "bob", "alice@UNIT.TEST"}, []string{login.User(), options.User, options.RealUser})
}

func TestOnlyUnauthenticatedPortsBeyondLoopbackAreWarnedOf(t *testing.T) {
	for address, open := range map[string]bool{
		"0.0.0.0:8032": true, "[::]:8032": true, ":8032": true, "192.0.2.1:8032": true,
		"127.0.0.1:8032": false, "127.0.0.9:0": false, "[::1]:8032": false, "localhost:8032": false,
	} {
		warnings := security.OpenPorts(security.Port{Name: "client", Address: address}, security.Port{Name: "guarded", Address: address, Authenticated: true})
		if assert.Equal(t, open, len(warnings) == 1, address); open {
			assert.Contains(t, warnings[0], "client ("+address+");")
			assert.NotContains(t, warnings[0], "guarded")
		}
	}
}

func TestSettingsThatProtectLessThanTheySeemTo(t *testing.T) {
	warnings := func(p props) string { return fmt.Sprint(security.Warnings(siteconf.FromMap(p))) }
	assert.Equal(t, "[]", warnings(nil))
	assert.Contains(t, warnings(props{"hadoop.rpc.protection": "privacy"}), "without Kerberos")
	assert.Equal(t, "[]", warnings(props{"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": "privacy"}))
}
