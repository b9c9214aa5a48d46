package main

import (
	"errors"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	files      = token.NewFileSet()
	standard   = importer.ForCompiler(files, "gc", nil)
	moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
)

// A module imports its own packages from source, errors and all. Other modules stay unresolved.
type module struct {
	root, name string
	packages   map[string]*types.Package
}

func moduleOf(folder string) *module {
	text, _ := os.ReadFile(filepath.Join(folder, "go.mod"))
	if found := moduleLine.FindSubmatch(text); found != nil {
		return &module{folder, string(found[1]), map[string]*types.Package{}}
	}
	if filepath.Dir(folder) == folder {
		return &module{folder, "none", map[string]*types.Package{}}
	}
	return moduleOf(filepath.Dir(folder))
}

func (m *module) Import(path string) (*types.Package, error) {
	below, isOwn := strings.CutPrefix(path+"/", m.name+"/")
	if first, _, _ := strings.Cut(path, "/"); !isOwn && !strings.Contains(first, ".") {
		return standard.Import(path)
	}
	if _, begun := m.packages[path]; isOwn && !begun {
		m.packages[path] = nil // an import cycle ends here
		if sources := parseFolder(filepath.Join(m.root, below), false, ""); len(sources) > 0 {
			config := types.Config{Importer: m, IgnoreFuncBodies: true, Error: func(error) {}}
			m.packages[path], _ = config.Check(path, files, sources, nil)
		}
	}
	if m.packages[path] == nil {
		return nil, errors.New("not found")
	}
	return m.packages[path], nil
}

// parseFolder gives the files that a build would take; of one package only, if that is named.
func parseFolder(folder string, tests bool, name string) (sources []*ast.File) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		isBuilt, _ := build.Default.MatchFile(folder, entry.Name())
		if !isBuilt || !tests && strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		file, err := parser.ParseFile(files, filepath.Join(folder, entry.Name()), nil, 0)
		if err == nil && (name == "" || file.Name.Name == name) {
			sources = append(sources, file)
		}
	}
	return sources
}

// compile checks the package of the file asked about. The file is nil if no build takes it.
func compile(asked request) (file *ast.File, info *types.Info, faults []object) {
	path := filepath.Join(asked.Root, asked.Path)
	info, faults = &types.Info{Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}, []object{}
	header, err := parser.ParseFile(files, path, nil, parser.PackageClauseOnly)
	if err != nil {
		return nil, info, faults
	}
	sources := parseFolder(filepath.Dir(path), strings.HasSuffix(path, "_test.go"), header.Name.Name)
	config := types.Config{Importer: moduleOf(filepath.Dir(path)), Error: func(err error) {
		if at := files.Position(err.(types.Error).Pos); at.Filename == path {
			faults = append(faults, object{"line": at.Line, "column": at.Column - 1, "rule": ""})
		}
	}}
	config.Check(header.Name.Name, files, sources, info)
	for _, source := range sources {
		if files.Position(source.Pos()).Filename == path {
			file = source
		}
	}
	return file, info, faults
}

func check(asked request) any {
	_, _, faults := compile(asked)
	return faults
}

func resolve(asked request) any {
	uses := []object{}
	file, info, _ := compile(asked)
	if file == nil {
		return uses
	}
	for node := range ast.Preorder(file) {
		name, isName := node.(*ast.Ident)
		if line := files.Position(node.Pos()).Line; isName && asked.Start <= line && line <= asked.End {
			uses = append(uses, object{"name": name.Name, "places": places(asked.Root, info.ObjectOf(name))})
		}
	}
	return uses
}

func places(root string, meant types.Object) [][]any {
	if meant == nil {
		return nil
	}
	at := files.Position(meant.Pos())
	if path, isInside := strings.CutPrefix(at.Filename, root+"/"); isInside {
		return [][]any{{path, at.Line}}
	}
	return [][]any{}
}
