package keys_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestEachSettingIsListedOnceAndDescribed(t *testing.T) {
	seen := map[string]bool{}
	for _, section := range keys.Table() {
		for _, s := range section.Settings {
			name := keys.CurrentName(s.Key.Name())
			assert.False(t, seen[name], "%s is listed twice", name)
			seen[name] = true
			assert.True(t, strings.HasSuffix(s.Description, "."), "%s needs whole sentences", name)
			assert.NotContains(t, s.Description+s.Default+s.ShownDefault, "|", "%s would break its row", name)
		}
	}
}

func TestEachDefaultParsesAsItsType(t *testing.T) {
	r := siteconf.FromMap(nil).Reader()
	for _, section := range keys.Table() {
		for _, s := range section.Settings {
			if s.Default == "" {
				continue
			}
			switch key := s.Key.(type) {
			case keys.Bool:
				assert.Contains(t, []string{"true", "false"}, s.Default, key)
			case keys.Int:
				r.Int(key)
			case keys.Int64:
				r.Int64(key)
			case keys.Float:
				r.Float(key)
			case keys.Duration:
				r.Duration(key)
			case keys.Address:
				r.Address(key)
			}
		}
	}
	assert.NoError(t, r.Err())
}

func TestAFamilyNamesItsMembers(t *testing.T) {
	assert.Equal(t, keys.Text("dfs.namenode.rpc-address.ID.nn1"), keys.NameNodeAddressByID.For("ID", "nn1"))
	assert.Equal(t, keys.Int("yarn.resource.dynamic.a:1.memory"), keys.DynamicMemory.For("a:1"))
	assert.Equal(t, "yarn.nodemanager.health-checker.", keys.HealthScriptPath.Prefix())
}

func TestAFamilysDefaultIsThatOfEachMember(t *testing.T) {
	r := siteconf.FromMap(map[string]string{"yarn.resource.dynamic.a.b:1.memory": "1024"}).Reader()
	assert.Equal(t, 1024, r.Int(keys.DynamicMemory.For("a.b:1")))
	assert.Equal(t, 8192, r.Int(keys.DynamicMemory.For("c.d:1")))
	assert.Equal(t, "*", r.Get(keys.ServiceUsers.For("client.protocol")))
	assert.Empty(t, r.Get(keys.ServiceBlockedUsers.For("client.protocol")))
}

func TestNoUnsupportedSettingIsPassedOverInSilence(t *testing.T) {
	for _, section := range keys.Table() {
		for _, s := range section.Settings {
			if s.WarnedBy == 0 {
				assert.True(t, s.Support != keys.Unsupported || s.Const != "", "%s needs WarnedBy, or code that judges it", s.Key)
				continue
			}
			for _, daemon := range []keys.Daemons{keys.ResourceManager, keys.Agent} {
				warnings := siteconf.FromMap(map[string]string{s.Key.Name(): "something"}).Unsupported(daemon)
				assert.Equal(t, s.WarnedBy&daemon != 0, len(warnings) == 1, s.Key)
				assert.Empty(t, siteconf.FromMap(map[string]string{s.Key.Name(): s.Harmless}).Unsupported(daemon))
			}
		}
	}
}
