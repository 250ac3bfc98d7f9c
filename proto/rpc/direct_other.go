//go:build !linux || race

package rpc

import "net"

func direct(socket net.Conn) net.Conn { return socket }
