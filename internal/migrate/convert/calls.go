package convert

import (
	"slices"

	"dagwright/internal/python/syntax"
)

// taskFunction returns the function around a node, unless there is none or it declares tasks, and so runs on import.
func (m *module) taskFunction(n syntax.Node) (syntax.Node, bool) {
	for ; n != nil; n = m.Parent(n) {
		switch n.(type) {
		case *syntax.FunctionDef, *syntax.Lambda:
			return n, !slices.ContainsFunc(m.declared, n.Range().Contains)
		}
	}
	return nil, false
}

// A callIndex follows a value back to where it came from: through other names, defaults, and the arguments of calls.
type callIndex struct {
	*converter
	byName map[string][]callIn // by the name of the function or method
}

type callIn struct {
	*module
	*syntax.Call
}

func (c *converter) indexCalls() callIndex {
	s := callIndex{c, map[string][]callIn{}}
	for _, m := range c.order {
		for _, call := range m.code.Calls {
			name := syntax.LastName(call.Func)
			if imported := m.qualified(call.Func); imported != "" { // perhaps under another name
				name = bare(imported)
			}
			s.byName[name] = append(s.byName[name], callIn{m, call})
		}
	}
	return s
}

// position returns where a call gives a parameter's argument, or a negative number.
func (m *module) position(def *syntax.FunctionDef, param *syntax.Arg) int {
	position := slices.Index(slices.Concat(def.Args.PosOnly, def.Args.Args), param)
	_, isMethod := m.Parent(def).(*syntax.ClassDef)
	if isMethod && !slices.ContainsFunc(def.Decorators, func(e syntax.Expr) bool { return syntax.LastName(e) == "staticmethod" }) {
		position--
	}
	return position
}

// calls reports whether a call is known to run one of a module's functions or methods.
func (s callIndex) calls(call callIn, m *module, def *syntax.FunctionDef) bool {
	class, isMethod := m.Parent(def).(*syntax.ClassDef)
	method, isAttribute := call.Func.(*syntax.Attribute)
	if !isMethod || !isAttribute {
		b := s.meaning(call.module, call.Func)
		return b != nil && b.Binders[0].Node == syntax.Node(def)
	}
	owner := s.meaning(call.module, method.Value)
	if owner != nil && owner.Name == "self" {
		return class.Contains(call.Span) && call.module == m
	} else if owner != nil {
		if made, ok := owner.Value().(*syntax.Call); ok {
			owner = s.meaning(owner.module, made.Func)
		}
	}
	return owner != nil && owner.Binders[0].Node == syntax.Node(class)
}

// meaning returns the variable that a whole name or dotted name means, in whichever module, or nil.
func (c *converter) meaning(m *module, e syntax.Expr) *binding {
	if first, _ := syntax.Dotted(e); first != nil {
		if b, meant, _ := c.definition(m, first); meant == e {
			return b
		}
	}
	return nil
}
