package convert

import (
	"slices"
	"strings"

	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

// A loop makes the same tasks for each of its items. The flow repeats it.
type loop struct {
	node         syntax.Node
	target, iter syntax.Expr
	lines        []syntax.Stmt // those that work out values
	sites        []*site
}

// findOwner finds the statement that makes the DAG, and the block that declares its tasks.
func (p *plainFlow) findOwner() {
	m, span := p.c.at(p.DAG.Place)
	if p.refuse(m != p.module, "the DAG is made in another file") {
		return
	}
	made := p.NodeAt(span)
	statement, _ := resolve.Enclosing[syntax.Stmt](m.Module, made)
	isSimple := false
	switch n := statement.(type) {
	case *syntax.Assign:
		p.block, p.gone = p.Tree.Body, append(p.gone, n.Span)
		isSimple, p.parts[p.binding(n.Targets[0])] = n.Value == made, true
	case *syntax.With:
		p.owner, p.block, p.gone = n, n.Body, append(p.gone, syntax.Span{Start: n.Start, End: n.Items[0].End})
		isSimple, p.parts[p.binding(n.Items[0].Target)] = len(n.Items) == 1 && n.Items[0].Context == made, true
	case *syntax.FunctionDef:
		call := p.onlyCall(n)
		if isSimple = call != nil && len(n.Decorators) == 1; isSimple {
			p.owner, p.block = n, n.Body
			p.gone = append(p.gone, syntax.Span{Start: syntax.Extent(n).Start, End: p.colonAfter(max(n.NameSpan.End, n.Args.End))}, call.Range())
		}
	}
	delete(p.parts, nil)
	isShared := slices.ContainsFunc(p.flows, func(other *plainFlow) bool { return other != p && other.DAG.Place == p.DAG.Place })
	p.refuse(!isSimple || isShared || p.Parent(statement) != syntax.Node(p.Tree), "the DAG is made by a loop, a factory or a condition")
}

// onlyCall returns the top-level statement that calls a function with no arguments, if that is all that is done with it, or nil.
func (f *plainFile) onlyCall(function *syntax.FunctionDef) syntax.Node {
	uses := slices.DeleteFunc(slices.Clone(f.Binding(function).Uses), func(use *syntax.Name) bool { return use.Start < function.End })
	if len(uses) == 0 {
		return nil
	}
	call, isCall := f.Parent(uses[0]).(*syntax.Call)
	if statement := f.Parent(call); isCall && len(call.Args)+len(call.Keywords) == 0 && f.Parent(statement) == syntax.Node(f.Tree) {
		return statement
	}
	return nil
}

// colonAfter returns the offset after the colon that ends the header of a block.
func (f *plainFile) colonAfter(offset int) int {
	return offset + strings.IndexByte(f.Tree.File.Text[offset:], ':') + 1
}

// findStatements sorts the statements around the tasks into those that only wire them, and those that can stand at the top level.
func (f *plainFile) findStatements() {
	for _, p := range f.flows {
		p.findParts()
	}
	for _, p := range f.flows {
		if p.owner != nil {
			p.sortBlock(p.block, nil)
		}
	}
	f.flows[0].sortBlock(f.Tree.Body, nil)
	for _, s := range f.sites {
		s.isWired = s.isWired || slices.ContainsFunc(f.gone, func(span syntax.Span) bool { return span.Contains(s.call.Span) })
	}
	for _, p := range f.flows {
		for _, s := range p.tasks {
			f.refuse(!s.isWired, "the task %s is made by a function, or under a condition", s.ID)
			f.refuse(s.isWired && s.loop == nil && len(s.copies) > 1, "the task %s is made more than once", s.ID)
		}
	}
	f.findGlobals()
}

// findParts follows the tasks and groups into the variables that hold them.
func (p *plainFlow) findParts() {
	for _, n := range p.Nodes() {
		if p.opensGroup(n) {
			p.parts[p.binding(n.(*syntax.WithItem).Target)] = true
		}
	}
	for count := -1; count != len(p.parts); {
		count = len(p.parts)
		for _, n := range p.Nodes() {
			if assign, ok := n.(*syntax.Assign); ok && p.isPart(assign.Value, nil) {
				p.parts[p.binding(assign.Targets[0])] = true
			} else if assign, ok := n.(*syntax.AnnAssign); ok && assign.Value != nil && p.isPart(assign.Value, nil) {
				p.parts[p.binding(assign.Target)] = true
			} else if call, ok := n.(*syntax.Call); ok && syntax.LastName(call.Func) == "append" && len(call.Args) == 1 && p.isPart(call.Args[0], nil) {
				if method, ok := call.Func.(*syntax.Attribute); ok {
					p.parts[p.binding(method.Value)] = true
				}
			}
			delete(p.parts, nil)
		}
	}
}

// isPart reports whether an expression does nothing but make, name and order tasks. It tells found of each loop in it.
func (f *plainFile) isPart(e syntax.Expr, found func(*loop)) bool {
	all := func(parts ...syntax.Expr) bool {
		return len(parts) > 0 && !slices.ContainsFunc(parts, func(part syntax.Expr) bool { return !f.isPart(part, found) })
	}
	switch e := e.(type) {
	case *syntax.Name:
		return f.parts[f.binding(e)]
	case *syntax.BinOp:
		return (e.Op == syntax.RShift || e.Op == syntax.LShift || e.Op == syntax.Add) && all(e.Left, e.Right)
	case *syntax.List:
		return all(e.Elts...)
	case *syntax.Tuple:
		return all(e.Elts...)
	case *syntax.Starred:
		return all(e.Value)
	case *syntax.Attribute:
		return e.Attr == "output" && all(e.Value)
	case *syntax.Subscript:
		_, isKey := syntax.StringOf(e.Slice)
		return isKey && all(e.Value)
	case *syntax.ListComp:
		clause := e.Generators[0]
		isLoop := len(e.Generators) == 1 && clause.Ifs == nil && f.sites[e.Elt] != nil
		if isLoop && found != nil {
			found(&loop{node: e, target: clause.Target, iter: clause.Iter})
		}
		return isLoop
	case *syntax.Call:
		if symbol := f.symbols[e.Func]; f.sites[e] != nil || symbol != nil && symbol.Name == "Label" {
			return true
		} else if symbol != nil {
			return symbol.Module == "graph" && !symbol.IsClass && len(e.Keywords) == 0 && all(e.Args...)
		}
		method, ok := e.Func.(*syntax.Attribute)
		return ok && slices.Contains([]string{"set_upstream", "set_downstream", "append"}, method.Attr) && all(method.Value) && all(e.Args...)
	}
	return false
}

func (p *plainFlow) sortBlock(block []syntax.Stmt, in *loop) {
	for _, statement := range block {
		at := syntax.Extent(statement).Start
		start, startsLine := p.LineStart(at)
		_, endsLine := p.NextLine(statement.Range().End)
		isTopLevel := p.Parent(statement) == syntax.Node(p.Tree)
		if isTopLevel && (p.ownedBy(statement) != nil || p.isGone(statement.Range())) {
			p.refuse(!startsLine || !endsLine, "line %d holds more than one statement", p.line(statement))
			continue
		}
		goes := p.sortStatement(statement, in)
		p.refuse((goes || !isTopLevel) && (!startsLine || !endsLine), "line %d holds more than one statement", p.line(statement))
		p.refuse(!isTopLevel && strings.Contains(p.Tree.File.Text[start:at], "\t"), "it is indented with tabs")
		_, isAssignment := statement.(*syntax.Assign)
		switch {
		case goes:
		case in != nil:
			p.refuse(!isAssignment, "line %d does more in a loop than make and order tasks", p.line(statement))
			in.lines = append(in.lines, statement)
			p.keep(statement)
		case !isTopLevel:
			p.refuse(returns(statement), "line %d returns from the DAG's function", p.line(statement))
		}
	}
}

func returns(statement syntax.Stmt) (found bool) {
	syntax.Inspect(statement, func(n syntax.Node) bool {
		_, isReturn := n.(*syntax.Return)
		_, isFunction := n.(*syntax.FunctionDef)
		found = found || isReturn
		return !isFunction
	})
	return found
}

func (f *plainFile) ownedBy(statement syntax.Stmt) *plainFlow {
	for _, p := range f.flows {
		if p.owner == statement {
			return p
		}
	}
	return nil
}

// sortStatement reports whether a statement goes. Of a group, only the header does.
func (p *plainFlow) sortStatement(statement syntax.Stmt, in *loop) (goes bool) {
	found := func(inner *loop) {
		p.refuse(in != nil, "line %d has a loop within a loop", p.line(inner.node))
		p.enter(inner)
	}
	holdsParts := func(target, value syntax.Expr) bool {
		list, isList := value.(*syntax.List)
		return p.parts[p.binding(target)] && (p.isPart(value, found) || isList && len(list.Elts) == 0)
	}
	switch n := statement.(type) {
	case *syntax.Assign:
		goes = len(n.Targets) == 1 && (holdsParts(n.Targets[0], n.Value) || p.takeDescription(n))
	case *syntax.AnnAssign:
		goes = holdsParts(n.Target, n.Value)
	case *syntax.ExprStmt:
		goes = p.isPart(n.Value, found)
	case *syntax.Return: // Airflow ignores it
		goes = p.Parent(n) == syntax.Node(p.owner) && n == p.block[len(p.block)-1] && (n.Value == nil || p.isPart(n.Value, found))
	case *syntax.Pass:
		goes = p.Parent(n) != syntax.Node(p.Tree)
	case *syntax.If:
		goes = p.isMainGuard(n) && runsDAG(n)
	case *syntax.With:
		item := n.Items[0]
		if _, isName := item.Context.(*syntax.Name); len(n.Items) == 1 && (p.opensGroup(item) || isName && p.parts[p.binding(item.Context)]) {
			p.gone = append(p.gone, syntax.Span{Start: n.Start, End: p.colonAfter(item.End)})
			p.sortBlock(n.Body, in)
			return true
		}
	case *syntax.For:
		if goes = n.Else == nil && slices.ContainsFunc(p.allSites(), func(s *site) bool { return n.Contains(s.call.Span) }); goes {
			inner := &loop{node: n, target: n.Target, iter: n.Iter}
			found(inner)
			p.sortBlock(n.Body, inner)
		}
	}
	if goes {
		p.gone = append(p.gone, statement.Range())
	}
	return goes
}

func (f *plainFile) allSites() (all []*site) {
	for _, p := range f.flows {
		all = append(all, p.tasks...)
	}
	return all
}

func (f *plainFile) enter(l *loop) {
	f.keep(l.target)
	f.keep(l.iter)
	for _, s := range f.allSites() {
		if l.node.Range().Contains(s.call.Span) {
			s.loop, l.sites = l, append(l.sites, s)
		}
	}
}

// takeDescription accepts a statement such as load.doc_md = "...".
func (p *plainFlow) takeDescription(assign *syntax.Assign) bool {
	target, ok := assign.Targets[0].(*syntax.Attribute)
	if !ok || target.Attr != "doc_md" && target.Attr != "doc" || !p.parts[p.binding(target.Value)] {
		return false
	}
	if s, _ := p.siteOf(target.Value); s != nil {
		s.description = assign.Value
	} else if len(p.flows) == 1 {
		p.description = assign.Value
	} else {
		return false
	}
	p.keep(assign.Value)
	return true
}

// opensGroup reports whether a node is the item of a with statement that makes a group with no default_args.
func (f *plainFile) opensGroup(n syntax.Node) bool {
	item, ok := n.(*syntax.WithItem)
	if !ok {
		return false
	}
	call, ok := item.Context.(*syntax.Call)
	return ok && f.symbols[call.Func] != nil && f.symbols[call.Func].Name == "StepGroup" && len(call.Args) <= 1 &&
		!slices.ContainsFunc(call.Keywords, func(k *syntax.Keyword) bool { return k.Name == "" || k.Name == "default_args" })
}

// siteOf returns the site whose result an expression stands for, and the key that is taken from it, if any.
func (f *plainFile) siteOf(e syntax.Node) (s *site, key string) {
	switch e := e.(type) {
	case *syntax.Attribute:
		if e.Attr == "output" {
			return f.siteOf(e.Value)
		}
	case *syntax.Subscript:
		if s, inner := f.siteOf(e.Value); s != nil && inner == "" {
			if key, _ = syntax.StringOf(e.Slice); key != "" {
				return s, key
			}
		}
	case *syntax.Name:
		if !f.parts[f.binding(e)] {
			break
		}
		if binders := f.code.Reaching(e); len(binders) == 1 && binders[0].End() <= e.Start {
			return f.siteOf(binders[0].Value())
		}
	}
	return f.sites[e], ""
}

func (f *plainFile) isGone(span syntax.Span) bool {
	return slices.ContainsFunc(f.gone, func(outer syntax.Span) bool { return outer.Contains(span) })
}

func (f *plainFile) isKept(span syntax.Span) bool {
	return slices.ContainsFunc(f.kept, func(outer syntax.Span) bool { return outer.Contains(span) })
}

// stays reports whether something still gives a variable a value once the file is written.
func (f *plainFile) stays(b *binding) bool {
	return slices.ContainsFunc(b.Binders, func(by resolve.Binder) bool {
		def, isFunction := by.Node.(*syntax.FunctionDef)
		return !f.isGone(by.Node.Range()) && (!isFunction || f.ownedBy(def) == nil)
	})
}

func isDroppedImport(b *binding) bool { return b.fromAirflow && b.OnlyImported() }

// findGlobals lists the names of the top level, which those of the @dag functions join.
func (f *plainFile) findGlobals() {
	f.globals = map[string]bool{}
	for name := range f.Top.Variables {
		b := f.topLevel(name)
		f.globals[name] = f.stays(b) && (!isDroppedImport(b) || f.addsImport(name))
	}
	for _, use := range f.Uses {
		f.globals[use.ID] = f.globals[use.ID] || f.binding(use) == nil // a builtin
	}
	for _, p := range f.flows {
		function, ok := p.owner.(*syntax.FunctionDef)
		if !ok {
			continue
		}
		f.checkMovedUp(function)
		var clashes []string
		for name, variable := range f.Scope(function).Variables {
			if b := f.linked(variable); f.stays(b) && !isDroppedImport(b) {
				if outer := f.topLevel(name); f.globals[name] && (outer == nil || b.Import == "" || outer.Import != b.Import) {
					clashes = append(clashes, name)
				}
				f.globals[name] = true
			}
		}
		slices.Sort(clashes)
		f.refuse(clashes != nil, "its @dag function defines %s, which is also a name outside it", strings.Join(clashes, " and "))
	}
}

// checkMovedUp requires that the body of a @dag function can run where it is written, and not where it was called.
func (f *plainFile) checkMovedUp(function *syntax.FunctionDef) {
	for _, use := range f.UsesIn(function.Span) {
		inner, _ := resolve.Enclosing[*syntax.FunctionDef](f.Module, use)
		runsOnImport := inner == nil || inner == function || use.Start < inner.Body[0].Range().Start
		if b := f.binding(use); b != nil && b.Scope == f.Top && runsOnImport && !f.isGone(use.Span) {
			f.refuse(b.Binders[len(b.Binders)-1].End() > function.End, "its @dag function uses %s, which is set after it", use.ID)
		}
	}
	syntax.Inspect(function, func(n syntax.Node) bool {
		_, isNonlocal := n.(*syntax.Nonlocal)
		return !f.refuse(isNonlocal, "its @dag function has a nonlocal statement")
	})
}

// checkWhatRemains requires that the rest of the file can do without the DAGs and their tasks.
func (f *plainFile) checkWhatRemains() {
	for _, use := range f.Uses {
		b, isGone := f.binding(use), f.isGone(use.Span)
		f.refuse((!isGone || f.isKept(use.Span)) && f.needsPipeline(use), "line %d uses %s, which only a pipeline has", f.line(use), use.ID)
		if b == nil || isGone && (!f.isKept(use.Span) || f.isAccountedFor(use)) {
			continue
		}
		def, _ := b.Binders[0].Node.(*syntax.FunctionDef)
		isTask := def != nil && slices.ContainsFunc(def.Decorators, func(e syntax.Expr) bool { return f.isGone(e.Range()) })
		isPart := f.parts[b] && (!isGone || !f.stays(b)) || !f.stays(b) && !f.isKept(b.Binders[0].Node.Range())
		isLoopVariable := !f.parts[b] && slices.ContainsFunc(b.Binders, func(by resolve.Binder) bool { return f.isGone(by.Node.Range()) }) && !f.isInLoopOf(use, b)
		f.refuse(isTask || isPart || isLoopVariable, "line %d uses %s, which is one of the DAG's parts", f.line(use), use.ID)
		setsLater := func(by resolve.Binder) bool { return by.End() > use.Start && !f.isGone(by.Node.Range()) }
		f.refuse(isGone && len(b.Binders) > 1 && slices.ContainsFunc(b.Binders, setsLater), "line %d gives a task %s, which is set again later", f.line(use), use.ID)
	}
}

// needsPipeline reports whether a name leads to a class that stands for a part of a pipeline.
func (f *plainFile) needsPipeline(use *syntax.Name) bool {
	return !f.InAnnotation(use) && slices.ContainsFunc(f.Chain(use), func(e syntax.Expr) bool {
		symbol := f.symbols[e]
		return symbol != nil && symbol.IsClass && slices.Contains([]string{"outputs", "graph", "pipelines"}, symbol.Module)
	})
}

// isInLoopOf reports whether a use goes into the flow together with what sets its variable.
func (f *plainFile) isInLoopOf(use *syntax.Name, b *binding) bool {
	for _, by := range b.Binders {
		isTogether := func(span syntax.Span) bool { return span.Contains(use.Span) && span.Contains(by.Node.Range()) }
		if slices.ContainsFunc(f.gone, isTogether) {
			return true
		}
	}
	return false
}

// isAccountedFor reports whether a name in an argument stands for a task's result or a parameter of the flow, or is in another task's call.
func (f *plainFile) isAccountedFor(use *syntax.Name) bool {
	for n := syntax.Node(use); n != nil; n = f.Parent(n) {
		if s := f.sites[n]; s != nil {
			isWritten := func(a *argument) bool { return a.expr != nil && a.expr.Range().Contains(use.Span) }
			isReplaced := func(a *argument) bool {
				return slices.ContainsFunc(a.inputs, func(in input) bool { return in.at.Contains(use.Span) })
			}
			inCallee := s.callee != nil && s.callee.Range().Contains(use.Span)
			return slices.ContainsFunc(s.arguments, isReplaced) || inCallee && s.Decorator != "" ||
				!inCallee && !slices.ContainsFunc(s.arguments, isWritten) && !s.optionsUse(use)
		}
	}
	return false
}
