package settings

import (
	"cmp"
	"os"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/text"
	"github.com/fairisle/fairisle/rm/internal/ha/zookeeper"
	"github.com/fairisle/fairisle/rm/internal/store/zkstore"
)

// zooKeeperAccess fills in who we are on ZooKeeper, and who may use what we write.
func (r reader) zooKeeperAccess(o *zkstore.Options, id string) {
	r.refuseZooKeeperSecurity()
	var err error
	if o.Ensemble.Auth, err = zookeeper.ParseAuth(r.indirect(keys.ZKAuth)); err != nil {
		r.Failf(keys.ZKAuth, "%v", err)
		return
	}
	if security.Enabled(r.Conf) && !r.IsSet(keys.ZKACL) {
		r.Failf(keys.ZKACL, "with Kerberos on it must be set, or anyone who can reach ZooKeeper could read the keys and tokens there and act as any user; "+
			"set it to digest:USER:HASH:rwcda and %s to digest:USER:PASSWORD, or set it to world:anyone:rwcda to leave the store open", keys.ZKAuth)
	}
	o.Ensemble.ACL = r.zooKeeperACL(keys.ZKACL, o.Ensemble.Auth, zk.PermAll)
	o.RootACL = o.Ensemble.ACL
	for _, key := range []keys.Text{keys.ZKRootACLByID.For(id), keys.ZKRootACL} {
		if id != "" && r.Get(key) != "" {
			o.RootACL = r.zooKeeperACL(key, o.Ensemble.Auth, zk.PermRead|zk.PermAdmin)
			break
		}
	}
}

func (r reader) zooKeeperACL(key keys.Text, auth []zookeeper.Credential, needed int32) []zk.ACL {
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
func (r reader) indirect(key keys.Text) string {
	file, found := strings.CutPrefix(r.Get(key), "@")
	if !found {
		return r.Get(key)
	}
	data, err := os.ReadFile(strings.TrimSpace(file))
	content := string(text.Decode(data))
	if err = cmp.Or(err, text.Check(content)); err != nil {
		r.Failf(key, "%v", err)
	}
	return content
}

// refuseZooKeeperSecurity keeps us from sending in the clear, or under no name,
// what the site believes to be protected.
func (r reader) refuseZooKeeperSecurity() {
	for _, key := range []keys.Text{keys.ZKServerPrincipal, keys.ZKPrincipal, keys.ZKKeytab} {
		if r.Get(key) != "" {
			r.Failf(key, "%v", zookeeper.ErrSASL)
		}
	}
	for _, key := range []keys.Bool{keys.ZKTLS, keys.RMZKTLS} {
		if r.Bool(key) {
			r.Failf(key, "TLS on ZooKeeper is not supported, and Fairisle will not start with less protection than is configured")
		}
	}
}

// zooKeeperIsOpen reports whether the state goes where anyone can read it.
func zooKeeperIsOpen(conf *siteconf.Conf) bool {
	acl, _ := zookeeper.ParseACL(reader{conf.Reader()}.indirect(keys.ZKACL)) // Read reports the error.
	return usesZooKeeper(conf) && zookeeper.IsOpen(acl)
}
