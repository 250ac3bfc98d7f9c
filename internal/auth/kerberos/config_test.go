package kerberos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// load writes files, in which @DIR@ is their directory, and reads krb5.conf.
func load(t *testing.T, files map[string]string) (*Config, error) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "d"), 0o700))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "@DIR@", dir)), 0o600))
	}
	t.Setenv("KRB5_CONFIG", filepath.Join(dir, "absent")+":"+filepath.Join(dir, "krb5.conf"))
	return LoadConfig()
}

const asSitesWriteIt = "\ufeff" + `# Managed centrally
includedir @DIR@/d/
includedir @DIR@/gone/
[logging]
 default = FILE:/var/log/krb5libs.log
[libdefaults]
	default_realm = SECOND.EXAMPLE
	dns_canonicalize_hostname = fallback
	dns_lookup_kdc = off
	qualify_shortname = ""
	clockskew = 120 ; seconds
	permitted_enctypes = DEFAULT -rc4
	v4_name_convert = {
		host = {
			rcmd = host
		}
	}
[realms]
CORP.EXAMPLE =
{
  kdc = kdc1.corp.example # primary
  kdc = tcp/kdc2.corp.example:750
  kdc = [2001:db8::1]
  auth_to_local = RULE:[2:$1;$2](^.*;admin$)s/;admin$//
  auth_to_local_names = {
    kdc = not-a-server
  }
}*
[domain_realm]
.lab.example = LAB.EXAMPLE
odd.lab.example = ODD.EXAMPLE
`

func TestAFileAsSitesWriteIt(t *testing.T) {
	c, err := load(t, map[string]string{
		"krb5.conf":       strings.ReplaceAll(asSitesWriteIt, "\n", "\r\n"),
		"d/realm.conf":    "[libdefaults]\ndefault_realm = CORP.EXAMPLE",
		"d/a.conf.rpmnew": "[libdefaults]\ndefault_realm = LEFTOVER",
	})
	require.NoError(t, err)
	assert.Equal(t, "CORP.EXAMPLE", c.DefaultRealm)
	assert.Equal(t, 2*time.Minute, c.skew)
	lib := c.library()
	assert.False(t, lib.LibDefaults.DNSLookupKDC)
	require.Len(t, lib.Realms, 1)
	assert.Equal(t, []string{"kdc1.corp.example:88", "kdc2.corp.example:750", "[2001:db8::1]:88"}, lib.Realms[0].KDC)
	for host, realm := range map[string]string{"N1.r2.lab.example": "LAB.EXAMPLE", "odd.lab.example": "ODD.EXAMPLE", "other": "CORP.EXAMPLE"} {
		assert.Equal(t, realm, c.RealmOf(host))
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[libdefaults]\nnonsense":         `krb5.conf:2: "nonsense" is not name = value`,
		"[libdefaults]\nclockskew = soon": `clockskew "soon"`,
		"include @DIR@/krb5.conf":         "nested more than",
		"include @DIR@/gone":              "no such file",
	} {
		_, err := load(t, map[string]string{"krb5.conf": text})
		assert.ErrorContains(t, err, want)
	}
	_, err := load(t, nil)
	assert.ErrorContains(t, err, "KRB5_CONFIG")
}

func TestWhereTheCacheIs(t *testing.T) {
	c, err := load(t, map[string]string{"krb5.conf": "[libdefaults]\ndefault_ccache_name = DIR:@DIR@/d", "d/primary": "tkt7\n"})
	require.NoError(t, err)
	for name, want := range map[string]string{"": "/d/tkt7", "/a:b": "/a:b", "FILE:/a": "/a", "DIR::/a/tkt1": "/a/tkt1"} {
		t.Setenv("KRB5CCNAME", name)
		path, err := c.cachePath()
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(path, want) && filepath.IsAbs(path), path)
	}
	t.Setenv("KRB5CCNAME", "KEYRING:persistent:1000")
	_, err = c.cachePath()
	assert.ErrorContains(t, err, "export KRB5CCNAME=FILE:")
}
