// Package security turns a site's security settings into a [Login]: who a process
// is, and the options of its RPC servers and clients.
//
// It also keeps a daemon from starting on a configuration that asks for protection
// which Fairisle does not give. Ignoring such a setting would leave open a cluster
// that its operator believes to be closed.
package security

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// rule names the values of a key that are supported.
type rule struct {
	key     string
	allowed []string
	feature string
}

var rules = []rule{
	{"hadoop.security.saslproperties.resolver.class", []string{"org.apache.hadoop.security.SaslPropertiesResolver"}, "protection that depends on the peer's address or port"},
	{"hadoop.security.impersonation.provider.class", []string{"org.apache.hadoop.security.authorize.DefaultImpersonationProvider"}, "another way to decide on proxy users"},
	{"hadoop.security.sasl.mechanism", []string{"DIGEST-MD5"}, "another SASL mechanism"},
	{"hadoop.security.secret-manager.key-generator.algorithm", []string{"HmacSHA1"}, "another token algorithm"},
	{"hadoop.http.authentication.type", []string{"kerberos", "simple"}, "another way to authenticate web users"},
	{"yarn.http.policy", []string{"HTTPS_ONLY", "HTTP_ONLY"}, "another HTTP policy"},
	{"yarn.resourcemanager.application-https.policy", []string{"NONE", "LENIENT"}, "HTTPS to application masters"},
	{"yarn.authorization-provider", []string{"org.apache.hadoop.yarn.security.ConfiguredYarnAuthorizer"}, "another authorisation provider"},
	{"yarn.resourcemanager.configuration.provider-class", []string{"org.apache.hadoop.yarn.LocalConfigurationProvider"}, "ACLs and other settings that are read from elsewhere than the configuration directory"},
}

// switches guard something. Hadoop would take a misspelt value for the default, and
// so leave it open.
var switches = []string{
	"yarn.acl.enable", "yarn.webapp.filter-entity-list-by-user", "yarn.webapp.enable-rest-app-submissions",
	"hadoop.http.authentication.simple.anonymous.allowed", "mapreduce.shuffle.ssl.enabled",
}

// Check returns an error, one line for each setting that is misspelt or not supported.
func Check(conf *siteconf.Conf) error {
	var errs []error
	for _, r := range rules {
		if value := conf.Get(r.key); value != "" && !r.allows(value) {
			errs = append(errs, conf.Errorf(r.key, "Fairisle does not support %s, and will not start with less protection than is configured; the supported value is %s",
				r.feature, r.allowed[0]))
		}
	}
	for _, key := range switches {
		errs = append(errs, checkSwitch(conf, key))
	}
	return errors.Join(errs...)
}

func checkSwitch(conf *siteconf.Conf, key string) error {
	if value := conf.Get(key); value != "" && !strings.EqualFold(value, strconv.FormatBool(conf.Bool(key))) {
		return conf.Errorf(key, "%q is not true or false", value)
	}
	return nil
}

func (r *rule) allows(value string) bool {
	return slices.ContainsFunc(r.allowed, func(allowed string) bool { return strings.EqualFold(allowed, value) })
}
