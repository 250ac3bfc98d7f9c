package settings

import (
	"os"
	"strings"

	"github.com/go-zookeeper/zk"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm/internal/ha/zookeeper"
	"github.com/fairisle/fairisle/rm/internal/store/zkstore"
)

const (
	zkAuthKey    = "hadoop.zk.auth"
	zkACLKey     = "hadoop.zk.acl"
	zkRootACLKey = rm + "zk-state-store.root-node.acl"
)

// zooKeeperAccess fills in who we are on ZooKeeper, and who may use what we write.
func (r reader) zooKeeperAccess(o *zkstore.Options, id string) {
	r.refuseZooKeeperSecurity()
	var err error
	if o.Ensemble.Auth, err = zookeeper.ParseAuth(r.indirect(zkAuthKey)); err != nil {
		r.Failf(zkAuthKey, "%v", err)
		return
	}
	if strings.EqualFold(r.Get("hadoop.security.authentication"), "kerberos") && !r.IsSet(zkACLKey) {
		r.Failf(zkACLKey, "with Kerberos on it must be set, or anyone who can reach ZooKeeper could read the keys and tokens there and act as any user; "+
			"set it to digest:USER:HASH:rwcda and %s to digest:USER:PASSWORD, or set it to world:anyone:rwcda to leave the store open", zkAuthKey)
	}
	o.Ensemble.ACL = r.zooKeeperACL(zkACLKey, o.Ensemble.Auth, zk.PermAll)
	o.RootACL = o.Ensemble.ACL
	for _, key := range []string{zkRootACLKey + "." + id, zkRootACLKey} {
		if id != "" && r.Get(key) != "" {
			o.RootACL = r.zooKeeperACL(key, o.Ensemble.Auth, zk.PermRead|zk.PermAdmin)
			break
		}
	}
}

func (r reader) zooKeeperACL(key string, auth []zookeeper.Credential, needed int32) []zk.ACL {
	acl, err := zookeeper.ParseACL(r.indirect(key))
	if err == nil {
		err = zookeeper.CheckAccess(acl, auth, needed)
	}
	if err != nil {
		r.Failf(key, "%v", err)
	}
	return acl
}

// indirect returns a value, or for @FILE the text of that file.
func (r reader) indirect(key string) string {
	file, found := strings.CutPrefix(r.Get(key), "@")
	if !found {
		return r.Get(key)
	}
	text, err := os.ReadFile(strings.TrimSpace(file))
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		r.Failf(key, "%v", err)
	}
	return string(text)
}

// refuseZooKeeperSecurity keeps us from sending in the clear, or under no name,
// what the site believes to be protected.
func (r reader) refuseZooKeeperSecurity() {
	for _, key := range []string{"hadoop.zk.server.principal", "hadoop.zk.kerberos.principal", "hadoop.zk.kerberos.keytab"} {
		if r.Get(key) != "" {
			r.Failf(key, "%v", zookeeper.ErrSASL)
		}
	}
	for _, key := range []string{"hadoop.zk.ssl.enabled", rm + "zk-client-ssl.enabled"} {
		if r.Bool(key) {
			r.Failf(key, "TLS on ZooKeeper is not supported, and Fairisle will not start with less protection than is configured")
		}
	}
}

// zooKeeperIsOpen reports whether the state goes where anyone can read it.
func zooKeeperIsOpen(conf *siteconf.Conf) bool {
	acl, _ := zookeeper.ParseACL(reader{conf.Reader()}.indirect(zkACLKey)) // Read reports the error.
	return usesZooKeeper(conf) && zookeeper.IsOpen(acl)
}
