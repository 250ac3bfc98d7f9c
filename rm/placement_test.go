package rm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/play"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestTheUserRootRunsUnderTheDefaultPlacementRules(t *testing.T) {
	d := start(t, props{"yarn.scheduler.fair.user-as-default-queue": "true"}, nil)
	d.node()
	app := d.run(play.AppSpec{User: "root"}, 1)
	assert.Equal(t, "root.root", rig.Must(app.Report(t.Context())).GetQueue())
}
