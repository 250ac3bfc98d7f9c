package logagg

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/yarnid"
)

const (
	appID      = "application_1700000000000_10042"
	container1 = "container_1700000000000_10042_01_000001"
	container2 = "container_e01_1700000000000_10042_01_000002"
	appDir     = "alice/bucket-logs-tfile/0042/" + appID
)

type fixture struct {
	*Aggregator
	t        *testing.T
	app      App
	remote   string
	warnings *bytes.Buffer
}

// newFixture aggregates from two disks to a directory that is not there yet.
func newFixture(t *testing.T, props map[string]string) *fixture {
	f := &fixture{t: t, remote: filepath.Join(t.TempDir(), "var", "logs"), warnings: &bytes.Buffer{}}
	all := map[string]string{keys.LogAggregation.Name(): "true", keys.RemoteLogDir.Name(): f.remote}
	for key, value := range props {
		all[key] = strings.ReplaceAll(value, "REMOTE", f.remote)
	}
	var err error
	f.Aggregator, err = New(siteconf.FromMap(all), nil, nil, hclog.New(&hclog.LoggerOptions{Output: f.warnings}))
	require.NoError(t, err)
	f.pauses = []time.Duration{0}
	f.app = App{
		ID: yarnid.App{Cluster: 1700000000000, Seq: 10042}, User: "alice", Node: "host:8041",
		LogDirs: []string{t.TempDir(), t.TempDir()},
	}
	return f
}

func (f *fixture) log(disk int, container, name, text string) string {
	path := filepath.Join(f.app.LogDirs[disk], appID, container, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (f *fixture) upload() string {
	require.NoError(f.t, f.Upload(f.t.Context(), f.app))
	file, err := os.ReadFile(filepath.Join(f.remote, appDir, "host_8041"))
	require.NoError(f.t, err)
	return string(file)
}

// record is a small TFile record: the key's length, the key, one chunk and the end mark.
func record(key, value string) string {
	return string([]byte{byte(len(key) + 2), 0, byte(len(key))}) + key + string([]byte{byte(-len(value))}) + value + "\x00"
}

func TestTheFileHoldsTheApplicationThenEachContainerInOrder(t *testing.T) {
	f := newFixture(t, nil)
	f.app.ACLs = map[string]string{"VIEW_APP": "bob", "MODIFY_APP": " "}
	f.log(0, container2, "stdout", "two")
	f.log(0, container1, "stdout", "out")
	local := f.log(1, container1, "stderr", "")
	assert.Contains(t, f.upload(), record("VERSION", "\x00\x00\x00\x01")+
		record("APPLICATION_ACL", "\x00\x0aMODIFY_APP\x00\x01 \x00\x08VIEW_APP\x00\x03bob")+
		record("APPLICATION_OWNER", "\x00\x05alice")+
		record(container1, "\x00\x06stderr\x00\x010"+"\x00\x06stdout\x00\x013out")+
		record(container2, "\x00\x06stdout\x00\x013two"))
	assert.FileExists(t, local)
	assert.Empty(t, f.warnings.String())
}

func TestNamesAreEncodedAsJavaDoes(t *testing.T) {
	assert.Equal(t, "000e61c080c3a9e697a5eda0bdedb880", hex.EncodeToString(javaString("a\x00é日😀")))
	assert.ErrorContains(t, writeStrings(io.Discard, strings.Repeat("x", 1<<16)), "longer than")
}

func TestModesAreHadoops(t *testing.T) {
	f := newFixture(t, nil)
	f.log(0, container1, "stdout", "out")
	f.upload()
	for name, want := range map[string]string{
		".": "dtrwxrwxrwx", "alice": "drwxrwx---", appDir: "drwxrwx---", appDir + "/host_8041": "-rw-r-----",
	} {
		info, err := os.Stat(filepath.Join(f.remote, name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().String(), name)
	}
}

func TestOnlyWantedPlainFilesAreUploaded(t *testing.T) {
	f := newFixture(t, nil)
	f.app.Include, f.app.Exclude = "std|log", `\.old$`
	stdout := f.log(0, container1, "stdout", "kept")
	f.log(0, container1, "stdout.old", "dropped")
	f.log(0, container1, "heap.hprof", "dropped")
	f.log(0, container1, "logs/stderr", "dropped")
	other := f.log(0, "elsewhere", "stdout", "dropped")
	require.NoError(t, os.Symlink(other, stdout+".link"))
	require.NoError(t, os.Symlink(filepath.Dir(other), filepath.Join(f.app.LogDirs[0], appID, container2)))
	file := f.upload()
	assert.Contains(t, file, "kept")
	assert.NotContains(t, file, "dropped")

	f.app.Exclude = "(?!std)"
	assert.ErrorContains(t, f.Upload(t.Context(), f.app), "exclude pattern")
}

func TestASecondUploadReplacesTheFirstAndWhatACrashLeft(t *testing.T) {
	f := newFixture(t, nil)
	f.log(0, container1, "stdout", "first")
	f.upload()
	temp := filepath.Join(f.remote, appDir, "host_8041.tmp")
	require.NoError(t, os.WriteFile(temp, []byte("half"), 0o600))
	f.log(0, container1, "stdout", "second")
	assert.Contains(t, f.upload(), "second")
	assert.NoFileExists(t, temp)

	// After a crash that follows the local deletion, the upload must stand.
	require.NoError(t, os.RemoveAll(filepath.Join(f.app.LogDirs[0], appID)))
	assert.Contains(t, f.upload(), "second")
}

func TestAFailedUploadLeavesTheLocalLogsAndNoPartialFile(t *testing.T) {
	f := newFixture(t, nil)
	local := f.log(0, container1, "stdout", "out")
	require.NoError(t, os.MkdirAll(filepath.Join(f.remote, appDir, "host_8041", "in the way"), 0o700))
	assert.ErrorContains(t, f.Upload(t.Context(), f.app), "uploading the logs of "+appID)
	assert.Equal(t, 1, strings.Count(f.warnings.String(), "tried again"))
	assert.FileExists(t, local)
	assert.NoFileExists(t, filepath.Join(f.remote, appDir, "host_8041.tmp"))
}

func TestAUserNameCannotLeaveTheRoot(t *testing.T) {
	f := newFixture(t, nil)
	f.log(0, container1, "stdout", "out")
	for _, f.app.User = range []string{"", ".", "..", "a/b"} {
		assert.ErrorContains(t, f.Upload(t.Context(), f.app), "cannot be the name of a file")
	}
	assert.NoDirExists(t, f.remote)
}

func TestCancellingEndsAnUploadToASilentNameNode(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	f := newFixture(t, map[string]string{"fs.defaultFS": "hdfs://" + listener.Addr().String()})
	f.log(0, container1, "stdout", "out")
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- f.Upload(ctx, f.app) }()

	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	cancel()
	err = <-result
	require.Error(t, err)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.NoDirExists(t, f.remote, "a plain path is on the default file system")
}

func TestThePathFollowsTheSitesKeys(t *testing.T) {
	for want, props := range map[string]map[string]string{
		"alice/bucket-yarn-tfile": {keys.RemoteLogDir.Name(): "file://REMOTE", keys.RemoteLogDirSuffix.Name(): "yarn"},
		"own/alice/bucket-t": {
			"yarn.log-aggregation.TFile.remote-app-log-dir":        "REMOTE/own",
			"yarn.log-aggregation.TFile.remote-app-log-dir-suffix": "t",
		},
		"alice/bucket-logs-old": {
			keys.LogFormats.Name():                           "Old",
			"yarn.log-aggregation.file-controller.Old.class": "org.apache.LogAggregationTFileController",
		},
	} {
		f := newFixture(t, props)
		f.log(0, container1, "stdout", "out")
		require.NoError(t, f.Upload(t.Context(), f.app))
		assert.FileExists(t, filepath.Join(f.remote, want, "0042", appID, "host_8041"))
	}
}

func TestUnsupportedSettingsAreNamed(t *testing.T) {
	for _, setting := range [][2]string{
		{keys.LogFormats.Name(), "IFile,TFile"}, {keys.LogCompression.Name(), "lzo"},
		{keys.LogRollInterval.Name(), "3600"}, {keys.LogPolicy.Name(), "org.apache.AMOnlyLogAggregationPolicy"}, {keys.RemoteLogDir.Name(), "s3a://bucket/logs"},
	} {
		assert.Contains(t, newFixture(t, map[string]string{setting[0]: setting[1]}).warnings.String(), setting[0])
	}
	f := newFixture(t, map[string]string{keys.RemoteLogDir.Name(): "s3a://bucket/logs"})
	f.log(0, container1, "stdout", "out")
	assert.ErrorIs(t, f.Upload(t.Context(), f.app), errors.ErrUnsupported)

	_, err := New(siteconf.FromMap(map[string]string{keys.LogAggregation.Name(): "true", keys.LogFormats.Name(): "IFile"}), nil, nil, hclog.NewNullLogger())
	assert.ErrorContains(t, err, keys.LogFormats.Name()+": the agent writes only TFile")
	_, err = New(siteconf.FromMap(map[string]string{keys.LogAggregation.Name(): "true", keys.RemoteLogDir.Name(): "logs"}), nil, nil, hclog.NewNullLogger())
	assert.ErrorContains(t, err, keys.RemoteLogDir.Name())
}

func TestAggregationIsOffByDefault(t *testing.T) {
	a, err := New(siteconf.FromMap(nil), nil, nil, hclog.NewNullLogger())
	require.NoError(t, err)
	assert.Nil(t, a)
}
