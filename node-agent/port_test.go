package nodeagent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
)

func TestThePortInsistsOnTheSitesProtection(t *testing.T) {
	n := startNode(t, props{"hadoop.rpc.protection": "privacy"})
	start := func(level rpc.Protection) error {
		client := rpc.NewClient(n.agent.NodeID(), rpc.ClientOptions{User: "am", Token: n.nmToken(attempt), Protection: []rpc.Protection{level}})
		defer client.Close()
		return n.send(yarn.ContainersClient{Client: client}, n.sign(n.grant()), n.script(`true`))
	}
	assert.ErrorContains(t, start(rpc.Authentication), "protection")
	assert.NoError(t, start(rpc.Privacy))
}

func TestThePortKeepsToTheServicePolicy(t *testing.T) {
	const key = "security.containermanagement.protocol.hosts.blocked"
	n := startNode(t, props{"hadoop.security.authorization": "true", key: "127.0.0.1"})
	assert.ErrorContains(t, n.send(n.am(), n.sign(n.grant()), n.script(`true`)), key)
}
