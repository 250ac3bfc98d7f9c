package pbwire_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/pbwire"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestWritesWhatTheGeneratedCodeDoes(t *testing.T) {
	for _, size := range []int{0, 1, 114, 115, 116, 127, 128, 16369, 16370, 16384, 1 << 21} {
		host := strings.Repeat("h", size)
		want, err := proto.Marshal(&yarnpb.NodeStatus{
			NodeId: &yarnpb.NodeId{Host: &host, Port: new(int32(-1))}, NodeHealthStatus: &yarnpb.NodeHealthStatus{HealthReport: &host},
		})
		require.NoError(t, err)
		b, start := pbwire.Open(nil, 1)
		b = pbwire.Close(pbwire.Int(pbwire.Text(b, 1, host), 2, int32(-1)), start)
		b, start = pbwire.Open(b, 4)
		b, err = proto.MarshalOptions{}.MarshalAppend(b, &yarnpb.NodeHealthStatus{HealthReport: &host})
		require.NoError(t, err)
		assert.Equal(t, want, pbwire.Close(b, start))
	}
}

func TestReadsEachKindOfField(t *testing.T) {
	url := strings.Repeat("u", 200)
	b, err := proto.Marshal(&yarnpb.AllocateRequest{ResponseId: new(int32(-7)), Progress: new(float32(0.5)), TrackingUrl: &url})
	require.NoError(t, err)
	r := pbwire.Read(b)
	require.True(t, r.Next())
	assert.Equal(t, []uint64{uint64(4<<pbwire.Field | pbwire.Varint), math.MaxUint64 - 6}, []uint64{uint64(r.Tag), r.Number})
	require.True(t, r.Next())
	assert.Equal(t, []uint64{uint64(5<<pbwire.Field | pbwire.Fixed32), uint64(math.Float32bits(0.5))}, []uint64{uint64(r.Tag), r.Number})
	require.True(t, r.Next())
	assert.Equal(t, 11<<pbwire.Field|pbwire.Bytes, r.Tag)
	assert.Equal(t, url, string(r.Text))
	assert.False(t, r.Next())
	assert.NoError(t, r.Err)
}

// A message without fields takes anything that is well formed.
func FuzzRefusesWhatTheGeneratedCodeDoes(f *testing.F) {
	for _, seed := range []string{"", "\x08\x01", "\x08", "\x00\x00", "\x0a\x02a", "\x0a\x01a\x10\x80", "\x0b\x0c", "\x0c\x00", "\x0d1234", "\x0f\x00", "\x80\x80\x80\x80\x10\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		r, again := pbwire.Read(message), ""
		for r.Next() {
			again += string(r.Encoded())
		}
		wellFormed := proto.Unmarshal(message, &yarnpb.SignalContainerResponse{}) == nil
		assert.Equal(t, wellFormed, r.Err == nil)
		assert.Equal(t, wellFormed, again == string(message))
	})
}
