// Package proto is the root of everything that travels between YARN's daemons
// and their clients. It has no code of its own:
//
//   - schema holds the .proto files, and yarnpb the messages generated from them.
//   - rpc is Hadoop's RPC protocol, version 9: server, client and authentication.
//   - yarn names the methods of YARN's six protocols and has a client for each.
//   - token issues and verifies YARN's tokens.
//   - credentials reads and writes the file in which tokens reach a container.
//
// After changing a .proto file, run "go generate ./proto/...".
package proto

//go:generate go run -C gen . ..
