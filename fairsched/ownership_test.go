package fairsched

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// source is this package, type-checked.
type source struct {
	fset  *token.FileSet
	files []*ast.File
	pkg   *types.Package
	info  types.Info
	// owners has the part that may write each field, by where it is declared.
	owners map[token.Pos]string
}

func readSource(t *testing.T) *source {
	s := &source{fset: token.NewFileSet(), owners: map[token.Pos]string{}}
	names, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(s.fset, name, nil, parser.ParseComments)
		require.NoError(t, err)
		s.files = append(s.files, file)
		s.noteOwners(file)
	}
	s.info.Selections = map[*ast.SelectorExpr]*types.Selection{}
	s.pkg, err = (&types.Config{Importer: importer.ForCompiler(s.fset, "source", nil)}).Check("fairsched", s.fset, s.files, &s.info)
	require.NoError(t, err)
	return s
}

// partAt returns the prefix of the file, or "engine" for a file that belongs to no part.
func (s *source) partAt(pos token.Pos) string {
	part, _, _ := strings.Cut(strings.TrimSuffix(s.fset.Position(pos).Filename, ".go"), "_")
	if slices.Contains([]string{"scheduler", "timers", "changes", "partition", "settings", "events"}, part) {
		return "engine"
	}
	return part
}

func (s *source) noteOwners(file *ast.File) {
	ownedBy := regexp.MustCompile(`^Owned by (\w+)\.`)
	for node := range ast.Preorder(file) {
		spec, _ := node.(*ast.TypeSpec)
		// Exported types are the values that pass in and out.
		if spec == nil || spec.Name.IsExported() && spec.Name.Name != "Usage" {
			continue
		}
		if fields, isStruct := spec.Type.(*ast.StructType); isStruct {
			owner := s.partAt(spec.Pos())
			for _, field := range fields.Fields.List {
				if found := ownedBy.FindStringSubmatch(field.Doc.Text()); found != nil {
					owner = found[1]
				}
				for _, name := range field.Names {
					s.owners[name.Pos()] = owner
				}
			}
		}
	}
}

// written returns what the statement or expression changes, or may change through a pointer.
func (s *source) written(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.CallExpr:
		switch called := node.Fun.(type) {
		case *ast.Ident:
			if slices.Contains([]string{"delete", "clear", "shift"}, called.Name) {
				return node.Args[:1]
			}
		case *ast.SelectorExpr:
			if method := s.fieldOf(called); method != nil && method.Pkg() != s.pkg && slices.Contains([]string{"Push", "Leave", "Insert", "Remove", "Update", "Put", "Delete"}, called.Sel.Name) {
				return []ast.Expr{called.X}
			}
			if heap, _ := called.X.(*ast.SelectorExpr); heap != nil && heap.Sel.Name == "timers" && len(node.Args) > 0 {
				return node.Args[:1]
			}
		}
	}
	return nil
}

// fieldOf returns the field that the expression names, or names an element of.
func (s *source) fieldOf(expr ast.Expr) types.Object {
	switch expr := expr.(type) {
	case *ast.UnaryExpr:
		return s.fieldOf(expr.X)
	case *ast.IndexExpr:
		return s.fieldOf(expr.X)
	case *ast.SelectorExpr:
		if selected := s.info.Selections[expr]; selected != nil {
			return selected.Obj()
		}
	}
	return nil
}

// isPart reports whether the method's receiver embeds the engine.
func (s *source) isPart(method *types.Func) bool {
	receiver := method.Signature().Recv().Type()
	field, path, _ := types.LookupFieldOrMethod(receiver, true, s.pkg, "engine")
	return field != nil && len(path) == 1
}

func TestEachPartOwnsItsState(t *testing.T) {
	s := readSource(t)
	var breaches []string
	var writes, calls int
	for _, file := range s.files {
		here := s.partAt(file.Pos())
		// Clone writes only to its copies.
		if here == "clone" {
			continue
		}
		for node := range ast.Preorder(file) {
			for _, expr := range s.written(node) {
				if field := s.fieldOf(expr); field != nil && s.owners[field.Pos()] != "" {
					if writes++; s.owners[field.Pos()] != here {
						breaches = append(breaches, fmt.Sprintf("%s writes %s, which %s owns", s.fset.Position(expr.Pos()), types.ExprString(expr), s.owners[field.Pos()]))
					}
				}
			}
			if selector, _ := node.(*ast.SelectorExpr); selector != nil {
				if method, _ := s.fieldOf(selector).(*types.Func); method != nil && s.isPart(method) && s.partAt(method.Pos()) != here {
					if calls++; !method.Exported() {
						breaches = append(breaches, fmt.Sprintf("%s calls %s", s.fset.Position(selector.Pos()), method.FullName()))
					}
				}
			}
		}
	}
	assert.Empty(t, strings.Join(breaches, "\n"))
	assert.Greater(t, writes, 300)
	assert.Greater(t, calls, 100)
}
