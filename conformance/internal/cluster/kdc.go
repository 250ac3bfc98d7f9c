package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/proc"
)

// Realm is a secure cluster's Kerberos realm.
const Realm = "FAIRISLE.TEST"

// PartnerRealm is where KinitPartner's users are.
const PartnerRealm = "PARTNER.TEST"

// krb5Conf serves clients and the KDC alike. All of them use TCP. The KDC's UDP socket has to go
// somewhere, and on 127.0.0.1 that number is held by FreePort.
const krb5Conf = `[libdefaults]
  default_realm = @REALM@
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_uri_lookup = false
  dns_canonicalize_hostname = false
  rdns = false
  udp_preference_limit = 1
[kdcdefaults]
  kdc_listen = 127.0.0.2:@PORT@
  kdc_tcp_listen = 127.0.0.1:@PORT@
[realms]
  @REALM@ = {
    kdc = 127.0.0.1:@PORT@
    database_name = @DIR@/kdc/principals
    key_stash_file = @DIR@/kdc/stash
    default_principal_flags = +preauth
    supported_enctypes = aes256-cts-hmac-sha1-96:normal aes128-cts-hmac-sha1-96:normal
  }
  @PARTNER@ = {
    kdc = 127.0.0.1:@PORT@
    database_name = @DIR@/kdc/partner-principals
    key_stash_file = @DIR@/kdc/partner-stash
    default_principal_flags = +preauth
  }
[logging]
  kdc = STDERR
`

// KDC is MIT's, on loopback.
type KDC struct {
	daemon
	// Config is the path of krb5.conf.
	Config string

	dir, address string
	mu           sync.Mutex
	known        map[string]bool
}

// newKDC makes the realm's database, and points all of the cluster's processes at it.
func newKDC(t testing.TB, c *Cluster) *KDC {
	t.Helper()
	dir, port := filepath.Join(c.Dir, "kdc"), FreePort(t)
	k := &KDC{daemon: daemon{cluster: c, name: "kdc"}, Config: filepath.Join(dir, "krb5.conf"), dir: dir, address: loopback(port), known: map[string]bool{}}
	c.write(t, k.Config, strings.NewReplacer("@REALM@", Realm, "@PARTNER@", PartnerRealm, "@PORT@", fmt.Sprint(port)).Replace(krb5Conf))
	c.Processes.Env = []string{
		"KRB5_CONFIG=" + k.Config, "KRB5_KDC_PROFILE=" + k.Config, "KRB5CCNAME=" + k.cache(DefaultUser),
		"JAVA_TOOL_OPTIONS=-Djava.security.krb5.conf=" + k.Config,
	}
	c.Processes.Start(t, mitCommand(t, "kdb5_util", "create", "-s", "-P", "not-a-secret")).Succeed(t)
	return k
}

func mitCommand(t testing.TB, name string, args ...string) proc.Command {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath(filepath.Join("/usr/sbin", name))
	}
	require.NoError(t, err, "this test needs MIT Kerberos: on Debian, krb5-kdc, krb5-admin-server and krb5-user")
	return proc.Command{Name: name, Args: append([]string{path}, args...)}
}

// Start starts the KDC, and gives DefaultUser a ticket.
func (k *KDC) Start(t testing.TB) {
	t.Helper()
	k.launch(t)
	k.Kinit(t, DefaultUser)
}

func (k *KDC) launch(t testing.TB, args ...string) {
	t.Helper()
	k.run(t, mitCommand(t, "krb5kdc", append(args, "-n")...))
	k.cluster.Await(t, "the KDC", func() bool { return listening(k.address) })
}

// Admin runs one command of kadmin, such as "modprinc -maxlife 5s alice".
func (k *KDC) Admin(t testing.TB, command string) {
	t.Helper()
	k.cluster.Processes.Start(t, mitCommand(t, "kadmin.local", strings.Fields(command)...)).Succeed(t)
}

// Keytab returns the path of a keytab for principals such as "nn/localhost". It creates those
// that are new, and works before the KDC has started.
func (k *KDC) Keytab(t testing.TB, principals ...string) string {
	t.Helper()
	k.mu.Lock()
	defer k.mu.Unlock()
	path := k.file(strings.Join(principals, "+"), ".keytab")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	for _, name := range principals {
		if !k.known[name] {
			k.known[name] = true
			k.Admin(t, "addprinc -randkey "+name)
		}
	}
	k.Admin(t, "ktadd -norandkey -k "+path+" "+strings.Join(principals, " "))
	return path
}

func (k *KDC) file(name, suffix string) string {
	return filepath.Join(k.dir, strings.ReplaceAll(name, "/", "_")+suffix)
}

func (k *KDC) cache(user string) string { return "FILE:" + k.file(user, ".cache") }

// Kinit logs a user in, and returns the KRB5CCNAME=... that makes a command theirs.
func (k *KDC) Kinit(t testing.TB, user string) string {
	t.Helper()
	return k.kinit(t, user, k.Keytab(t, user))
}

func (k *KDC) kinit(t testing.TB, user, keytab string) string {
	t.Helper()
	k.cluster.Processes.Start(t, mitCommand(t, "kinit", "-k", "-t", keytab, "-c", k.cache(user), user)).Succeed(t)
	return "KRB5CCNAME=" + k.cache(user)
}

// KinitPartner is Kinit for a user of a second realm, which the cluster's trusts. It makes that
// realm and restarts the KDC, and so works once.
func (k *KDC) KinitPartner(t testing.TB, user string) string {
	t.Helper()
	user += "@" + PartnerRealm
	keytab, trust := k.file(user, ".keytab"), "addprinc -pw not-a-secret krbtgt/"+Realm+"@"+PartnerRealm
	k.cluster.Processes.Start(t, mitCommand(t, "kdb5_util", "-r", PartnerRealm, "create", "-s", "-P", "not-a-secret")).Succeed(t)
	k.Admin(t, trust)
	for _, command := range []string{trust, "addprinc -randkey " + user, "ktadd -k " + keytab + " " + user} {
		k.Admin(t, "-r "+PartnerRealm+" "+command)
	}
	k.Stop(t)
	k.launch(t, "-r", Realm, "-r", PartnerRealm)
	return k.kinit(t, user, keytab)
}

// NoTicket is like Kinit for somebody who has not logged in.
func (k *KDC) NoTicket() string { return "KRB5CCNAME=" + filepath.Join(k.dir, "no-ticket") }
