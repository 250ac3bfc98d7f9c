// Package layering has no code. Its tests hold the rules about who may import
// whom.
package layering

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/fairisle/fairisle/"

// sources returns the product's files, without tests, by package directory.
func sources(t *testing.T) map[string][]*ast.File {
	root, packages := os.DirFS("../../.."), map[string][]*ast.File{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	}))
	return packages
}

// reach returns all that a package imports, itself or through the project's
// other packages. Those are named by their directories.
func reach(packages map[string][]*ast.File, dir string, seen map[string]bool) map[string]bool {
	for _, file := range packages[dir] {
		for _, spec := range file.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			if name = strings.TrimPrefix(name, module); !seen[name] {
				seen[name] = true
				reach(packages, name, seen)
			}
		}
	}
	return seen
}

func under(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix+"/") })
}

func TestImportsPointOneWay(t *testing.T) {
	packages := sources(t)
	for top, barred := range map[string][]string{
		"cmd":         {"conformance"},
		"rm":          {"cmd", "node-agent", "conformance"},
		"node-agent":  {"cmd", "rm", "conformance"},
		"proto":       {"cmd", "rm", "node-agent", "conformance"},
		"fairsched":   {"cmd", "rm", "node-agent", "conformance", "proto", "os", "net", "syscall", "log", "database"},
		"conformance": {"cmd", "rm", "node-agent"},
	} {
		checked := 0
		for dir := range packages {
			if !under(dir, top) {
				continue
			}
			checked++
			for name := range reach(packages, dir, map[string]bool{}) {
				assert.False(t, under(name, barred...), "%s imports %s", dir, name)
			}
		}
		assert.Positive(t, checked, top)
	}
}

func TestTheSchedulerKnowsNoOnePolicy(t *testing.T) {
	imports := reach(sources(t), "fairsched", map[string]bool{})
	require.True(t, imports["fairsched/policy"])
	for name := range imports {
		assert.False(t, under(name, "fairsched/policy", "fairsched/explain") && name != "fairsched/policy" && name != "fairsched/policy/mapping", name)
	}
}

func TestTheSchedulerHasNoClockLockOrGoroutine(t *testing.T) {
	packages := sources(t)
	require.NotEmpty(t, packages["fairsched"])
	for dir, files := range packages {
		if dir != "fairsched" && !under(dir, "fairsched/internal") {
			continue
		}
		for _, file := range files {
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.GoStmt, *ast.ChanType:
					t.Errorf("%s uses a goroutine or a channel", dir)
				case *ast.SelectorExpr:
					if pkg, ok := node.X.(*ast.Ident); ok {
						readsClock := pkg.Name == "time" && slices.Contains([]string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "NewTimer"}, node.Sel.Name)
						assert.False(t, readsClock || under(pkg.Name, "sync", "atomic", "rand"), "%s uses %s.%s", dir, pkg.Name, node.Sel.Name)
					}
				}
				return true
			})
		}
	}
}

func TestTheArchitecturePageNamesEveryFolder(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	require.NoError(t, err)
	for dir := range sources(t) {
		if !under(dir, "conformance") && !strings.Contains(dir, "testdata") {
			assert.True(t, regexp.MustCompile("[`/]"+path.Base(dir)+"[`/]").Match(page), dir)
		}
	}
}
