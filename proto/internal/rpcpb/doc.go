// Package rpcpb holds the headers and SASL messages of Hadoop RPC, generated
// from the files in proto/schema.
package rpcpb
