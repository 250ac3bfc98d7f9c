package nodeagent

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/loopback"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/settings"
	"github.com/fairisle/fairisle/node-agent/internal/shuffle"
	"github.com/fairisle/fairisle/node-agent/internal/state"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// ports are where the agent listens.
type ports struct {
	rpc, http net.Listener
	// shuffle is nil unless the site has turned it on.
	shuffle *shuffle.Service
	node    *yarnpb.NodeId
}

// listen opens the ports. Where the site leaves one to chance it tries the last
// agent's first, because the cluster knows running containers by those ports.
func listen(ctx context.Context, s *settings.Settings, store *state.Store, apps map[yarnid.App]state.App, log hclog.Logger) (_ *ports, err error) {
	closeOnFailure := func(port io.Closer) {
		if err != nil {
			_ = port.Close()
		}
	}
	last := store.Node().Ports
	rpc, err := listenAgain(ctx, s.RPCAddress, s.RPCConfined, last["rpc"])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", keys.NodeAddress, err)
	}
	defer closeOnFailure(rpc)
	http, err := listenAgain(ctx, s.HTTPAddress, s.HTTPConfined, last["http"])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.HTTPKey, err)
	}
	defer closeOnFailure(http)
	node := yarnconv.NodePB(canonicalName(ctx, s.Host), int32(portOf(rpc)))
	bound := map[string]int{"rpc": portOf(rpc), "http": portOf(http)}
	var service *shuffle.Service
	if s.Shuffle != nil {
		if service, err = startShuffle(*s.Shuffle, apps, last["shuffle"], log); err != nil {
			return nil, fmt.Errorf("%s: %w", keys.ShufflePort, err)
		}
		defer closeOnFailure(service)
		bound["shuffle"] = int(binary.BigEndian.Uint32(service.Metadata()))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &ports{rpc, http, service, node}, store.UpdateNode(func(n *state.Node) { n.Ports = bound })
}

func listenAgain(ctx context.Context, address string, confined bool, lastPort int) (net.Listener, error) {
	if host, port, _ := net.SplitHostPort(address); port == "0" && lastPort != 0 {
		if listener, err := loopback.Listen(ctx, net.JoinHostPort(host, strconv.Itoa(lastPort)), confined); err == nil {
			return listener, nil
		}
	}
	return loopback.Listen(ctx, address, confined)
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func startShuffle(config shuffle.Config, apps map[yarnid.App]state.App, lastPort int, log hclog.Logger) (*shuffle.Service, error) {
	config.Logger = log
	for id, app := range apps {
		if app.ShuffleSecret != nil {
			config.Recovered = append(config.Recovered, shuffle.App{ID: id, User: app.User, ServiceData: app.ShuffleSecret})
		}
	}
	if again := config; config.Port == 0 && lastPort != 0 {
		again.Port = lastPort
		if service, err := shuffle.Start(again); err == nil {
			return service, nil
		}
	}
	return shuffle.Start(config)
}

// canonicalName finds the name that a NodeManager would register under, since
// include files and HDFS's block locations use it: the reverse look-up of the
// host's address, if that leads back to the address.
func canonicalName(ctx context.Context, host string) string {
	if ip := net.ParseIP(host); ip != nil && ip.IsUnspecified() {
		if name, err := os.Hostname(); err == nil {
			host = name
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	ips, err := net.DefaultResolver.LookupIP(ctx, "ip4", host)
	if err != nil {
		return host
	}
	if ips[0].IsLoopback() && !ips[0].Equal(net.IPv4(127, 0, 0, 1)) {
		return host // only a name server could say more, and it knows nothing of this address
	}
	names, _ := net.DefaultResolver.LookupAddr(ctx, ips[0].String())
	if len(names) == 0 {
		return host
	}
	name := strings.TrimSuffix(names[0], ".")
	if back, _ := net.DefaultResolver.LookupIP(ctx, "ip4", name); !slices.ContainsFunc(back, ips[0].Equal) {
		return host
	}
	return name
}
