package reference

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// anything stands for a part of a key that is known only at run time.
const anything = "*"

var keyShape = regexp.MustCompile(`^(fairisle|yarn|hadoop|mapreduce|dfs|fs|ipc|net|ha|security|ssl)\.[\w.*-]*[\w*]$`)

// keysInSource returns each key that the product's code spells out, with a place
// where it does. The table of defaults reads nothing, and is left out.
func keysInSource(t *testing.T) map[string]string {
	// These write site files or only stage tests.
	skipped := []string{"testdata", "conformance", "devcluster", "demo", "yarnpb", "rpcpb"}
	files, packages := token.NewFileSet(), map[string][]*ast.File{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (slices.Contains(skipped, entry.Name()) || entry.Name()[0] == '.' || strings.HasSuffix(path, "test")):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "siteconf/defaults.go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		packages[filepath.Dir(path)] = append(packages[filepath.Dir(path)], file)
		return err
	}))
	keys := map[string]string{}
	for _, pkg := range packages {
		gatherKeys(files, pkg, keys)
	}
	return keys
}

// speller works out what a package's string expressions come to.
type speller struct {
	types.Info
	// first holds the expression with which each variable was declared.
	first map[types.Object]ast.Expr
}

func gatherKeys(files *token.FileSet, pkg []*ast.File, keys map[string]string) {
	s := speller{first: map[types.Object]ast.Expr{}, Info: types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}}
	// Imports are not followed, so there are errors; names are resolved all the same.
	_, _ = (&types.Config{Error: func(error) {}}).Check("", files, pkg, &s.Info)
	for _, file := range pkg {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.AssignStmt:
				for i := 0; len(node.Lhs) == len(node.Rhs) && i < len(node.Lhs); i++ {
					if name, ok := node.Lhs[i].(*ast.Ident); ok && s.Defs[name] != nil {
						s.first[s.Defs[name]] = node.Rhs[i]
					}
				}
			case *ast.BasicLit, *ast.BinaryExpr:
				text := s.spell(node.(ast.Expr))
				if keyShape.MatchString(text) {
					keys[text] = strings.TrimPrefix(files.Position(node.Pos()).String(), root+"/")
				}
				// The parts of a key, or of a prefix for keys, are none themselves.
				return !keyShape.MatchString(strings.TrimSuffix(text, "."))
			}
			return true
		})
	}
}

func (s speller) spell(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		if e.Kind == token.STRING {
			return constant.StringVal(constant.MakeFromLiteral(e.Value, e.Kind, 0))
		}
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return s.spell(e.X) + s.spell(e.Y)
		}
	case *ast.Ident:
		if c, ok := s.Uses[e].(*types.Const); ok && c.Val().Kind() == constant.String {
			return constant.StringVal(c.Val())
		}
		if first := s.first[s.Uses[e]]; first != nil {
			return s.spell(first)
		}
	}
	return anything
}

func TestKeysAreFoundHoweverTheyAreSpelt(t *testing.T) {
	files, keys := token.NewFileSet(), map[string]string{}
	file, err := parser.ParseFile(files, "a.go", `package a
import "other"
const nm = "yarn.nodemanager."
func read(r other.Reader, name string) {
	own := nm + "scripts." + name + "."
	if r.Get("fairisle.plain") != "" && r.Bool(nm+"joined") {
		r.Fail(own+"path", "yarn.io/gpu is no key, and yarn.this is a sentence")
	}
}`, 0)
	require.NoError(t, err)
	gatherKeys(files, []*ast.File{file}, keys)
	assert.Equal(t, map[string]string{"fairisle.plain": "a.go:6:11", "yarn.nodemanager.joined": "a.go:6:45", "yarn.nodemanager.scripts.*.path": "a.go:7:10"}, keys)
}
