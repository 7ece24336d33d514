package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/python/jinja"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

func templateAsText() *Rule {
	return &Rule{
		Name: "template-as-text", Severity: Warning,
		Summary: "Python works on a template's own text: an f-string or format() halves its braces, it is split, converted or compared before it is rendered, " +
			"or it stands in a task's code, where nothing renders it.",
		Why:  "The task gets braces, or a piece of them, in place of the value.",
		Fix:  "In an f-string write {{{{ ds }}}}. Do the work inside the braces. In a task's code, take the value from the context.",
		find: findTemplatesAsText,
	}
}

func findTemplatesAsText(p *pass) {
	p.inEachFile(p.codeFiles(), func(p *pass, f codeFile) {
		if !strings.Contains(f.tree.File.Text, "{{") {
			return
		}
		syntax.Inspect(f.tree, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.JoinedStr:
				p.checkHalved(f, n)
			case *syntax.Call:
				if method, ok := n.Func.(*syntax.Attribute); ok && method.Attr == "format" {
					p.checkHalved(f, literalOf(f.tree, method.Value))
				}
			}
			if subject, how := workOnText(n); how != "" {
				if text, ok := syntax.StringOf(literalOf(f.tree, subject)); ok && p.isOneTag(text) && !replacesPartOf(n, text) {
					p.report(f.at(n), "%s works on the text %.60q, before Airflow renders it", how, text)
				}
			}
			return true
		})
	})
	for _, r := range p.code.Reached() {
		p.checkTaskCode(r)
	}
}

// literalOf sees through a variable that is set once.
func literalOf(tree *syntax.Module, e syntax.Expr) syntax.Expr {
	if _, isName := e.(*syntax.Name); isName {
		if value := resolve.Of(tree).Binding(e).Value(); value != nil {
			return value
		}
	}
	return e
}

func (p *pass) readsContext(text string) bool {
	template := p.code.Parse(text).Template
	return template != nil && taskcode.ContextIn(template, nil) != nil
}

func (p *pass) isOneTag(text string) bool {
	return strings.HasPrefix(text, "{{") && strings.Index(text, "}}") == len(text)-2 && p.readsContext(text)
}

// A tag with exactly two braces on each side. It may hold a field of the format.
var doubledBraces = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^{])(\{\{(?:[^{}\n]|\{\w*\})+\}\})(?:[^}]|$)`)
})

func (p *pass) checkHalved(f codeFile, pattern syntax.Expr) {
	if !isString(pattern) {
		return
	}
	for _, piece := range piecesOf(f.tree, pattern) {
		_, isFormatted := pattern.(*syntax.Constant)
		if !isFormatted && !strings.ContainsAny(piece.prefix, "fF") {
			continue
		}
		for _, match := range doubledBraces().FindAllStringSubmatchIndex(piece.text, -1) {
			written := piece.text[match[2]:match[3]]
			inner := strings.NewReplacer("{", "_", "}", "_", `\`, "").Replace(written[2 : len(written)-2])
			// A bare name in braces may be a field for a later format().
			isField := leadingName(inner) == inner && !isFormatted && strings.Contains(f.tree.File.Text, ".format(")
			isShells := piece.text[match[0]] == '$'
			if p.readsContext("{{"+inner+"}}") && !isField && !isShells && !inField(pattern, piece.textStart+match[2]) {
				p.report(f.at(pattern), "formatting leaves %.60s with single braces, so it is never rendered", written)
			}
		}
	}
}

// inField reports whether an offset is in an expression of an f-string, where braces are not halved.
func inField(pattern syntax.Expr, offset int) bool {
	joined, ok := pattern.(*syntax.JoinedStr)
	return ok && slices.ContainsFunc(joined.Values, func(part syntax.Expr) bool {
		field, isField := part.(*syntax.FormattedValue)
		return isField && field.Value.Range().Contains(syntax.Span{Start: offset, End: offset})
	})
}

// workOnText returns the operand whose text a node takes apart, and what does that, or "".
func workOnText(n syntax.Node) (subject syntax.Expr, how string) {
	switch n := n.(type) {
	case *syntax.Subscript:
		if slice, ok := n.Slice.(*syntax.Slice); ok && !stripsBraces(slice) {
			return n.Value, "this slice"
		}
	case *syntax.Compare:
		if text, ok := syntax.StringOf(n.Comparators[0]); ok && !jinja.HasTags(text) && (n.Ops[0] == syntax.Eq || n.Ops[0] == syntax.NotEq) {
			return n.Left, "this comparison"
		}
	case *syntax.Call:
		name := syntax.LastName(n.Func)
		if method, ok := n.Func.(*syntax.Attribute); ok && slices.Contains([]string{"split", "rsplit", "replace", "upper", "lower", "title"}, name) {
			return method.Value, name + "()"
		} else if len(n.Args) > 0 && slices.Contains([]string{"int", "float", "bool", "loads", "strptime", "fromisoformat", "basename"}, name) {
			return n.Args[0], name + "()"
		}
	}
	return nil, ""
}

// stripsBraces reports a slice that counts from the end, as one that reuses a tag's inside does.
func stripsBraces(slice *syntax.Slice) bool {
	_, fromEnd := slice.Upper.(*syntax.UnaryOp)
	return fromEnd
}

// replacesPartOf reports a replace() that may be meant to edit the template itself.
func replacesPartOf(n syntax.Node, template string) bool {
	call, ok := n.(*syntax.Call)
	if !ok || taskcode.Method(call) != "replace" || len(call.Args) == 0 {
		return false
	}
	old, known := syntax.StringOf(call.Args[0])
	return !known || strings.Contains(template, old)
}

// checkTaskCode looks for templates in a function that neither renders anything nor makes an object that might.
func (p *pass) checkTaskCode(r taskcode.Reached) {
	text := r.Tree.File.Slice(r.Node.Range())
	feedsMapping := slices.ContainsFunc(r.Task.Downstream, func(id string) bool { return r.Task.DAG.Task(id).Mapped })
	returnsTemplate := feedsMapping || r.Task.Decorator != "task" && r.Task.Operator != "PythonOperator"
	if !strings.Contains(text, "{{") || returnsTemplate || r.Task.Callable() == nil || r.Task.Callable().Node != r.Node || p.rendersItself(r.Task) {
		return
	}
	def, ok := r.Node.(*syntax.FunctionDef)
	if !ok || slices.ContainsFunc([]string{"Template", "Notifier", "notification", "jinja"}, func(word string) bool { return strings.Contains(text, word) }) {
		return
	}
	for _, statement := range def.Body {
		syntax.Walk(statement, func(n syntax.Node, ancestors []syntax.Node) bool {
			if literal, ok := syntax.StringOf(n); ok && jinja.HasTags(literal) && p.readsContext(literal) && !mayBeRenderedLater(r.Body, ancestors) {
				p.report(reachedFrom(r.Task, r.Place(n)), "Airflow renders only a task's arguments, so this template in its code stays as it is")
			}
			return true
		})
	}
}

// mayBeRenderedLater reports a string that documents, is searched for, or may be the task's result.
func mayBeRenderedLater(b *taskcode.Body, ancestors []syntax.Node) bool {
	switch ancestors[len(ancestors)-1].(type) {
	case *syntax.ExprStmt, *syntax.Compare:
		return true
	}
	_, isReturned := ancestors[0].(*syntax.Return)
	return isReturned || strings.Contains(b.Tree.File.Slice(b.Node.Range()), ".replace(")
}
