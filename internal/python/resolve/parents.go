package resolve

import (
	"slices"

	"dagwright/internal/python/syntax"
)

func (m *Module) index() {
	const nodesPerName = 3 // in typical code
	m.nodes = make([]syntax.Node, 0, nodesPerName*m.Tree.NameCount)
	m.parents = make(map[syntax.Node]syntax.Node, cap(m.nodes))
	syntax.Walk(m.Tree, func(n syntax.Node, ancestors []syntax.Node) bool {
		if m.nodes = append(m.nodes, n); len(ancestors) > 0 {
			m.parents[n] = ancestors[len(ancestors)-1]
		}
		return true
	})
}

// Nodes returns every node of the tree, each before its children.
func (m *Module) Nodes() []syntax.Node {
	m.indexOnce.Do(m.index)
	return m.nodes
}

// Parent returns the node that holds n, or nil.
func (m *Module) Parent(n syntax.Node) syntax.Node {
	m.indexOnce.Do(m.index)
	return m.parents[n]
}

// Enclosing returns the nearest node of a type around n, or n itself.
func Enclosing[T syntax.Node](m *Module, n syntax.Node) (T, bool) {
	for ; n != nil; n = m.Parent(n) {
		if found, ok := n.(T); ok {
			return found, true
		}
	}
	var none T
	return none, false
}

// NodeAt returns the innermost node that holds a span.
func (m *Module) NodeAt(span syntax.Span) syntax.Node {
	var found syntax.Node = m.Tree
	syntax.Inspect(m.Tree, func(n syntax.Node) bool {
		holds := syntax.Extent(n).Contains(span)
		if holds {
			found = n
		}
		return holds || n == syntax.Node(m.Tree)
	})
	return found
}

// Chain returns a name and the attribute accesses on it, shortest first: a, a.b, a.b.c.
func (m *Module) Chain(name *syntax.Name) []syntax.Expr {
	chain := []syntax.Expr{name}
	for {
		next, ok := m.Parent(chain[len(chain)-1]).(*syntax.Attribute)
		if !ok {
			return chain
		}
		chain = append(chain, next)
	}
}

// InAnnotation reports whether a node is part of a type annotation.
func (m *Module) InAnnotation(n syntax.Node) bool {
	for ; n != nil; n = m.Parent(n) {
		var annotation syntax.Node
		switch parent := m.Parent(n).(type) {
		case *syntax.Arg:
			annotation = parent.Annotation
		case *syntax.AnnAssign:
			annotation = parent.Annotation
		case *syntax.FunctionDef:
			annotation = parent.Returns
		}
		if annotation == n {
			return true
		}
	}
	return false
}

// Block returns the block that holds a statement.
func (m *Module) Block(statement syntax.Stmt) []syntax.Stmt {
	var candidates [][]syntax.Stmt
	switch n := m.Parent(statement).(type) {
	case *syntax.Module:
		return n.Body
	case *syntax.FunctionDef:
		return n.Body
	case *syntax.ClassDef:
		return n.Body
	case *syntax.With:
		return n.Body
	case *syntax.ExceptHandler:
		return n.Body
	case *syntax.MatchCase:
		return n.Body
	case *syntax.If:
		candidates = [][]syntax.Stmt{n.Body, n.Else}
	case *syntax.For:
		candidates = [][]syntax.Stmt{n.Body, n.Else}
	case *syntax.While:
		candidates = [][]syntax.Stmt{n.Body, n.Else}
	case *syntax.Try:
		candidates = [][]syntax.Stmt{n.Body, n.Else, n.Finally}
	}
	for _, block := range candidates {
		if slices.Contains(block, statement) {
			return block
		}
	}
	return nil
}
