// Package yarnconv converts between wire messages and the values that the
// daemons compute with. Functions named after a value read it from a message,
// and accept nil; those that end in PB make the message.
package yarnconv

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// App reads an application's id.
func App(id *yarnpb.ApplicationId) yarnid.App {
	return yarnid.App{Cluster: id.GetClusterTimestamp(), Seq: id.GetId()}
}

// Attempt reads an attempt's id.
func Attempt(id *yarnpb.ApplicationAttemptId) yarnid.Attempt {
	return yarnid.Attempt{App: App(id.GetApplicationId()), Number: id.GetAttemptId()}
}

// Container reads a container's id.
func Container(id *yarnpb.ContainerId) yarnid.Container {
	return yarnid.Container{Attempt: Attempt(id.GetAppAttemptId()), ID: id.GetId()}
}

// The messages of an id, and the numbers that they point to, are allocated in
// one piece: a reply can carry thousands of ids.

type appMessage struct {
	value yarnid.App
	pb    yarnpb.ApplicationId
}

func (m *appMessage) set(id yarnid.App) *yarnpb.ApplicationId {
	m.value = id
	m.pb.ClusterTimestamp, m.pb.Id = &m.value.Cluster, &m.value.Seq
	return &m.pb
}

type attemptMessage struct {
	app    appMessage
	number int32
	pb     yarnpb.ApplicationAttemptId
}

func (m *attemptMessage) set(id yarnid.Attempt) *yarnpb.ApplicationAttemptId {
	m.number = id.Number
	m.pb.ApplicationId, m.pb.AttemptId = m.app.set(id.App), &m.number
	return &m.pb
}

// AppPB writes an application's id.
func AppPB(id yarnid.App) *yarnpb.ApplicationId { return new(appMessage).set(id) }

// AttemptPB writes an attempt's id.
func AttemptPB(id yarnid.Attempt) *yarnpb.ApplicationAttemptId { return new(attemptMessage).set(id) }

// ContainerPB writes a container's id.
func ContainerPB(id yarnid.Container) *yarnpb.ContainerId {
	m := &struct {
		attempt attemptMessage
		number  int64
		pb      yarnpb.ContainerId
	}{number: id.ID}
	m.pb.AppAttemptId, m.pb.Id = m.attempt.set(id.Attempt), &m.number
	return &m.pb
}

// Node reads a node's id as Hadoop prints it: host:port, with no brackets.
func Node(id *yarnpb.NodeId) string {
	return id.GetHost() + ":" + strconv.Itoa(int(id.GetPort()))
}

// NodePB writes a node's id.
func NodePB(host string, port int32) *yarnpb.NodeId {
	return &yarnpb.NodeId{Host: &host, Port: &port}
}

// ParseNode is the reverse of Node.
func ParseNode(text string) (*yarnpb.NodeId, error) {
	colon := strings.LastIndexByte(text, ':')
	port, err := strconv.ParseUint(text[colon+1:], 10, 16)
	if colon < 1 || err != nil {
		return nil, fmt.Errorf("%q is not a node id such as host.example.com:8041", text)
	}
	return NodePB(text[:colon], int32(port)), nil
}

// PriorityPB writes a priority. Zero is written too, since Java reads an absent
// one as null.
func PriorityPB(priority int32) *yarnpb.Priority { return &yarnpb.Priority{Priority: &priority} }
