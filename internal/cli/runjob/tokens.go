package runjob

import (
	"context"
	"net"

	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/internal/logfile/logarchive"
	"github.com/fairisle/fairisle/proto/credentials"
)

// logCredentials returns what nodes need in order to upload the job's logs as its
// user. That is nothing, unless they go to a Kerberos HDFS.
func logCredentials(ctx context.Context, cluster *rmclient.Client) ([]byte, error) {
	conf := cluster.Conf
	if !cluster.Login.Secure() || !conf.Bool(keys.LogAggregation) {
		return nil, nil
	}
	place, err := logarchive.Locate(conf)
	if err != nil || place.Location.Scheme != "hdfs" {
		return nil, err
	}
	renewer, err := principal.Parse(conf.Get(keys.RMPrincipal))
	if err != nil {
		return nil, err
	}
	// The client exists, so there is an address, and it can be read.
	host, _, _ := net.SplitHostPort(conf.Reader().ResourceManagers(keys.RMAddress)[0])
	ctx, cancel := context.WithTimeout(ctx, rmclient.Timeout)
	defer cancel()
	token, err := hadoopfs.FetchToken(ctx, conf, place.Location.Authority, hadoopfs.Identity{Login: cluster.Login}, renewer.On(host).String())
	if err != nil {
		return nil, err
	}
	var held credentials.Credentials
	held.SetToken(token.GetService(), token)
	return held.Bytes(), nil
}
