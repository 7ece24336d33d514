// Package resolve says what each name in a Python file means: which variable it is, what gives that
// variable a value, and where else it is used.
//
// Scopes are those of CPython 3.14's symbol table, against which the tests compare them. Nothing is
// evaluated and no other file is read, so a name that only "import *" or globals() could bind has no
// binding, just as a builtin has none.
package resolve

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/python/syntax"
)

// A Module holds the names of one file. It does not change, and is safe for concurrent use.
type Module struct {
	Tree *syntax.Module
	Top  *Scope
	// Uses are the names that are read or deleted, in the order of the source.
	Uses []*syntax.Name

	names    []boundName              // by Number
	bindings map[syntax.Node]*Binding // of binders that are no Name
	scopes   map[syntax.Node]*Scope

	// Few callers go up the tree, and the index for it costs more than all the rest.
	indexOnce sync.Once
	nodes     []syntax.Node
	parents   map[syntax.Node]syntax.Node
}

type boundName struct {
	name    *syntax.Name
	binding *Binding
}

// Of returns the names of a file. They are worked out at the first call, and kept with the tree.
func Of(tree *syntax.Module) *Module {
	tree.Resolved.Do(func() { tree.Resolved.Names = build(tree) })
	m, _ := tree.Resolved.Names.(*Module)
	return m
}

// A Scope is a module, function, lambda, class or comprehension, or the type parameters of a definition.
type Scope struct {
	// Node is the first *syntax.TypeParam for a scope of type parameters.
	Node   syntax.Node
	Parent *Scope
	// Variables are by name. Inside a class, a private __name is listed as Python stores it, _Class__name.
	Variables map[string]*Binding

	class            string // the innermost class around it, which private names belong to
	global, nonlocal []string
}

// A Binding is one variable.
type Binding struct {
	Name  string
	Scope *Scope
	// Binders is never empty.
	Binders []Binder
	Uses    []*syntax.Name
	// Import is the dotted name that the last import binds it to, or "". A relative one starts with its dots.
	Import string
}

// A Binder is a place that gives a variable a value.
type Binder struct {
	// Node is a Name, Alias, Arg, FunctionDef, ClassDef, ExceptHandler, TypeParam or a pattern that captures.
	Node   syntax.Node
	Parent syntax.Node
}

// Value returns the expression that is assigned, or entered by a with statement. It is nil for any other binder.
func (b Binder) Value() syntax.Expr {
	switch parent := b.Parent.(type) {
	case *syntax.Assign:
		return parent.Value
	case *syntax.AnnAssign:
		return parent.Value
	case *syntax.NamedExpr:
		return parent.Value
	case *syntax.WithItem:
		return parent.Context
	}
	return nil
}

// End is the offset from which the variable has this value.
func (b Binder) End() int {
	if value := b.Value(); value != nil {
		return max(value.Range().End, b.Node.Range().End)
	}
	return b.Node.Range().End
}

// Value returns what is assigned to a variable that is set only once, or nil.
func (b *Binding) Value() syntax.Expr {
	if b == nil || len(b.Binders) != 1 {
		return nil
	}
	return b.Binders[0].Value()
}

// OnlyImported reports whether nothing but imports gives the variable a value.
func (b *Binding) OnlyImported() bool {
	return !slices.ContainsFunc(b.Binders, func(binder Binder) bool { _, ok := binder.Node.(*syntax.Alias); return !ok })
}

// Binding returns the variable that a use or a binder's node means, or nil.
func (m *Module) Binding(n syntax.Node) *Binding {
	name, isName := n.(*syntax.Name)
	if !isName {
		return m.bindings[n]
	} else if name == nil || int(name.Number) >= len(m.names) || m.names[name.Number].name != name {
		return nil
	}
	return m.names[name.Number].binding
}

func (m *Module) setBinding(n syntax.Node, variable *Binding) {
	if name, isName := n.(*syntax.Name); isName {
		m.names[name.Number] = boundName{name, variable}
	} else {
		m.bindings[n] = variable
	}
}

// Scope returns the scope that a function, lambda, class or comprehension opens, or nil.
func (m *Module) Scope(n syntax.Node) *Scope { return m.scopes[n] }

// Identifiers yields the name of every variable that is bound or used, with repeats and in no order.
func (m *Module) Identifiers(yield func(string) bool) {
	for _, use := range m.Uses {
		if m.Binding(use) == nil && !yield(use.ID) {
			return
		}
	}
	for _, scope := range m.scopes {
		for _, b := range scope.Variables {
			if !yield(b.Name) {
				return
			}
		}
	}
}

// IsOpen reports whether the file may have global names that it does not spell out.
func (m *Module) IsOpen() bool {
	return m.Top.Variables["*"] != nil || m.Top.Variables["__getattr__"] != nil || m.ChangesGlobals()
}

// ChangesGlobals reports whether the file may set its own global names by reflection.
func (m *Module) ChangesGlobals() bool {
	text := m.Tree.File.Text
	return strings.Contains(text, "sys.modules[") || strings.Contains(text, "builtins.") || slices.ContainsFunc(m.Uses, func(use *syntax.Name) bool {
		isReflection := use.ID == "exec" || use.ID == "globals" || use.ID == "locals" || use.ID == "vars"
		return isReflection && m.Binding(use) == nil
	})
}

// Within reports whether s is outer, or lies inside it.
func (s *Scope) Within(outer *Scope) bool {
	for s != nil && s != outer {
		s = s.Parent
	}
	return s != nil
}

// Lookup returns the variable that a name means in this scope, or nil.
func (s *Scope) Lookup(name string) *Binding {
	name = s.mangled(name)
	// Only a class's own statements and their type parameters see its variables.
	seesClass := true
	for at := s; at != nil; at = at.Parent {
		if _, isClass := at.Node.(*syntax.ClassDef); seesClass || !isClass {
			if b := at.Variables[name]; b != nil {
				return b
			} else if slices.Contains(at.global, name) {
				return at.top().Variables[name]
			}
		}
		_, isTypeParams := at.Node.(*syntax.TypeParam)
		seesClass = seesClass && isTypeParams
	}
	return nil
}

func (s *Scope) top() *Scope {
	for s.Parent != nil {
		s = s.Parent
	}
	return s
}

func (s *Scope) mangled(name string) string {
	if s.class == "" || !strings.HasPrefix(name, "__") || strings.HasSuffix(name, "__") {
		return name
	}
	return "_" + s.class + name
}

// Qualified returns the imported name that an expression spells, such as "os.path.join" for p.join after
// "import os.path as p", or "". It sees through a variable that is set once to such a name.
// A name that nothing binds is taken for a builtin: "builtins.open".
func (m *Module) Qualified(e syntax.Expr) string {
	const mostAliases = 8
	attributes := ""
	for range mostAliases {
		first, rest := syntax.Dotted(e)
		if first == nil {
			break
		}
		attributes = rest + attributes
		b := m.Binding(first)
		if b == nil {
			return "builtins." + first.ID + attributes
		} else if b.Import != "" {
			return b.Import + attributes
		}
		e = b.Value()
	}
	return ""
}

// UsesIn returns the uses of names within a span.
func (m *Module) UsesIn(span syntax.Span) []*syntax.Name {
	from := func(offset int) int {
		i, _ := slices.BinarySearchFunc(m.Uses, offset, func(n *syntax.Name, offset int) int { return cmp.Compare(n.Start, offset) })
		return i
	}
	return m.Uses[from(span.Start):from(span.End)]
}

// Free returns the uses, in the body of a function or lambda, of variables from outside it. They are
// read when it is called, whereas its defaults and decorators are read when it is defined.
func (m *Module) Free(function syntax.Node) []*syntax.Name {
	body := function.Range()
	switch n := function.(type) {
	case *syntax.FunctionDef:
		body.Start = syntax.Extent(n.Body[0]).Start
	case *syntax.Lambda:
		body = n.Body.Range()
	}
	var free []*syntax.Name
	for _, use := range m.UsesIn(body) {
		if b := m.Binding(use); b != nil && !b.Scope.Within(m.scopes[function]) {
			free = append(free, use)
		}
	}
	return free
}
