package principal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
)

func shortName(text, name string, mit bool) (string, error) {
	rules, err := ParseRules(text)
	if err != nil {
		return "", err
	}
	rules.DefaultRealm, rules.MIT = "HOME", mit
	return rules.ShortName(name)
}

// A conformance test holds many more rules against Hadoop's own class.
var mapped = []struct{ rules, name, want string }{
	{"DEFAULT", "ann@HOME", "ann"},
	{"DEFAULT", "nm/n1.example@HOME", "nm"},
	{"DEFAULT", "ann", "ann"},
	{"RULE:[2:$1@$0](nm@HOME)s/.*/yarn/\r\n  DEFAULT", "nm/n1@HOME", "yarn"},
	{"RULE:[2:$1@$0](nm@HOME)s/.*/yarn/ DEFAULT", "xnm/n1@HOME", "xnm"},
	{"RULE:[1:$1@$0](.*@AD)s/@.*///L", "Ann@AD", "ann"},
	{`RULE:[1:$1]s/(\w+)\.(?<last>\w+)/${last}_$1x\$/`, "ann.lee@AD", "lee_annx$"},
	{"RULE:[1:$1]s/(a)/$10/g", "anna@AD", "a0nna0"},
	{`RULE:[1:$1](\p{Alpha}+[\]\P{Alpha}].*)s/[^\p{Lower}]/_/g`, "Ann.7@AD", "_nn__"},
	{"RULE:[1:$1]s/.*/x/g", "ann@AD", "xx"},
}

func TestRules(t *testing.T) {
	for _, c := range mapped {
		got, err := shortName(c.rules, c.name, false)
		require.NoError(t, err, c.rules)
		assert.Equal(t, c.want, got, c.rules)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ rules, name, want string }{
		{"DEFAULT", "ann@AWAY", "no rule"},
		{"DEFAULT", "a@b@HOME", "not a Kerberos name"},
		{"DEFAULT", strings.Repeat("a", maxName) + "@HOME", "longer than"},
		{"RULE:[1:$1@$0]", "ann@HOME", "not a user's name"},
		{"RULE:[1:$1]s/.*//", "ann@HOME", "not a user's name"},
		{"RULE:[1:$2]", "ann@HOME", "$2 is not one of"},
		{"RULE:[1:$1]s/a/$1/", "ann@HOME", "group"},
		{"DEFAULT\nRULES", "", `"RULES" is not`},
		{"RULE:[1:$1]s/(?U).*//", "", "flag U"},
		{"RULE:[:$1]", "", "number of components"},
		{"RULE:[1:$1]s/(?!root)//", "", "look-around"},
		{"RULE:[1:$1]([a-z&&[^r]]*)", "", "character classes"},
	} {
		_, err := shortName(c.rules, c.name, false)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestMITKeepsWhatHadoopRefuses(t *testing.T) {
	for _, rules := range []string{"DEFAULT", "RULE:[1:$1@$0]"} {
		got, err := shortName(rules, "ann@AWAY", true)
		require.NoError(t, err)
		assert.Equal(t, "ann@AWAY", got)
	}
}

func FuzzRules(f *testing.F) {
	for _, c := range mapped {
		f.Add(c.rules, c.name)
	}
	f.Fuzz(func(t *testing.T, rules, name string) {
		// Seven bytes, as in a{1000}, make a thousand instructions, three times over.
		fuzzcheck.Bounded(t, len(rules)+len(name), 256<<10, func() {
			if user, err := shortName(rules, name, false); err == nil && strings.Contains(name, "@") {
				assert.NotEmpty(t, user)
				assert.False(t, strings.ContainsAny(user, "/@"), user)
			}
		})
	})
}
