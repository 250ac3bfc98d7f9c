package shuffle

import (
	"math"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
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
		Port:           r.Int(keys.ShufflePort),
		KeepAlive:      r.Bool(keys.ShuffleKeepAlive),
		IdleTimeout:    max(r.Duration(keys.ShuffleKeepAliveTimeout), time.Second),
		MaxConnections: r.Int(keys.ShuffleMaxConnections),
	}
	if config.Port < 0 || config.Port > math.MaxUint16 {
		r.Failf(keys.ShufflePort, "%d is not a port", config.Port)
	}
	if r.Bool(keys.ShuffleTLS) {
		r.Failf(keys.ShuffleTLS, "encrypted shuffle is not supported; keep the NodeManager on this node")
	}
	return config, r.Err()
}
