package hadoop_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestALabelIsExclusiveOnlyIfTheRequestSaysSo(t *testing.T) {
	const base = "/ws/v1/cluster"
	s := webtest.New(t, clustertest.Options{Site: map[string]string{"yarn.node-labels.enabled": "true"}})
	s.User = "yarn"
	s.OK(http.MethodPost, base+"/add-node-labels", `{"nodeLabelInfo": [{"name": "CORE"}, {"name": "gpu", "exclusivity": "true"}]}`)
	s.OK(http.MethodPost, base+"/nodes/n1:0/replace-labels?labels=CORE", "")
	for _, route := range []string{"/get-node-labels", "/get-rm-node-labels", "/get-node-to-labels", "/label-mappings", "/nodes/n1:0/get-labels"} {
		assert.Contains(t, s.OK(http.MethodGet, base+route, ""), `"name":"CORE","exclusivity":"false"`, route)
	}
	assert.Contains(t, s.OK(http.MethodGet, base+"/get-node-labels", ""), `"name":"gpu","exclusivity":"true"`)
	s.Refused(http.MethodPost, base+"/add-node-labels", `{"nodeLabelInfo": {"name": "gpu"}}`, http.StatusBadRequest, "cannot be modified")
}
