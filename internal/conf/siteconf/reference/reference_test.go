package reference

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const (
	root = "../../../.."
	page = "docs/configuration.md"
)

// notKeys only look like keys.
var notKeys = []string{
	"hadoop.auth",      // a cookie
	"yarn.sls.am.type", // a field of a trace
}

var (
	codeSpan    = regexp.MustCompile("`([^`\n]+)`")
	placeholder = regexp.MustCompile(`\b(NAME|ID|HOST:PORT)\b`)
)

// keysInPage returns the keys that the page writes out in full. One that merely
// ends in .* names none.
func keysInPage(t *testing.T) (keys []string) {
	text, err := os.ReadFile(path.Join(root, page))
	require.NoError(t, err)
	for _, span := range codeSpan.FindAllStringSubmatch(string(text), -1) {
		if key := placeholder.ReplaceAllString(span[1], anything); keyShape.MatchString(key) && !strings.Contains(span[1], anything) {
			keys = append(keys, key)
		}
	}
	return keys
}

// covers reports whether a key from the source, which may have parts left open, can be key.
func covers(source, key string) bool {
	matches, _ := path.Match(source, key)
	return matches
}

func TestThePageListsEveryKeyThatIsRead(t *testing.T) {
	listed, read := keysInPage(t), keysInSource(t)
	for key := range siteconf.Defaults() {
		if read[key] == "" {
			read[key] = "internal/conf/siteconf/defaults.go"
		}
	}
	for _, key := range slices.Sorted(maps.Keys(read)) {
		if !slices.Contains(notKeys, key) && !slices.ContainsFunc(listed, func(l string) bool { return covers(key, l) }) {
			t.Errorf("%s lacks `%s` (%s); write it in full, with NAME or ID for any *", page, key, read[key])
		}
	}
}

func TestEachOfOurKeysOnThePageIsReadAndHasADefault(t *testing.T) {
	read := slices.Collect(maps.Keys(keysInSource(t)))
	for _, key := range keysInPage(t) {
		if !strings.HasPrefix(key, "fairisle.") {
			continue
		}
		assert.True(t, slices.ContainsFunc(read, func(r string) bool { return covers(r, key) }), "%s lists %s, which nothing reads", page, key)
		_, known := siteconf.Defaults()[key]
		assert.True(t, known, "%s needs a default, even an empty one, or setting it is reported as a misspelling", key)
	}
}
