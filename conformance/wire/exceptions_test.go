//go:build conformance

package wire

import (
	"archive/zip"
	"io/fs"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/internal/stock"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
)

// A client loads an exception by its name, so a misspelt one changes what it does.
func TestOurExceptionsExistInHadoop(t *testing.T) {
	t.Parallel()
	for jar, classes := range map[string][]rpc.Class{
		"common": {rpc.InvalidToken, rpc.AccessControl, rpc.Retriable, rpc.Standby, yarn.ServiceFailed, yarn.HealthCheckFailed},
		"yarn-api": {
			rpc.YarnException, yarn.ApplicationNotFound, yarn.ApplicationAttemptNotFound, yarn.ContainerNotFound,
			yarn.ApplicationMasterNotRegistered, yarn.InvalidApplicationMasterRequest, yarn.InvalidResourceRequest,
			yarn.InvalidLabelResourceRequest, yarn.InvalidResourceBlacklistRequest, yarn.InvalidContainerRelease,
			yarn.InvalidContainer, yarn.InvalidAuxService, yarn.FeatureNotEnabled, yarn.NMNotYetReady,
		},
	} {
		archive, err := zip.OpenReader(product.HadoopJar(t, jar))
		require.NoError(t, err)
		for _, class := range classes {
			_, err := fs.Stat(archive, strings.ReplaceAll(string(class), ".", "/")+".class")
			assert.NoError(t, err)
		}
		require.NoError(t, archive.Close())
	}
}

// With Hadoop's own answer the command would retry for 15 minutes, and the wait
// for its end would fail.
func TestAStockClientDoesNotRetryAnUnknownMethod(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	server := rpc.NewServer(rpc.ServerOptions{})
	defer server.Close()
	server.Refuse(yarn.ClientProtocol, "anotherMethod", rpc.YarnException)
	listener, err := net.Listen("tcp", c.RM.ClientAddress)
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()

	result := stock.Yarn(t, c, "application", "-list").Wait(t)
	assert.NotZero(t, result.Exit)
	assert.Contains(t, result.Stderr, `YarnException: unknown method "getApplications"`)
	assert.NotContains(t, result.Stderr, "Retrying")
}
