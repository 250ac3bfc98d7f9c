package principal

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortName(t *testing.T) {
	for name, want := range map[string]string{
		"alice": "alice", "first.last@corp.example": "first.last", "yarn/n1.example@EXAMPLE": "yarn", "": "", "@x": "@x", "a@b@c": "a@b@c", "a/b": "a/b",
	} {
		assert.Equal(t, want, ShortName(name))
	}
}
