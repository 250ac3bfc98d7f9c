package nodeagent

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/auth/loopback"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/shuffle"
	"github.com/fairisle/fairisle/node-agent/internal/state"
	"github.com/fairisle/fairisle/proto/yarnconv"
)

type listeners struct{ rpc, http net.Listener }

// listen opens the ports. Where the site leaves one to chance it tries the last
// agent's first, because the cluster knows running containers by those ports.
func (a *Agent) listen(ctx context.Context, apps map[yarnid.App]state.App) (ports listeners, err error) {
	defer func() {
		for _, listener := range []net.Listener{ports.rpc, ports.http} {
			if err != nil && listener != nil {
				_ = listener.Close()
			}
		}
		if err != nil && a.shuffle != nil {
			_ = a.shuffle.Close()
		}
	}()
	last := a.store.Node().Ports
	if ports.rpc, err = listenAgain(ctx, a.settings.RPCAddress, a.settings.RPCConfined, last["rpc"]); err != nil {
		return ports, fmt.Errorf("yarn.nodemanager.address: %w", err)
	}
	if ports.http, err = listenAgain(ctx, a.settings.HTTPAddress, a.settings.HTTPConfined, last["http"]); err != nil {
		return ports, fmt.Errorf("%s: %w", a.settings.HTTPKey, err)
	}
	a.node, a.httpPort = yarnconv.NodePB(canonicalName(ctx, a.settings.Host), int32(portOf(ports.rpc))), portOf(ports.http)
	bound := map[string]int{"rpc": portOf(ports.rpc), "http": a.httpPort}
	if a.settings.Shuffle != nil {
		if err := a.startShuffle(apps, last["shuffle"]); err != nil {
			return ports, fmt.Errorf("mapreduce.shuffle.port: %w", err)
		}
		bound["shuffle"] = int(binary.BigEndian.Uint32(a.shuffle.Metadata()))
	}
	if err := ctx.Err(); err != nil {
		return ports, err
	}
	return ports, a.store.UpdateNode(func(n *state.Node) { n.Ports = bound })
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

func (a *Agent) startShuffle(apps map[yarnid.App]state.App, lastPort int) (err error) {
	config := *a.settings.Shuffle
	config.Logger = a.log
	for id, app := range apps {
		if app.ShuffleSecret != nil {
			config.Recovered = append(config.Recovered, shuffle.App{ID: id, User: app.User, ServiceData: app.ShuffleSecret})
		}
	}
	if again := config; config.Port == 0 && lastPort != 0 {
		again.Port = lastPort
		if a.shuffle, err = shuffle.Start(again); err == nil {
			return nil
		}
	}
	a.shuffle, err = shuffle.Start(config)
	return err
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
