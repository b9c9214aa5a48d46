package main

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"strings"
)

var testName = regexp.MustCompile(`^(Test|Example)\w*$`)

type outliner struct {
	files       *token.FileSet
	text        string
	definitions []object
}

func outline(asked request) any {
	o := outliner{token.NewFileSet(), asked.Text, []object{}}
	imports := []object{}
	file, err := parser.ParseFile(o.files, asked.Path, asked.Text, parser.SkipObjectResolution)
	if err == nil {
		for _, declaration := range file.Decls {
			o.declare(declaration)
		}
		for _, spec := range file.Imports {
			name := path.Base(strings.Trim(spec.Path.Value, `"`))
			if spec.Name != nil {
				name = spec.Name.Name
			}
			imports = append(imports, object{"name": name, "start": o.at(spec.Pos()), "end": o.at(spec.End())})
		}
	}
	return object{"definitions": o.definitions, "imports": imports}
}

func (o *outliner) declare(declaration ast.Decl) {
	switch node := declaration.(type) {
	case *ast.FuncDecl:
		name := node.Name.Name
		if node.Recv != nil && len(node.Recv.List) > 0 {
			name = names(node.Recv.List[0].Type)[0] + "." + name
		}
		function := o.define(name, "function", node, node.Type.End(), names(node))
		function["is_test"] = testName.MatchString(name)
		if node.Body != nil {
			function["entry"] = o.at(node.Body.Lbrace + 1)
		}
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				o.define(spec.Name.Name, "other", spec, spec.End(), []string{})
				for _, member := range members(spec.Type) {
					o.defineEach(spec.Name.Name+".", member.Names, member)
				}
			case *ast.ValueSpec:
				for _, variable := range o.defineEach("", spec.Names, spec) {
					if len(spec.Values) > 0 {
						variable["body"] = o.tokens(spec.Values[0].Pos(), spec.End())
					}
				}
			}
		}
	}
}

func (o *outliner) defineEach(prefix string, names []*ast.Ident, node ast.Node) (defined []object) {
	for _, name := range names {
		defined = append(defined, o.define(prefix+name.Name, "other", node, node.End(), []string{}))
	}
	return defined
}

func (o *outliner) define(name, kind string, node ast.Node, body token.Pos, uses []string) object {
	definition := object{
		"name": name, "kind": kind, "start": o.at(node.Pos())[0], "end": o.at(node.End())[0],
		"interface": o.tokens(node.Pos(), body), "whole": o.tokens(node.Pos(), node.End()), "uses": uses,
		"body": o.tokens(body, node.End()), "entry": []int{}, "is_test": false,
	}
	o.definitions = append(o.definitions, definition)
	return definition
}

func (o *outliner) at(pos token.Pos) [2]int {
	position := o.files.PositionFor(pos, false)
	return [2]int{position.Line, position.Column - 1}
}

// tokens is the text between two positions, without comments and layout.
func (o *outliner) tokens(from, to token.Pos) string {
	text := []byte(o.text[o.files.Position(from).Offset:o.files.Position(to).Offset])
	var reader scanner.Scanner
	reader.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var words []string
	for {
		switch _, kind, literal := reader.Scan(); kind {
		case token.EOF:
			return strings.Join(words, " ")
		case token.COMMA, token.SEMICOLON:
		default:
			words = append(words, kind.String()+literal)
		}
	}
}

func members(typ ast.Expr) []*ast.Field {
	switch typ := typ.(type) {
	case *ast.StructType:
		return typ.Fields.List
	case *ast.InterfaceType:
		return typ.Methods.List
	}
	return nil
}

func names(root ast.Node) (found []string) {
	for node := range ast.Preorder(root) {
		if name, ok := node.(*ast.Ident); ok {
			found = append(found, name.Name)
		}
	}
	return found
}
