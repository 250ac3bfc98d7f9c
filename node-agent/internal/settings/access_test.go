package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestWithKerberosLogsAreOpenToOtherUsersOnlyIfTheSiteSaysSo(t *testing.T) {
	const loginKey = "hadoop.http.authentication.type"
	check := func(p props) error {
		r := &reader{Reader: siteconf.FromMap(props{"hadoop.security.authentication": "kerberos"}).With(p).Reader()}
		r.access()
		return r.Err()
	}
	assert.ErrorContains(t, check(nil), loginKey+": Kerberos is on")
	assert.ErrorContains(t, check(props{"yarn.acl.enable": "true"}), loginKey, "everyone is an administrator")
	assert.NoError(t, check(props{"yarn.acl.enable": "true", "yarn.admin.acl": "yarn"}))
	assert.NoError(t, check(props{loginKey: "kerberos"}))
	assert.NoError(t, check(props{loginKey: "simple"}))
}
