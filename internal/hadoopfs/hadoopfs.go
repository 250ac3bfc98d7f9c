// Package hadoopfs reaches files as a Hadoop client does: by URI, on local disk
// or on HDFS, with the site's client settings.
package hadoopfs

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/fairisle/fairisle/internal/siteconf"
)

const (
	defaultPort = "8020"
	dialTimeout = 20 * time.Second
	// callTimeout bounds one NameNode call, and the whole of a ReadFile.
	callTimeout = time.Minute
)

// Location is a parsed URI.
type Location struct {
	// Scheme is in lower case, and empty for a plain path.
	Scheme string
	// Authority is host, host:port or a nameservice. It may be empty.
	Authority string
	Path      string
}

// Parse splits a URI as Hadoop's Path does, in which %, ? and # are ordinary
// characters.
func Parse(uri string) Location {
	scheme, rest, found := strings.Cut(uri, ":")
	if !found || strings.Contains(scheme, "/") {
		return Location{Path: uri}
	}
	l := Location{Scheme: strings.ToLower(scheme), Path: rest}
	if rest, found := strings.CutPrefix(rest, "//"); found {
		authority, path, _ := strings.Cut(rest, "/")
		l.Authority, l.Path = authority, "/"+path
	}
	return l
}

// Dial connects to the HDFS that a URI's authority names; an empty one stands
// for fs.defaultFS. An empty user is $HADOOP_USER_NAME or the process's own.
// The caller closes the client.
func Dial(conf *siteconf.Conf, authority, user string) (*hdfs.Client, error) {
	options, err := ClientOptions(conf, authority, user)
	if err != nil {
		return nil, err
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, fmt.Errorf("connecting to HDFS at %s: %w", strings.Join(options.Addresses, ", "), err)
	}
	return client, nil
}

// ClientOptions returns the options that Dial connects with.
func ClientOptions(conf *siteconf.Conf, authority, user string) (hdfs.ClientOptions, error) {
	addresses, err := nameNodes(conf, authority)
	if err != nil {
		return hdfs.ClientOptions{}, err
	}
	if key := "hadoop.security.authentication"; !strings.EqualFold(conf.Get(key), "simple") {
		return hdfs.ClientOptions{}, conf.Errorf(key, "HDFS can be reached with simple authentication only")
	}
	options := hdfs.ClientOptionsFromConf(hadoopconf.HadoopConf{
		"dfs.data.transfer.protection": strings.Join(conf.List("dfs.data.transfer.protection"), ","),
		"dfs.encrypt.data.transfer":    conf.Get("dfs.encrypt.data.transfer"),
	})
	options.Addresses = addresses
	options.User = cmp.Or(user, os.Getenv("HADOOP_USER_NAME"), siteconf.UserName())
	options.UseDatanodeHostname = conf.Bool("dfs.client.use.datanode.hostname")
	options.DatanodeRecovery = true
	options.NamenodeDialFunc = (&net.Dialer{Timeout: dialTimeout}).DialContext
	options.DatanodeDialFunc = options.NamenodeDialFunc
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = callTimeout, callTimeout
	return options, nil
}

// nameNodes returns the addresses behind an authority: each member of an HA
// nameservice, or the one NameNode.
func nameNodes(conf *siteconf.Conf, authority string) ([]string, error) {
	if authority == "" {
		fs := Parse(conf.Get("fs.defaultFS"))
		if fs.Scheme != "hdfs" || fs.Authority == "" {
			return nil, conf.Errorf("fs.defaultFS", "it is not an HDFS, so an hdfs: URI must name its NameNode")
		}
		authority = fs.Authority
	}
	// Hadoop's clients may add the default port to a nameservice.
	service := strings.TrimSuffix(authority, ":"+defaultPort)
	prefix := "dfs.namenode.rpc-address." + service
	var addresses []string
	for _, id := range conf.List("dfs.ha.namenodes." + service) {
		address := conf.Get(prefix + "." + id)
		if address == "" {
			return nil, conf.Errorf("dfs.ha.namenodes."+service, "it names %s, but %s.%s is not set", id, prefix, id)
		}
		addresses = append(addresses, withPort(address))
	}
	if len(addresses) == 0 {
		addresses = append(addresses, withPort(cmp.Or(conf.Get(prefix), authority)))
	}
	return addresses, nil
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return net.JoinHostPort(strings.Trim(address, "[]"), defaultPort)
	}
	return address
}

// ReadFile returns up to limit bytes of a file. A plain path is on local disk.
// A missing file gives an error that matches fs.ErrNotExist.
func ReadFile(conf *siteconf.Conf, uri string, limit int64) ([]byte, error) {
	switch l := Parse(uri); l.Scheme {
	case "", "file":
		file, err := os.Open(l.Path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, limit))
	case "hdfs":
		return readHDFS(conf, l, limit)
	default:
		return nil, fmt.Errorf("cannot read %s: the file system %s: is not supported, only file: and hdfs: are", uri, l.Scheme)
	}
}

func readHDFS(conf *siteconf.Conf, l Location, limit int64) ([]byte, error) {
	client, err := Dial(conf, l.Authority, "")
	if err != nil {
		return nil, err
	}
	defer client.Close()
	file, err := client.Open(l.Path)
	if err != nil {
		return nil, fmt.Errorf("on HDFS: %w", err)
	}
	defer file.Close()
	if err := file.SetDeadline(time.Now().Add(callTimeout)); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(file, limit))
}
