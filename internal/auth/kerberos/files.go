package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

var errMalformed = errors.New("it is malformed")

// guarded runs a parser of gokrb5's, several of which index past the end of short input.
func guarded(parse func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	return parse()
}

func readKeytab(path string) (*keytab.Keytab, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the keytab: %w", err)
	}
	keys := keytab.New()
	// The library's errors quote the file, keys and all.
	if guarded(func() error { return keys.Unmarshal(data) }) != nil {
		return nil, fmt.Errorf("%s is not a keytab, or is cut short", path)
	}
	return keys, nil
}

// KeytabPrincipals lists, sorted, those for whom a keytab holds a key.
func KeytabPrincipals(path string) ([]string, error) {
	keys, err := readKeytab(path)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range keys.Entries {
		names = append(names, entry.Principal.String())
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// cachePath finds the file that kinit writes.
func (c *Config) cachePath() (string, error) {
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	configured := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir()).Replace(c.setting("default_ccache_name"))
	name := cmp.Or(os.Getenv("KRB5CCNAME"), configured, usual)
	switch kind, rest, typed := strings.Cut(name, ":"); {
	case !typed || filepath.IsAbs(name):
		return name, nil
	case kind == "FILE" || kind == "DIR" && strings.HasPrefix(rest, ":"):
		return strings.TrimPrefix(rest, ":"), nil
	case kind == "DIR":
		primary, _ := os.ReadFile(filepath.Join(rest, "primary")) // Without one, the name is tkt.
		return filepath.Join(rest, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	// Java reads only files too, so Hadoop's users may have one in the usual place.
	if _, err := os.Stat(usual); err == nil && name == configured {
		return usual, nil
	}
	return "", fmt.Errorf("the ticket cache %s is not a file, and only files can be read: export KRB5CCNAME=FILE:%s and run kinit", name, usual)
}

func readCache(path string) (*credentials.CCache, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no Kerberos ticket in %s: run kinit", path)
	} else if err != nil {
		return nil, fmt.Errorf("reading the ticket cache: %w", err)
	}
	cache := new(credentials.CCache)
	if guarded(func() error { return cache.Unmarshal(slices.Clip(data)) }) != nil {
		return nil, fmt.Errorf("%s is not a ticket cache, or is cut short: run kinit", path)
	}
	return cache, nil
}
