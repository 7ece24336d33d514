package compare

import (
	"slices"

	"dagwright/internal/python/syntax"
)

// checkStart looks at how the flow is started, which evaluating its body does not show.
func (c *comparison) checkStart() {
	tree := c.program.Tree()
	syntax.Inspect(tree, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.FunctionDef:
			if n.Name != c.graph.Flow.Function {
				return true
			}
			for _, p := range parametersOf(n) {
				if isRead := slices.ContainsFunc(n.Body, func(s syntax.Stmt) bool { return mentions(s, p.Name) }); p.Default == nil && !isRead {
					c.out.unknown(c.graph.Flow.Line, "a run must be given the parameter %s, which the flow never reads", p.Name)
				}
			}
		case *syntax.If:
			if mentions(n.Test, "__name__") {
				c.checkOptionsIn(n, tree)
			}
		}
		return true
	})
}

// checkOptionsIn finds options that are set only when the file is run as a script, as for serve().
func (c *comparison) checkOptionsIn(guard *syntax.If, tree *syntax.Module) {
	syntax.Inspect(guard, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.Call); ok && syntax.LastName(call.Func) == "with_options" {
			if slices.ContainsFunc(call.Keywords, func(k *syntax.Keyword) bool { return !isCosmetic(k.Name) }) {
				c.out.unknown(tree.File.Line(call.Start), "options that are set when the file is run as a script were not compared")
			}
		}
		return true
	})
}
