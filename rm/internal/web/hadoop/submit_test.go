package hadoop_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/writable"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

const jsonSubmission = `{"application-id": "ID", "application-name": "job", "queue": "etl", "application-type": "SHELL",
	"resource": {"memory": 2048, "vCores": 2}, "application-tags": {"tag": ["Two", "one"]},
	"am-container-spec": {
		"local-resources": {"entry": [
			{"key": "a.jar", "value": {"resource": "hdfs://nn:8020/a%20b.jar", "type": "FILE", "visibility": "APPLICATION", "size": 3, "timestamp": "4"}},
			{"key": "b", "value": {"resource": "hdfs://pool/b.zip", "type": "ARCHIVE", "visibility": "PUBLIC", "size": 5, "timestamp": 6}}]},
		"commands": {"command": "run 1><LOG_DIR>/stdout"},
		"environment": {"entry": {"key": "A", "value": " b "}},
		"service-data": {"entry": [{"key": "shuffle", "value": "+/8="}]},
		"credentials": {"tokens": {"entry": {"key": "nn", "value": "TOKEN"}}, "secrets": {"entry": {"key": "s", "value": "-_8"}}},
		"application-acls": {"entry": [{"key": "VIEW_APP", "value": " staff"}]}}}`

const xmlSubmission = `<?xml version="1.0"?>
<application-submission-context><application-id>ID</application-id><application-name>job</application-name><queue>etl</queue>
	<application-type>SHELL</application-type><resource><memory>2048</memory><vCores>2</vCores></resource>
	<application-tags><tag>Two</tag><tag>one</tag></application-tags>
	<am-container-spec>
		<local-resources>
			<entry><key>a.jar</key><value><resource>hdfs://nn:8020/a%20b.jar</resource><type>FILE</type><visibility>APPLICATION</visibility><size>3</size><timestamp>4</timestamp></value></entry>
			<entry><key>b</key><value><resource>hdfs://pool/b.zip</resource><type>ARCHIVE</type><visibility>PUBLIC</visibility><size>5</size><timestamp>6</timestamp></value></entry>
		</local-resources>
		<commands><command>run 1&gt;<![CDATA[<LOG_DIR>]]>/stdout</command></commands>
		<environment><entry><key>A</key><value> b </value></entry></environment>
		<service-data><entry><key>shuffle</key><value>+/8=</value></entry></service-data>
		<credentials><tokens><entry><key>nn</key><value>TOKEN</value></entry></tokens><secrets><entry><key>s</key><value>-_8</value></entry></secrets></credentials>
		<application-acls><entry><key>VIEW_APP</key><value> staff</value></entry></application-acls>
	</am-container-spec>
</application-submission-context>`

func TestASubmissionReachesTheNodeWhole(t *testing.T) {
	want := &yarnpb.ContainerLaunchContext{}
	require.NoError(t, prototext.Unmarshal([]byte(`
		local_resources {key: "a.jar" value {resource {scheme: "hdfs" host: "nn" port: 8020 file: "/a b.jar"} type: FILE visibility: APPLICATION size: 3 timestamp: 4}}
		local_resources {key: "b" value {resource {scheme: "hdfs" host: "pool" port: -1 file: "/b.zip"} type: ARCHIVE visibility: PUBLIC size: 5 timestamp: 6}}
		command: "run 1><LOG_DIR>/stdout"
		environment {key: "A" value: " b "}
		service_data {key: "shuffle" value: "\xfb\xff"}
		application_acls {access_type: APPACCESS_VIEW_APP acl: " staff"}`), want))
	want.Tokens = (&credentials.Credentials{
		Tokens:  map[string]*yarnpb.Token{"nn": {Identifier: []byte("i"), Password: []byte("p"), Kind: new("k"), Service: new("s")}},
		Secrets: map[string][]byte{"s": {0xfb, 0xff}},
	}).Bytes()
	token := base64.RawURLEncoding.EncodeToString(writable.AppendStrings(nil, []byte("i"), []byte("p"), []byte("k"), []byte("s")))

	for _, body := range []string{jsonSubmission, xmlSubmission} {
		s := webtest.New(t, clustertest.Options{})
		s.User = "ann"
		s.AddNode("a", 8)
		id := s.NewApp()
		reply := s.Do("POST", api+"/apps", strings.NewReplacer("ID", id.String(), "TOKEN", token).Replace(body))
		require.Equal(t, http.StatusAccepted, reply.Code, reply.Body)
		assert.Equal(t, "http://rm:8088"+api+"/apps/"+id.String(), reply.Header().Get("Location"))

		app, err := s.App("", id)
		require.NoError(t, err)
		assert.Equal(t, []string{"ann", "job", "root.etl", "SHELL", "one", "two"}, append([]string{app.User, app.Name, app.Queue, app.Type}, app.Tags...))
		require.NoError(t, s.Flush())
		require.Len(t, s.Launches, 1)
		assert.Equal(t, clustertest.GB(2), s.Launches[0].Size)
		got := s.Launches[0].Submission.GetAmContainerSpec()
		assert.True(t, proto.Equal(want, got), "%v", got)
	}
}

func TestABadSubmissionIsRefusedAndLeavesNothing(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	s.User = "ann"
	resource := func(value string) string {
		return `"am-container-spec": {"local-resources": {"entry": {"key": "a.jar", "value": {` + value + `}}}}`
	}
	for members, cause := range map[string]string{
		`"resource": {"memory": 99999}`:                                                              "above the maximum allocation",
		`"resource": {"memory": "2g"}`:                                                               `memory is "2g"`,
		`"reservation-id": "r"`:                                                                      "reservation-id is not supported",
		`"application-tags": {"tag": "gang:x"}`:                                                      "gang:x",
		resource(`"resource": "/a", "type": "JAR", "visibility": "PUBLIC"`):                          `entry "a.jar": type is "JAR", not one of [ARCHIVE, FILE, PATTERN]`,
		resource(`"resource": "hdfs://nn:99999/a", "type": "FILE", "visibility": "PUBLIC"`):          "resource is not a URL",
		`"am-container-spec": {"credentials": {"tokens": {"entry": {"key": "t", "value": "AAA"}}}}`:  `tokens entry "t": the value is not a token`,
		`"am-container-spec": {"credentials": {"secrets": {"entry": {"key": "s", "value": "***"}}}}`: "not base64",
	} {
		s.Refused("POST", api+"/apps", fmt.Sprintf(`{"application-id": %q, %s}`, s.NewApp(), members), 400, cause)
	}
	s.Refused("POST", api+"/apps", `{}`, 400, "new-application gives one")
	assert.Empty(t, s.Apps("", model.Filter{}))
}

func TestSubmissionsCanBeTurnedOff(t *testing.T) {
	s := webtest.New(t, clustertest.Options{Site: map[string]string{"yarn.webapp.enable-rest-app-submissions": "false"}})
	s.User = "ann"
	s.Refused("POST", api+"/apps/new-application", "", 403, "disabled")
	s.Refused("POST", api+"/apps", fmt.Sprintf(`{"application-id": %q}`, s.NewApp()), 403, "disabled")
}
