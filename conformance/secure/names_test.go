//go:build conformance

package secure

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/internal/auth/principal"
)

var ruleTable = []string{
	`DEFAULT`, `DEFAULT/L`, `RULE:[1:$1] RULE:[2:$1]`, `RULE:[1:$1]RULE:[2:$2]DEFAULT`, `RULE:[1:$1]/L`, `RULE:[2:$1]L`,
	`RULE:[1:$1@$0](.*@AD\.CORP)s/@.*// DEFAULT`, `RULE:[1:$1@$0](.*@AD.CORP)s/@.*///L`, `RULE:[1:$1@$0](.*@AD.CORP)s/@.*//L`,
	`RULE:[2:$1@$0]([nd]n@.*)s/.*/hdfs/ RULE:[2:$1@$0](rm@.*|nm@.*)s/.*/yarn/ DEFAULT`,
	`RULE:[2:$1;$2](^.*;admin$)s/;admin$//`, `RULE:[2:$2](root)`, `RULE:[2:$1/$2@$0](nm/.*\.lab@.*)s/.*/lab/`,
	`RULE:[1:$1@$0]`, `RULE:[2:$1/$2]`, `RULE:[1:$1](ann)`, `RULE:[1:$1](an)`, `RULE:[1:$1]()`, `RULE:[1:app-$1-$01]`,
	`RULE:[1:$1]s/n/N/`, `RULE:[1:$1]s/n/N/g`, `RULE:[1:$1]s/N/m/g/L`, `RULE:[1:$1]s/.*/x/g`, `RULE:[1:$1]s/n*/-/g`, `RULE:[1:$1]s/^a?/-/g`,
	`RULE:[1:$1]s//-/`, `RULE:[1:$1]s/\b/-/g`, `RULE:[1:$1]s/.*//`, `RULE:[1:$1]s/(\w+)\.(\w+)/$2_$1/`, `RULE:[1:$1]s/(a)|(b)/$2$10$0/g`,
	`RULE:[1:$1]s/(?<first>.)(.*)/${first}\$\\/`, `RULE:[1:$1]s/(?i)ANN/x/`, `RULE:[1:$1]s/\p{Upper}/_/g`, `RULE:[1:$1](\Qann.lee\E)`,
	`RULE:[1:$1]s/\p{Alpha}+/x/`, `RULE:[1:$1]s/\P{Lower}/_/g`, `RULE:[1:$1]([\p{Alnum}.]+)`, `RULE:[1:$1]s/[^\p{Lower}\p{Digit}]/_/g`,
	`RULE:[1:$1]s/a/$1/`, `RULE:[1:$1]s/a/$/`, `RULE:[1:$1]s/a/\/`, `RULE:[1:$2] DEFAULT`, `RULE:[1:$] DEFAULT`, `RULE:[3:$1] DEFAULT`,
	`RULE:[:$1]`, `RULE:[1:$1]((a|b).*)`, `RULE:[1:$1](*)`, `rule:[1:$1]`, `DEFAULT junk`,
}

var nameTable = []string{
	"ann", "ann@" + cluster.Realm, "Ann@" + cluster.Realm, "ann@AD.CORP", "ANN@AD.CORP", "ann.lee@AD.CORP", "bob7@ADxCORP",
	"nn/n1@" + cluster.Realm, "nm/n1.lab@AWAY", "Ann/admin@AD.CORP", "joe/root@AWAY", "a/b", "a/b/c", "a/b/c@AWAY", "a@b@AWAY", "@AWAY",
}

func TestShortNamesEqualHadoops(t *testing.T) {
	var questions, ours []string
	for _, mechanism := range []string{"hadoop", "MIT"} {
		for _, text := range ruleTable {
			for _, name := range nameTable {
				user := ""
				if rules, err := principal.ParseRules(text); err == nil {
					rules.DefaultRealm, rules.MIT = cluster.Realm, mechanism == "MIT"
					user, _ = rules.ShortName(name)
				}
				questions, ours = append(questions, mechanism+"\t"+text+"\t"+name), append(ours, cmp.Or(user, "refused"))
			}
		}
	}
	c := cluster.New(t, cluster.Options{Secure: true})
	command := c.Java(t, c.Conf, []string{product.Jar(t, os.DirFS("testdata/names"), product.Hadoop(t))}, "ShortNames")
	command.Stdin = strings.Join(questions, "\n")
	theirs := strings.Split(strings.TrimSuffix(c.Processes.Start(t, command).Succeed(t), "\n"), "\n")
	require.Len(t, theirs, len(questions))
	for i, question := range questions {
		// Hadoop lets a rule give the empty name.
		assert.Equal(t, cmp.Or(theirs[i], "refused"), ours[i], question)
	}
}
