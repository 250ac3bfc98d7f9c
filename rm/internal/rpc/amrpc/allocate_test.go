package amrpc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

func TestAppendedCompletionsAreThoseOfTheGeneratedCode(t *testing.T) {
	id := yarnid.Container{Attempt: yarnid.Attempt{App: yarnid.App{Cluster: 1700000000000, Seq: 3}, Number: 1}, ID: 200}
	list := []cluster.Completion{{ID: id}, {ID: id, Exit: -102, Diagnostics: strings.Repeat("preempted ", 20)}}
	var want yarnpb.AllocateResponse
	for _, done := range list {
		want.CompletedContainerStatuses = append(want.CompletedContainerStatuses, &yarnpb.ContainerStatus{
			ContainerId: yarnconv.ContainerPB(id), State: yarnpb.ContainerState_C_COMPLETE.Enum(), Diagnostics: &done.Diagnostics, ExitStatus: &done.Exit,
		})
	}
	encoded, err := proto.Marshal(&want)
	require.NoError(t, err)
	assert.Equal(t, encoded, appendCompletions(nil, list))
}
