package taskcode

import (
	"path"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

// This file finds the user's function behind a call, also in modules that only tasks import.

// Module returns the tree of a file, whether or not it was evaluated, or nil if it does not parse.
func (x *Index) Module(file string) *syntax.Module {
	if tree := x.result.Module(file); tree != nil {
		return tree
	}
	tree, _ := x.result.Repo.Parse(x.result.Repo.Name(file)) // one that does not parse says nothing
	return tree
}

// Importer returns where the tasks of a DAG file import from.
func (x *Index) Importer(dagFile string) repo.Importer { return x.importers[dagFile] }

// Helper returns the user's function or method that a call runs, or nil. A nested function is part of the body itself.
func (b *Body) Helper(call *syntax.Call) *Body {
	var helper *Body
	if name := b.ownAttribute(call.Func); name != "" {
		helper = b.index.method(b.self, name)
	} else if b.index != nil {
		helper = b.function(call.Func)
	}
	return b.calling(helper, call)
}

// Callee is [Body.Helper], but also gives the __init__ of a class that is called.
func (b *Body) Callee(call *syntax.Call) *Body {
	if b.index == nil || b.isLibrarys(call.Func) {
		return nil
	} else if helper := b.Helper(call); helper != nil {
		return helper
	}
	return b.calling(b.methodOf(b.membersOf(call.Func), "__init__"), call)
}

// A scoped is a function with all that decides what its calls run, but for the object that it is a method of.
type scoped struct {
	*outline
	function *reader.Function
	self     *reader.Operator
	dagFile  string
}

func (b *Body) scoped() scoped { return scoped{b.outline, b.Function, b.self, b.dagFile} }

// OwnCalls are those that may run the user's code. Many tasks share a function, so the others are ruled out once.
func (b *Body) OwnCalls() []*syntax.Call {
	key := b.scoped()
	calls, known := b.index.ownCalls[key]
	if !known {
		for _, call := range b.Calls {
			if first, _ := syntax.Dotted(call.Func); first != nil && isSelf(first) || b.Nested(call) != nil || b.Callee(call) != nil {
				calls = append(calls, call)
			}
		}
		b.index.ownCalls[key] = calls
	}
	return calls
}

// isLibrarys rules out most calls at little cost: those of builtins and of the standard library.
func (b *Body) isLibrarys(e syntax.Expr) bool {
	for attribute, ok := e.(*syntax.Attribute); ok; attribute, ok = e.(*syntax.Attribute) {
		e = attribute.Value
	}
	if _, isName := e.(*syntax.Name); !isName {
		_, isCall := e.(*syntax.Call)
		return !isCall
	}
	variable := b.Names().Binding(e)
	if variable == nil {
		return b.Names().Top.Variables["*"] == nil
	}
	top, _, _ := strings.Cut(variable.Import, ".")
	return repo.IsStandard(top)
}

func (b *Body) calling(helper *Body, call *syntax.Call) *Body {
	if helper != nil && helper.dagFile == "" {
		helper.dagFile = b.dagFile
	}
	if helper != nil && helper.args == nil && helper.kwargs == nil { // not a partial
		helper.caller, helper.call = b, call
	}
	return helper
}

func (b *Body) function(e syntax.Expr) *Body {
	if method, ok := e.(*syntax.Attribute); ok {
		if helper := b.methodOf(b.membersOf(b.classOf(method.Value)), method.Attr); helper != nil {
			return helper
		}
	}
	if v, ok := b.outer(e); ok {
		return b.index.Function(v)
	}
	if def := b.definition(e); def != nil && b.Function == nil && !b.Node.Range().Contains(def.Range()) {
		return b.index.body(b.File, def)
	}
	if first, rest := syntax.Dotted(e); first != nil {
		if variable := b.Names().Binding(first); b.isImportedUnseen(variable) {
			if found := b.index.Find(variable.Import+rest, b.File, b.dagFile); found.Def != nil {
				return b.index.body(found.File, found.Def)
			}
		}
	}
	return nil
}

// isImportedUnseen reports a variable that one import sets, where the reader has no value for it.
func (b *Body) isImportedUnseen(variable *resolve.Binding) bool {
	return variable != nil && variable.Import != "" && len(variable.Binders) == 1 && (b.Function == nil || b.owns(variable))
}

// classOf returns the class that is called to make an object, or else the object itself. Both have its methods.
func (b *Body) classOf(object syntax.Expr) syntax.Expr {
	if variable := b.Names().Binding(object); b.owns(variable) && variable.Value() != nil {
		if _, isEntered := variable.Binders[0].Parent.(*syntax.WithItem); !isEntered {
			object = variable.Value()
		}
	}
	if call, ok := object.(*syntax.Call); ok {
		if v, _ := b.outer(call.Func); v.Kind == dag.KindCallable && v.Code == nil {
			return call.Func
		}
	}
	return object
}

// membersOf returns a look-up in self, or in a class or object from outside the function; or nil.
func (b *Body) membersOf(owner syntax.Expr) func(string) (dag.Value, bool) {
	first, rest := syntax.Dotted(owner)
	switch {
	case isSelf(owner) && b.ownsSelf(first):
		return b.member
	case first == nil || b.Function == nil || b.owns(b.Names().Binding(first)):
		return nil
	}
	return func(name string) (dag.Value, bool) { return b.Function.Lookup(first.ID + rest + "." + name) }
}

func (b *Body) ownsSelf(self *syntax.Name) bool {
	variable := b.Names().Binding(self)
	return variable != nil && variable.Scope.Node == b.Node
}

func (b *Body) methodOf(member func(string) (dag.Value, bool), name string) *Body {
	if member == nil {
		return nil
	}
	v, _ := member(name)
	method := b.index.Function(v)
	if method != nil && method.member == nil {
		method.member = member
	}
	return method
}

// Nested returns the function that a call runs, if the body itself defines it, or nil.
func (b *Body) Nested(call *syntax.Call) syntax.Node {
	if def := b.definition(call.Func); def != nil && b.owns(b.Names().Binding(call.Func)) {
		return def
	}
	return nil
}

// IsTaskFunction reports whether an expression is a function under @task.
func (b *Body) IsTaskFunction(e syntax.Expr) bool {
	first, rest := syntax.Dotted(e)
	return first != nil && b.Function != nil && b.Function.IsTask(first.ID+rest)
}

// IsPartial reports whether functools.partial has given the function some of its arguments.
func (b *Body) IsPartial() bool { return b.call == nil && (b.args != nil || b.kwargs != nil) }

// Given returns what a task gives its callable, and whether that is all but the context.
func (b *Body) Given() (args []dag.Value, kwargs []dag.Field, complete bool) {
	return b.args, b.kwargs, b.complete
}

// Found is what a dotted name stands for among the repository's modules.
type Found struct {
	// File is the last module on the way to it, or "" if it is a library's.
	File string
	// Def is set for an undecorated function.
	Def *syntax.FunctionDef
	// Lacks is the name that the module certainly does not have, or "".
	Lacks string
}

// Find follows a name that a file imports, such as "pkg.mod.f" or ".mod.f", without evaluating anything.
func (x *Index) Find(dotted, file, dagFile string) Found {
	if top, _, _ := strings.Cut(dotted, "."); repo.IsStandard(top) || repo.IsWellKnown(top) || top == "airflow" {
		return Found{}
	}
	key := [3]string{dotted, file, dagFile}
	found, known := x.found[key]
	if !known {
		found = x.find(dotted, file, dagFile)
		x.found[key] = found
	}
	return found
}

func (x *Index) find(dotted, file, dagFile string) (found Found) {
	const mostReexports = 4
	for range mostReexports {
		var rest []string
		if found.File, rest = x.locate(dotted, file, x.importers[dagFile]); found.File == "" || len(rest) == 0 {
			return found
		}
		tree := x.Module(found.File)
		if tree == nil {
			return found
		}
		names := resolve.Of(tree)
		variable := names.Top.Variables[rest[0]]
		switch {
		case variable == nil && !names.IsOpen() && !strings.HasPrefix(rest[0], "__") && !x.mayBeSubmodule(found.File, rest[0]):
			found.Lacks = rest[0]
		case variable == nil || len(variable.Binders) > 1:
		case variable.Import != "":
			dotted, file = strings.Join(append([]string{variable.Import}, rest[1:]...), "."), found.File
			continue
		default:
			if def, ok := variable.Binders[0].Node.(*syntax.FunctionDef); ok && def.Decorators == nil && len(rest) == 1 {
				found.Def = def
			}
		}
		return found
	}
	return Found{}
}

func (x *Index) mayBeSubmodule(file, name string) bool {
	files := x.result.Repo
	stem := path.Join(path.Dir(files.Name(file)), name)
	return path.Base(file) == "__init__.py" && (files.IsDir(stem) || files.MayComeLater(stem+".py"))
}

// locate splits a dotted name into the file of its longest prefix that is a module, and the names after that.
func (x *Index) locate(dotted, file string, from repo.Importer) (_ string, rest []string) {
	files, absolute := x.result.Repo, strings.TrimLeft(dotted, ".")
	parts, level := strings.Split(absolute, "."), len(dotted)-len(absolute)
	if level == 0 && (repo.IsStandard(parts[0]) || repo.IsWellKnown(parts[0]) || parts[0] == "airflow") {
		return "", nil
	}
	for n := len(parts); n > 0 || n == 0 && level > 0; n-- {
		module, name := strings.Join(parts[:n], "."), ""
		if level > 0 {
			name = files.FileOf(repo.RelativeImport(&syntax.ImportFrom{Module: module, Level: level}, files.Name(file)))
		} else if m, ok := files.FindModule(module, from); ok {
			if name = files.FileOf(m.Stem); !slices.Contains(m.Files, name) {
				return "", nil // a folder with no __init__.py
			}
		}
		if name != "" {
			return files.Display(name), parts[n:]
		}
	}
	return "", nil
}
