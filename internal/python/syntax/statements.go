package syntax

// EachStatement visits every statement without looking into expressions.
func EachStatement(tree *Module, visit func(statement Stmt, inFunction bool)) {
	functionEnd := 0
	Inspect(tree, func(n Node) bool {
		if statement, ok := n.(Stmt); ok {
			visit(statement, n.Range().Start < functionEnd)
		}
		if def, ok := n.(*FunctionDef); ok {
			functionEnd = max(functionEnd, def.End)
		}
		_, isExpr := n.(Expr)
		return !isExpr
	})
}
