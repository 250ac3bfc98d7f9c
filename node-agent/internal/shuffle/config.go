package shuffle

import (
	"math"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const (
	portKey           = "mapreduce.shuffle.port"
	keepAliveKey      = "mapreduce.shuffle.connection-keep-alive.enable"
	idleTimeoutKey    = "mapreduce.shuffle.connection-keep-alive.timeout"
	maxConnectionsKey = "mapreduce.shuffle.max.connections"
	tlsKey            = "mapreduce.shuffle.ssl.enabled"
)

// Config says where the service listens and what it serves.
type Config struct {
	Host      string // empty for every interface
	Port      int    // 0 for a free one
	Confined  bool   // to this machine, whatever the Host
	LocalDirs []string
	// KeepAlive keeps every connection open, and not only those that ask.
	KeepAlive   bool
	IdleTimeout time.Duration
	// MaxConnections limits the fetches in flight; 0 means no limit.
	MaxConnections int
	// Recovered applications are known before the first request is answered. A
	// refusal would count against their maps as a failed fetch.
	Recovered []App
	Logger    hclog.Logger
}

// ReadConfig reads the mapreduce.shuffle keys. The caller fills in the rest.
func ReadConfig(site *siteconf.Conf) (Config, error) {
	r := site.Reader()
	config := Config{
		Port:           r.Int(portKey),
		KeepAlive:      r.Bool(keepAliveKey),
		IdleTimeout:    max(r.Duration(idleTimeoutKey, time.Second), time.Second),
		MaxConnections: r.Int(maxConnectionsKey),
	}
	if config.Port < 0 || config.Port > math.MaxUint16 {
		r.Failf(portKey, "%d is not a port", config.Port)
	}
	if r.Bool(tlsKey) {
		r.Failf(tlsKey, "encrypted shuffle is not supported; keep the NodeManager on this node")
	}
	return config, r.Err()
}
