package security_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestSupportedSettingsPass(t *testing.T) {
	assert.NoError(t, security.Check(siteconf.FromMap(nil)))
	assert.NoError(t, security.Check(siteconf.FromMap(map[string]string{
		"hadoop.security.authentication": "kerberos",
		"hadoop.security.sasl.mechanism": " digest-md5 ",
		"yarn.acl.enable":                "TRUE",
	})))
}

func TestEveryUnsupportedSettingIsNamed(t *testing.T) {
	settings := map[string]string{
		"hadoop.security.saslproperties.resolver.class":       "org.apache.hadoop.security.WhitelistBasedResolver",
		"hadoop.security.sasl.mechanism":                      "SCRAM-SHA-256",
		"hadoop.http.authentication.type":                     "ldap",
		"yarn.http.policy":                                    "HTTP_AND_HTTPS",
		"yarn.resourcemanager.configuration.provider-class":   "org.apache.hadoop.yarn.FileSystemBasedConfigurationProvider",
		"yarn.acl.enable":                                     "yes",
		"hadoop.http.authentication.simple.anonymous.allowed": "flase",
	}
	err := security.Check(siteconf.FromMap(settings))
	for key := range settings {
		assert.ErrorContains(t, err, key)
	}
}
