package web_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestWhileTheStoreFailsChangesAndReadinessAnswer503(t *testing.T) {
	const cause, undone = "no space left on device", "done, but a restart would undo it"
	s := webtest.New(t, rig.Options{Queues: `<queue name="b"/>`, Site: map[string]string{"yarn.node-labels.enabled": "true"}})
	s.User = rig.Owner
	node := s.AddNode("n1", 8)
	app := s.Start()
	path := "/ws/v1/cluster/apps/" + app.ID.String()
	s.Store.Err = errors.New(cause)

	submission := fmt.Sprintf(`{"application-id": %q, "unmanaged-AM": true, "am-container-spec": {}, "resource": {"memory": 1024, "vCores": 1}}`, s.NewApp())
	s.Refused(http.MethodPost, "/ws/v1/cluster/apps", submission, http.StatusServiceUnavailable, cause)
	s.Refused(http.MethodPut, path+"/queue", `{"queue": "b"}`, http.StatusServiceUnavailable, undone)
	s.Refused(http.MethodPut, path+"/queue", `{"queue": "root.b"}`, http.StatusServiceUnavailable, undone)
	s.Refused(http.MethodPut, path+"/priority", `{"priority": 1}`, http.StatusServiceUnavailable, undone)
	s.Refused(http.MethodPut, path+"/timeout", `{"timeout": {"type": "LIFETIME", "expiryTime": "2100-01-01T00:00:00.000+0000"}}`, http.StatusServiceUnavailable, undone)
	s.Refused(http.MethodPost, "/ws/v1/cluster/add-node-labels", `{"nodeLabelInfo": [{"name": "gpu"}]}`, http.StatusServiceUnavailable, undone)
	s.Refused(http.MethodPut, "/ws/v1/fairisle/nodes/"+node.ID()+"/drain", "", http.StatusServiceUnavailable, undone)
	s.Refused(http.MethodPut, path+"/state", `{"state": "KILLED"}`, http.StatusServiceUnavailable, undone)
	s.Refused(http.MethodPut, path+"/state", `{"state": "KILLED"}`, http.StatusServiceUnavailable, undone)
	assert.Equal(t, model.AppKilled, app.View().State)
	ready := s.Do(http.MethodGet, "/readyz", "")
	assert.Equal(t, http.StatusServiceUnavailable, ready.Code)
	assert.Contains(t, ready.Body.String(), cause)

	s.Store.Err = nil
	require.NoError(t, s.Flush())
	s.OK(http.MethodGet, "/readyz", "")
}
