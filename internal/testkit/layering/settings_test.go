package layering

import (
	"go/ast"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

var keyLiteral = regexp.MustCompile(`^"(fairisle|yarn|hadoop|mapreduce|dfs|fs|ipc|net|security|ssl)\.[\w-]+\.[\w.-]*\w"$`)

// inspectReaders visits the code that may read settings. What it leaves out writes site
// files for Hadoop or for tests, or reads Hadoop's traces.
func inspectReaders(t *testing.T, visit func(dir string, node ast.Node)) {
	for dir, files := range sources(t) {
		if under(dir, "internal/conf/keys", "conformance", "fairsched/internal/capacitytest", "internal/cli/devcluster", "internal/cli/demo", "internal/cli/simulate/workload") {
			continue
		}
		for _, file := range files {
			for node := range ast.Preorder(file) {
				visit(dir, node)
			}
		}
	}
}

// Go converts a string literal to any type of key, so the compiler does not see to this.
func TestNoKeyBypassesTheTable(t *testing.T) {
	listed := map[string]bool{}
	for _, section := range keys.Table() {
		for _, s := range section.Settings {
			listed[s.Key.Name()] = true
		}
	}
	inspectReaders(t, func(dir string, node ast.Node) {
		if literal, ok := node.(*ast.BasicLit); ok && keyLiteral.MatchString(literal.Value) {
			assert.True(t, listed[strings.Trim(literal.Value, `"`)], "%s names %s, which needs a row in internal/conf/keys", dir, literal.Value)
		}
	})
}

func TestEveryConstantOfTheTableIsUsed(t *testing.T) {
	used := map[string]bool{}
	inspectReaders(t, func(_ string, node ast.Node) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if pkg, ok := selector.X.(*ast.Ident); ok && pkg.Name == "keys" {
				used[selector.Sel.Name] = true
			}
		}
	})
	for _, section := range keys.Table() {
		for _, s := range section.Settings {
			assert.True(t, s.Const == "" || used[s.Const], "the reference lists %s, which nothing reads", s.Key.Name())
		}
	}
}
