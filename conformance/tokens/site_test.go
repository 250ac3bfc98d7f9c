//go:build conformance

package tokens

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const (
	rm = "yarn.resourcemanager."
	// user has an account on every machine, which an agent that is root needs.
	user = "nobody"
)

// site is a secure cluster on which commands, and the test itself, are the user.
type site struct {
	*cluster.Cluster
	conf  *siteconf.Conf
	login *security.Login
	// secrets are those that the test has come across.
	secrets secrets
}

func start(t *testing.T, options cluster.Options) *site {
	t.Helper()
	options.Secure, options.LogLevel = true, "trace"
	options.Core = cluster.Merge(options.Core, cluster.Site{"hadoop.proxyuser." + user + ".hosts": "*", "hadoop.proxyuser." + user + ".users": "bob"})
	s := &site{Cluster: cluster.Start(t, options), secrets: secrets{}}
	var err error
	s.conf, err = siteconf.Load(s.Conf)
	require.NoError(t, err)
	t.Setenv("KRB5_CONFIG", s.KDC.Config)
	cache := s.KDC.Kinit(t, user)
	s.Processes.Env = append(s.Processes.Env, cache)
	t.Setenv("KRB5CCNAME", strings.TrimPrefix(cache, "KRB5CCNAME="))
	s.login, err = security.AsUser(s.conf)
	require.NoError(t, err)
	return s
}

// dial connects with the token alone, or if that is nil with the user's ticket.
func (s *site) dial(t *testing.T, address string, token *yarnpb.Token) *rpc.Client {
	options := s.login.Client(rpc.ClientOptions{})
	if token != nil {
		options.Token, options.Kerberos = token, nil
		s.secrets.addToken(token)
	}
	client := rpc.NewClient(address, options)
	t.Cleanup(client.Close)
	return client
}

func (s *site) client(t *testing.T, token *yarnpb.Token) yarn.ApplicationClient {
	return yarn.ApplicationClient{Client: s.dial(t, s.RM.ClientAddress, token)}
}

// asBob is the user's client as a proxy for another.
func (s *site) asBob(t *testing.T) yarn.ApplicationClient {
	client := rpc.NewClient(s.RM.ClientAddress, s.login.Client(rpc.ClientOptions{User: "bob", RealUser: s.login.Principal()}))
	t.Cleanup(client.Close)
	return yarn.ApplicationClient{Client: client}
}

func (s *site) hdfs(t *testing.T) *hdfs.Client {
	t.Helper()
	client, err := hadoopfs.Connect(t.Context(), s.conf, "", hadoopfs.Identity{})
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func (s *site) write(t *testing.T, name, text string) {
	t.Helper()
	file, err := s.hdfs(t).Create(name)
	require.NoError(t, err)
	_, err = file.Write([]byte(text))
	require.NoError(t, err)
	s.Await(t, "HDFS to close "+name, func() bool { return file.Close() == nil })
}

// hdfsToken returns a new token of the user's.
func (s *site) hdfsToken(t *testing.T, renewer string) *yarnpb.Token {
	t.Helper()
	token, err := hadoopfs.FetchToken(t.Context(), s.conf, "", hadoopfs.Identity{}, renewer)
	require.NoError(t, err)
	s.secrets.addToken(token)
	return token
}

func holding(tokens ...*yarnpb.Token) *credentials.Credentials {
	held := &credentials.Credentials{}
	for _, token := range tokens {
		held.SetToken(token.GetKind(), token)
	}
	return held
}

// tryHDFS returns the NameNode's verdict on a token.
func (s *site) tryHDFS(t *testing.T, token *yarnpb.Token) string {
	client, err := hadoopfs.Connect(t.Context(), s.conf, "", hadoopfs.Identity{User: user, Tokens: holding(token)})
	if err == nil {
		defer client.Close()
		_, err = client.Stat("/")
	}
	switch {
	case err == nil:
		return "valid"
	case strings.Contains(err.Error(), "has expired"):
		return "expired"
	case strings.Contains(err.Error(), "can't be found in cache"):
		return "cancelled"
	}
	return err.Error()
}

// share puts a directory of the cache where the user's containers can reach it,
// wherever the cache may be.
func (s *site) share(t *testing.T, dir string) string {
	t.Helper()
	shared := filepath.Join(s.Dir, "shared-"+filepath.Base(dir))
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		to := filepath.Join(shared, strings.TrimPrefix(path, dir))
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(to, 0o755)
		case os.Link(path, to) == nil:
			return nil
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(to, data, 0o755)
	}))
	return shared
}

// amCredentials is attemptCredentials for an application's first attempt.
func (s *site) amCredentials(t *testing.T, app string) *credentials.Credentials {
	t.Helper()
	id, err := yarnid.ParseApp(app)
	require.NoError(t, err)
	return s.attemptCredentials(t, yarnid.Attempt{App: id, Number: 1})
}

// attemptCredentials waits for an attempt's AM to start, and reads what it was given.
func (s *site) attemptCredentials(t *testing.T, attempt yarnid.Attempt) *credentials.Credentials {
	t.Helper()
	app, container := attempt.App.String(), fmt.Sprintf("container_*_%02d_000001", attempt.Number)
	var held *credentials.Credentials
	s.AwaitApp(t, app, "its AM's tokens", func(cluster.App) bool {
		files, _ := filepath.Glob(filepath.Join(s.Dir, "node*/local/usercache", user, "appcache", app, container, "container_tokens"))
		for _, file := range files {
			data, _ := os.ReadFile(file) // It may be half written.
			held, _ = credentials.Parse(data)
		}
		return held != nil && len(held.Tokens) > 0
	})
	s.secrets.addCredentials(held)
	return held
}

func failure[T any](_ T, err error) error { return err }
