package resolve

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/python/syntax"
)

// A builder walks a tree once. Names are looked up afterwards, as a binder may come after a use.
type builder struct {
	*Module
	scope        *Scope
	node, parent syntax.Node
	visitor      func(syntax.Node)

	uses      []use
	nonlocals []nonlocalBinder
}

type use struct {
	name   *syntax.Name
	parent syntax.Node
	scope  *Scope
}

type nonlocalBinder struct {
	Binder
	name  string
	scope *Scope
}

func build(tree *syntax.Module) *Module {
	m := &Module{Tree: tree, Top: &Scope{Node: tree}, names: make([]boundName, tree.NameCount), bindings: map[syntax.Node]*Binding{}}
	m.scopes = map[syntax.Node]*Scope{tree: m.Top}
	b := &builder{Module: m, scope: m.Top, uses: make([]use, 0, tree.NameCount)}
	b.visitor = b.visit
	b.visit(tree)

	for _, n := range b.nonlocals {
		if variable := n.scope.Lookup(n.name); variable != nil {
			b.add(variable, n.Binder)
		}
	}
	for _, u := range b.uses {
		if u.name.Ctx == syntax.Del && u.scope.Variables[u.scope.mangled(u.name.ID)] == nil { // del alone makes a name local
			b.bindIn(u.scope, u.name.ID, Binder{u.name, u.parent})
		}
	}
	slices.SortFunc(b.uses, func(x, y use) int { return cmp.Compare(x.name.Start, y.name.Start) })
	m.Uses = make([]*syntax.Name, len(b.uses))
	for i, u := range b.uses {
		m.Uses[i] = u.name
		if variable := u.variable(); variable != nil {
			variable.Uses = append(variable.Uses, u.name)
			m.setBinding(u.name, variable)
		}
	}
	return m
}

// variable also knows that a class body reads the module's variable until it has set its own, as in "dag = dag".
func (u use) variable() *Binding {
	found := u.scope.Lookup(u.name.ID)
	if found == nil || found.Scope != u.scope {
		return found
	}
	if _, isClass := u.scope.Node.(*syntax.ClassDef); isClass && u.name.Ctx == syntax.Load && found.Binders[0].End() >= u.name.End {
		return cmp.Or(u.scope.top().Variables[u.name.ID], found)
	}
	return found
}

func (b *builder) visit(n syntax.Node) {
	grandparent := b.parent
	b.node, b.parent = n, b.node
	switch n := n.(type) {
	case *syntax.Name:
		b.name(n)
	case *syntax.FunctionDef:
		b.bind(n.Name)
		visitAll(b, n.Decorators)
		b.function(n.TypeParams, n.Args, n.Returns, func() { visitAll(b, n.Body) })
	case *syntax.Lambda:
		b.function(nil, n.Args, nil, func() { b.visit(n.Body) })
	case *syntax.ClassDef:
		b.class(n)
	case *syntax.TypeAlias:
		b.visit(n.Name)
		b.generic(n.TypeParams, func() { b.visit(n.Value) })
	case *syntax.ListComp:
		b.comprehension(n.Generators, n.Elt)
	case *syntax.SetComp:
		b.comprehension(n.Generators, n.Elt)
	case *syntax.GeneratorExp:
		b.comprehension(n.Generators, n.Elt)
	case *syntax.DictComp:
		b.comprehension(n.Generators, n.Key, n.Value)
	case *syntax.Alias:
		b.alias(n)
	case *syntax.Global:
		b.declare(&b.scope.global, n.Names)
	case *syntax.Nonlocal:
		b.declare(&b.scope.nonlocal, n.Names)
	default:
		b.bind(captured(n))
		syntax.Children(n, b.visitor)
	}
	b.node, b.parent = b.parent, grandparent
}

func visitAll[N syntax.Node](b *builder, nodes []N) {
	for _, n := range nodes {
		if syntax.Node(n) != nil {
			b.visit(n)
		}
	}
}

// captured returns the name that a handler, pattern or type parameter binds, or "".
func captured(n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.ExceptHandler:
		return n.Name
	case *syntax.TypeParam:
		return n.Name
	case *syntax.MatchAs:
		return n.Name
	case *syntax.MatchStar:
		return n.Name
	case *syntax.MatchMapping:
		return n.Rest
	}
	return ""
}

func (b *builder) name(n *syntax.Name) {
	if n.Ctx != syntax.Store {
		b.uses = append(b.uses, use{n, b.parent, b.scope})
		return
	}
	owner := b.scope
	if _, isWalrus := b.parent.(*syntax.NamedExpr); isWalrus {
		for Clauses(owner.Node) != nil {
			owner = owner.Parent
		}
	}
	b.bindIn(owner, n.ID, Binder{n, b.parent})
}

// Clauses returns the for clauses of a comprehension, and nil for any other node.
func Clauses(n syntax.Node) []*syntax.Comprehension {
	switch n := n.(type) {
	case *syntax.ListComp:
		return n.Generators
	case *syntax.SetComp:
		return n.Generators
	case *syntax.DictComp:
		return n.Generators
	case *syntax.GeneratorExp:
		return n.Generators
	}
	return nil
}

// alias binds "import *" to the name "*".
func (b *builder) alias(n *syntax.Alias) {
	top, _, _ := strings.Cut(n.Name, ".")
	b.bind(cmp.Or(n.AsName, top))
	imported := n.Name
	if from, ok := b.parent.(*syntax.ImportFrom); ok {
		imported = strings.Repeat(".", from.Level) + strings.TrimPrefix(from.Module+"."+n.Name, ".")
	} else if n.AsName == "" {
		imported = top
	}
	if variable := b.bindings[n]; variable != nil {
		variable.Import = imported
	}
}

func (b *builder) declare(list *[]string, names []string) {
	for _, name := range names {
		*list = append(*list, b.scope.mangled(name))
	}
}

func (b *builder) bind(name string) {
	if name != "" {
		b.bindIn(b.scope, name, Binder{b.node, b.parent})
	}
}

func (b *builder) bindIn(scope *Scope, name string, binder Binder) {
	key := scope.mangled(name)
	if slices.Contains(scope.nonlocal, key) {
		b.nonlocals = append(b.nonlocals, nonlocalBinder{binder, name, scope})
		return
	}
	if slices.Contains(scope.global, key) {
		scope = b.Top
	}
	variable := scope.Variables[key]
	if variable == nil {
		if variable = (&Binding{Name: name, Scope: scope}); scope.Variables == nil {
			scope.Variables = map[string]*Binding{}
		}
		scope.Variables[key] = variable
	}
	b.add(variable, binder)
}

func (b *builder) add(variable *Binding, binder Binder) {
	variable.Binders = append(variable.Binders, binder)
	b.setBinding(binder.Node, variable)
}

func (b *builder) within(opener syntax.Node, visit func()) {
	b.scope = &Scope{Node: opener, Parent: b.scope, class: b.scope.class}
	b.scopes[opener] = b.scope
	visit()
	b.scope = b.scope.Parent
}

// generic visits a definition inside the scope of its type parameters, if it has any.
func (b *builder) generic(params []*syntax.TypeParam, visit func()) {
	if params == nil {
		visit()
		return
	}
	b.within(params[0], func() {
		visitAll(b, params)
		visit()
	})
}

func (b *builder) function(typeParams []*syntax.TypeParam, args *syntax.Arguments, returns syntax.Expr, visitBody func()) {
	for param := range args.All {
		visitAll(b, []syntax.Expr{param.Default})
	}
	b.generic(typeParams, func() {
		for param := range args.All {
			visitAll(b, []syntax.Expr{param.Annotation})
		}
		visitAll(b, []syntax.Expr{returns})
		b.within(b.node, func() {
			for param := range args.All {
				b.bindIn(b.scope, param.Name, Binder{param, args})
			}
			visitBody()
		})
	})
}

func (b *builder) class(n *syntax.ClassDef) {
	b.bind(n.Name)
	visitAll(b, n.Decorators)
	b.generic(n.TypeParams, func() {
		visitAll(b, n.Bases)
		visitAll(b, n.Keywords)
		b.within(n, func() {
			b.scope.class = strings.TrimLeft(n.Name, "_")
			visitAll(b, n.Body)
		})
	})
}

// comprehension evaluates the first iterable outside the new scope, as Python does.
func (b *builder) comprehension(clauses []*syntax.Comprehension, elements ...syntax.Expr) {
	whole := b.node
	b.visit(clauses[0].Iter)
	b.within(whole, func() {
		b.node = clauses[0]
		b.visit(clauses[0].Target)
		visitAll(b, clauses[0].Ifs)
		b.node = whole
		visitAll(b, clauses[1:])
		visitAll(b, elements)
	})
}
