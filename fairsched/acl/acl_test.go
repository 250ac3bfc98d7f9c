package acl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseSplitsAtTheFirstSpace(t *testing.T) {
	for text, want := range map[string]string{
		"":                 " ",
		" ":                " ",
		"*":                "*",
		" *":               "*",
		"ann *":            "*",
		"\n*\n":            "*",
		"ann,*":            "*,ann ",
		"bob,ann,bob":      "ann,bob ",
		"ann, bob":         "ann bob",
		" ops, dev":        " dev,ops",
		"\n  ann\n  bob\n": " ann,bob",
	} {
		assert.Equal(t, want, Parse(text).String(), "%q", text)
		assert.Equal(t, Parse(text), Parse(want), "%q", text)
	}
}

func TestAllowsUsersAndGroupsSeparately(t *testing.T) {
	list := Parse("ann ops")
	assert.True(t, list.Allows("ann", nil))
	assert.True(t, list.Allows("bob", []string{"dev", "ops"}))
	assert.False(t, list.Allows("ops", []string{"ann"}))
	assert.False(t, Parse("ann,*").Allows("bob", nil))
	assert.False(t, List{}.Allows("", []string{""}))
	assert.True(t, Everyone().Allows("bob", nil))
}
