package convert

import (
	"maps"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

// An ownFunction is one of the DAG's file that only tasks use, so that it can become a @task, and take by
// parameters what it took from the context.
type ownFunction struct {
	def   *syntax.FunctionDef
	sites []*site
	// These are the changes to its text.
	added, dropped []string // parameters
	edits          []rewrite.Edit
	removed        []syntax.Stmt
	isPlanned      bool

	pushes []*syntax.Call
	// onlyKey is that of its one push, if that can be what it returns. With other pushes it returns Results.
	onlyKey string
}

// calleeOf returns the expression that names a Python task's function.
func calleeOf(s *site) syntax.Expr {
	if s.Decorator == "" {
		return s.call.Argument(-1, "python_callable")
	}
	callee := s.call.Func
	for {
		if call, ok := callee.(*syntax.Call); ok {
			callee = call.Func
		} else if method, ok := callee.(*syntax.Attribute); ok && slices.Contains([]string{"override", "partial", "expand"}, method.Attr) {
			callee = method.Value
		} else {
			return callee
		}
	}
}

// findOwn gives each Python task its callee, and its own function if it has one.
func (p *plainFlow) findOwn(s *site) {
	s.callee = calleeOf(s)
	m, _, def := p.c.functionOf(s.Arguments.Get("python_callable").Value)
	if m != p.module || def == nil || p.binding(s.callee) != p.binding(def) {
		return
	}
	decorators := len(def.Decorators)
	if s.Decorator != "" && decorators > 0 {
		p.gone, decorators = append(p.gone, def.Decorators[0].Range()), decorators-1
	}
	isElsewhere := func(use *syntax.Name) bool {
		isCallee := slices.ContainsFunc(p.allSites(), func(other *site) bool { return other.isPython() && calleeOf(other) == syntax.Expr(use) })
		made, _ := p.siteOf(use)
		return !isCallee && made == nil
	}
	b := p.binding(def)
	if decorators == 0 && !slices.ContainsFunc(b.Uses, isElsewhere) && (len(b.Binders) == 1 || p.parts[b]) {
		if p.functions[def] == nil {
			p.functions[def] = &ownFunction{def: def}
		}
		s.own, p.functions[def].sites = p.functions[def], append(p.functions[def].sites, s)
	}
}

// readFunction works out how a Python task's function is called.
func (p *plainFlow) readFunction(s *site) (whyNot string) {
	callable := s.Arguments.Get("python_callable").Value
	m, signature, def := p.c.functionOf(callable)
	isOther := func(t *dag.Task) bool {
		code := t.Arguments.Get("python_callable").Value.Code
		return code == nil || code.Place != callable.Code.Place
	}
	switch {
	case s.callee == nil || signature == nil:
		return "runs something other than a function of the project"
	case slices.ContainsFunc(s.copies, isOther):
		return "runs another function for each item"
	case slices.ContainsFunc(p.UsesIn(s.callee.Range()), func(use *syntax.Name) bool { return p.isFlowVariable(s, use) }):
		return "runs a function that depends on a loop's variable"
	case s.Decorator != "" && (m != p.module || def == nil || p.binding(s.callee) != p.binding(def)):
		return "is declared by @task in another file"
	case def != nil && (def.Async || def.Generator || len(def.Decorators) > len(s.Decorator[:min(len(s.Decorator), 1)])):
		return "runs a function that is asynchronous, a generator or wrapped by a decorator"
	case s.Mapped && (s.Decorator == "" || s.step.Name != "PythonStep" || !isExpansion(s)):
		return "is mapped in a way that .map() does not repeat"
	case s.Arguments.Get("ignore_downstream_trigger_rules") != nil && !isSet(s.Task, "ignore_downstream_trigger_rules"):
		return "skips only the tasks right after it"
	}
	p.keep(s.callee)
	positional, given, whyNot := p.readArguments(s)
	if whyNot != "" {
		return whyNot
	}
	t := p.newTrace(true)
	t.unpacked(m, signature, positional, given)
	t.currentContexts(s)
	if t.trouble != "" {
		return t.trouble
	}
	if slices.ContainsFunc(t.xcom, func(call callIn) bool { return s.own == nil || call.module != m || !def.Contains(call.Span) }) {
		return "pulls or pushes values in a function that other code may use"
	}
	named := slices.Concat(signature.Args, signature.KwOnly)
	isNamed := func(name string) bool {
		return slices.ContainsFunc(named, func(a *syntax.Arg) bool { return a.Name == name })
	}
	// Airflow leaves out what a function does not take, and so does with_context.
	dropsSome := signature.KwArg == nil && slices.ContainsFunc(given, func(name string) bool { return !isNamed(name) })
	if s.own != nil {
		whyNot = p.editFunction(s, t, positional, given)
	} else {
		s.withContext = !p.supplyAll(s, t, given)
	}
	s.withContext = s.withContext || dropsSome
	return whyNot
}

// readArguments takes those that the DAG gives a function: how many by position, and which by name.
func (p *plainFlow) readArguments(s *site) (positional int, given []string, whyNot string) {
	const notWritten = "has arguments that the flow cannot write out"
	valueOf := func(t *dag.Task, name string) dag.Value {
		if a := t.Arguments.Get(name); a != nil {
			return a.Value
		}
		return dag.Value{Kind: dag.KindNone}
	}
	items, entries := valueOf(s.Task, "op_args"), valueOf(s.Task, "op_kwargs")
	for _, field := range entries.Fields {
		given = append(given, field.Name)
	}
	isOther := func(t *dag.Task) bool {
		others := valueOf(t, "op_kwargs").Fields
		return len(valueOf(t, "op_args").Items) != len(items.Items) || !slices.EqualFunc(others, entries.Fields, func(a, b dag.Field) bool { return a.Name == b.Name })
	}
	if items.Doubt != nil || entries.Doubt != nil || items.Kind == dag.KindOutput || entries.Kind == dag.KindOutput || slices.ContainsFunc(s.copies, isOther) {
		return 0, nil, notWritten
	}
	add := func(name string, w written, value func(*dag.Task) dag.Value) {
		a := &argument{name: name, written: w, isMapped: s.Mapped && name == s.call.Keywords[0].Name}
		if p.keep(w.expr); whyNot == "" {
			whyNot = p.addArgument(s, a, "op_kwargs", value)
		}
	}
	addWhole := func(name, prefix string) {
		if w, ok := p.source(s.Arguments.Get(name)); ok {
			add(prefix, w, func(t *dag.Task) dag.Value { return valueOf(t, name) })
		} else {
			whyNot = notWritten
		}
	}
	values, keywords, ok := writtenArguments(s)
	isStarred := func(e syntax.Expr) bool { _, starred := e.(*syntax.Starred); return starred }
	switch {
	case len(values) == len(items.Items) && !slices.ContainsFunc(values, isStarred):
		for i, e := range values {
			add("", written{expr: e}, func(t *dag.Task) dag.Value { return valueOf(t, "op_args").Items[i] })
		}
	case s.Decorator == "":
		addWhole("op_args", "*")
	default:
		return 0, nil, notWritten
	}
	if s.Mapped {
		given = append(given, s.call.Keywords[0].Name)
	}
	switch {
	case ok && len(keywords) == len(given):
		for _, k := range keywords {
			add(k.Name, written{expr: k.Value}, func(t *dag.Task) dag.Value {
				if v, found := valueOf(t, "op_kwargs").Field(k.Name); found {
					return v
				}
				return valueOf(t, k.Name)
			})
		}
	case s.Decorator == "":
		addWhole("op_kwargs", "**")
	default:
		return 0, nil, notWritten
	}
	if isSet(s.Task, "templates_exts") {
		return 0, nil, "has the argument templates_exts"
	} else if isSet(s.Task, "templates_dict") {
		addWhole("templates_dict", "templates_dict")
		given = append(given, "templates_dict")
	}
	return len(items.Items), given, whyNot
}

// writtenArguments returns a function's arguments as far as the task's call spells them out, and whether all keywords have plain names.
func writtenArguments(s *site) (values []syntax.Expr, keywords []*syntax.Keyword, ok bool) {
	if s.Decorator != "" {
		values, keywords = s.call.Args, s.call.Keywords
		if method, isMethod := s.call.Func.(*syntax.Attribute); isMethod {
			if partial, isCall := method.Value.(*syntax.Call); isCall && syntax.LastName(partial.Func) == "partial" {
				keywords = slices.Concat(partial.Keywords, keywords)
			}
		}
	} else {
		switch list := s.call.Argument(-1, "op_args").(type) {
		case *syntax.List:
			values = list.Elts
		case *syntax.Tuple:
			values = list.Elts
		}
		if dict, isDict := s.call.Argument(-1, "op_kwargs").(*syntax.Dict); isDict {
			for i, key := range dict.Keys {
				name, _ := syntax.StringOf(key)
				keywords = append(keywords, &syntax.Keyword{Name: name, Value: dict.Values[i]})
			}
		}
	}
	return values, keywords, !slices.ContainsFunc(keywords, func(k *syntax.Keyword) bool { return !isName(k.Name) })
}

// supplyAll gives a function that stays as it is a keyword for each key that it reads, if the flow has a variable for all.
func (p *plainFlow) supplyAll(s *site, t *trace, given []string) bool {
	var keys []string
	for _, read := range t.reads {
		if isContextKey(read.key) && !slices.Contains(given, read.key) && !slices.Contains(keys, read.key) {
			keys = append(keys, read.key)
		}
	}
	if t.passesOn || slices.ContainsFunc(keys, func(key string) bool { return p.variableFor(key) == "" }) {
		return false
	}
	for _, key := range keys {
		p.supply(s, key, input{variable: p.variableFor(key)})
	}
	return true
}

// supply gives a task's function one more argument.
func (p *plainFlow) supply(s *site, name string, in input) {
	if !slices.ContainsFunc(s.arguments, func(a *argument) bool { return a.name == name }) {
		s.arguments = append(s.arguments, &argument{name: name, inputs: []input{in}})
	}
}

// A functionPlan is the changes to a function for one of the tasks that use it. All of them must need the same.
type functionPlan struct {
	*plainFlow
	ownFunction
	site *site
	// spent are the expressions that are edited away.
	spent         []syntax.Span
	pulledEntries []input
}

// editFunction turns what a function reads from the context into parameters, as far as it can.
func (p *plainFlow) editFunction(s *site, t *trace, positional int, given []string) (whyNot string) {
	own := s.own
	plan := &functionPlan{plainFlow: p, site: s, ownFunction: ownFunction{def: own.def, sites: own.sites, pushes: own.pushes, onlyKey: own.onlyKey, isPlanned: true}}
	for _, call := range t.xcom {
		if syntax.LastName(call.Func) == "xcom_push" && !slices.Contains(own.pushes, call.Call) {
			return "pushes a value in the middle of an expression"
		} else if syntax.LastName(call.Func) == "xcom_push" {
			plan.spent = append(plan.spent, call.Func.Range())
		} else if whyNot = plan.takePull(call.Call); whyNot != "" {
			return whyNot
		}
	}
	if len(t.xcom) < len(own.pushes) {
		return "pushes a value through something other than its context"
	}
	plan.dropAliases(t)
	reads := slices.DeleteFunc(slices.Clone(t.reads), func(read contextRead) bool { return plan.isSpent(read.at) })
	if s.withContext = t.passesOn || !plan.replaceReads(reads, given); !s.withContext {
		plan.dropContext(given, positional)
	}
	if len(plan.added)+len(plan.dropped) > 0 && (own.def.Args.VarArg != nil || own.def.Args.PosOnly != nil) {
		return "has a function whose parameters cannot be changed"
	}
	if own.isPlanned && (!slices.Equal(own.added, plan.added) || !slices.Equal(own.dropped, plan.dropped) || !slices.Equal(own.edits, plan.edits)) {
		return "shares its function with a task that needs other things from the context"
	}
	*own = plan.ownFunction
	return ""
}

// isSpent reports whether an expression is edited away, or all uses of a parameter are.
func (plan *functionPlan) isSpent(n syntax.Node) bool {
	if param, ok := n.(*syntax.Arg); ok {
		return !slices.ContainsFunc(plan.binding(param).Uses, func(use *syntax.Name) bool { return !plan.isSpent(use) })
	}
	return plan.def.Contains(n.Range()) && slices.ContainsFunc(plan.spent, func(span syntax.Span) bool { return span.Contains(n.Range()) })
}

// assignedTo returns the variable that a line of the function's own block sets, once, to a value; or nil.
func (plan *functionPlan) assignedTo(value syntax.Node) *binding {
	var target syntax.Expr
	switch assign := plan.Parent(value).(type) {
	case *syntax.Assign:
		if len(assign.Targets) == 1 {
			target = assign.Targets[0]
		}
	case *syntax.AnnAssign:
		target = assign.Target
	}
	if b := plan.binding(target); b != nil && len(b.Binders) == 1 && b.Scope.Node == syntax.Node(plan.def) {
		return b
	}
	return nil
}

func (plan *functionPlan) removeLine(value syntax.Node) {
	line := plan.Parent(value).(syntax.Stmt)
	plan.removed, plan.spent = append(plan.removed, line), append(plan.spent, line.Range())
}

// dropAliases removes lines such as ti = context["ti"] that nothing needs any more.
func (plan *functionPlan) dropAliases(t *trace) {
	var holders []syntax.Node
	for _, read := range slices.Concat(t.reads, t.ofCurrent) {
		if read.module == plan.module && factsOf(read.key) != nil {
			holders = append(holders, read.at)
		}
	}
	for _, value := range append(holders, t.seenCurrent...) {
		if b := plan.assignedTo(value); b != nil && !plan.isSpent(value) && !slices.ContainsFunc(b.Uses, func(use *syntax.Name) bool { return !plan.isSpent(use) }) {
			plan.removeLine(value)
		}
	}
}

// isUnused reports whether a new parameter may have a name.
func (plan *functionPlan) isUnused(name string) bool {
	used := !isName(name) || isSubmitOption(name) || slices.Contains(plan.added, name)
	syntax.Inspect(plan.def, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Name:
			used = used || n.ID == name
		case *syntax.Arg:
			used = used || n.Name == name
		}
		return !used
	})
	return !used && plan.Scope(plan.def).Variables[name] == nil
}

// replaceReads puts a parameter in the place of each read of the context. It changes nothing unless it can do all.
func (plan *functionPlan) replaceReads(reads []contextRead, given []string) bool {
	next := *plan
	supplied := map[string]string{}
	var order []string
	for _, read := range reads {
		name, at, variable := read.key, read.at, plan.variableFor(read.key)
		if a, ok := plan.Parent(at).(*syntax.Attribute); ok && read.key == "dag_run" && a.Attr == "conf" && !plan.globals["conf"] {
			name, at, variable = "conf", a, "conf"
		}
		isGiven := slices.Contains(given, read.key)
		if !isGiven && variable == "" {
			return false
		} else if !isGiven && supplied[name] == "" {
			supplied[name], order = variable, append(order, name)
		}
		if _, isParameter := at.(*syntax.Arg); isParameter {
			continue
		}
		alias := plan.assignedTo(at)
		switch {
		case slices.Contains(next.added, name):
		case alias != nil && alias.Name == name:
			next.added = append(slices.Clip(next.added), name)
			next.removeLine(at)
			continue
		case !next.isUnused(name):
			return false
		default:
			next.added = append(slices.Clip(next.added), name)
		}
		next.edits, next.spent = append(slices.Clip(next.edits), rewrite.Edit{Span: at.Range(), Text: name, Overwrites: true}), append(slices.Clip(next.spent), at.Range())
	}
	*plan = next
	for _, name := range order {
		plan.supply(plan.site, name, input{variable: supplied[name]})
	}
	return true
}

// dropContext removes the parameters that only brought the context.
func (plan *functionPlan) dropContext(given []string, positional int) {
	signature := plan.def.Args
	taken := slices.Clone(plan.added)
	for i, param := range slices.Concat(signature.Args, signature.KwOnly) {
		taken = append(taken, param.Name)
		if i >= positional && isContextKey(param.Name) && !slices.Contains(given, param.Name) && plan.isSpent(param) {
			plan.dropped = append(plan.dropped, param.Name)
		}
	}
	takesAll := !slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(taken, name) })
	if signature.KwArg != nil && takesAll && plan.isSpent(signature.KwArg) {
		plan.dropped = append(plan.dropped, signature.KwArg.Name)
	}
}

// editFunctions writes the planned changes.
func (f *plainFile) editFunctions() {
	for _, own := range slices.SortedFunc(maps.Values(f.functions), func(a, b *ownFunction) int { return a.def.Start - b.def.Start }) {
		for _, edit := range own.edits {
			f.Overwrite(edit.Span, edit.Text)
		}
		for _, line := range own.removed {
			f.Remove(line)
		}
		f.writePushes(own)
		if len(own.added)+len(own.dropped) > 0 {
			f.writeSignature(own)
		}
	}
}

// writeSignature adds parameters after the others, where the flow gives them by name.
func (f *plainFile) writeSignature(own *ownFunction) {
	signature, text := own.def.Args, f.Tree.File.Text
	spell := func(params ...*syntax.Arg) (texts []string) {
		for _, param := range params {
			if param == nil || slices.Contains(own.dropped, param.Name) {
				continue
			}
			span := param.Span
			if param.Default != nil {
				span = f.Parenthesized(param, param.Default)
			}
			comments := ""
			if end, _ := f.NextLine(span.End); end <= own.def.Body[0].Range().Start && f.line(span) != f.line(own.def.NameSpan) && param != signature.KwArg {
				comments = strings.Join(f.commentsIn(syntax.Span{Start: span.End, End: end}), "")
			}
			if texts = append(texts, comments+f.text(span)); param == signature.KwArg {
				texts[0] = "**" + strings.TrimPrefix(texts[0], "**")
			}
		}
		return texts
	}
	all, named := spell(signature.Args...), spell(signature.KwOnly...)
	hasDefaults := slices.ContainsFunc(signature.Args, func(param *syntax.Arg) bool { return param.Default != nil && !slices.Contains(own.dropped, param.Name) })
	if named != nil || hasDefaults && own.added != nil {
		all = append(all, "*")
	}
	open := own.def.NameSpan.End + strings.IndexByte(text[own.def.NameSpan.End:], '(')
	last := open
	for param := range signature.All {
		if last = max(last, param.End); param.Default != nil {
			last = max(last, f.Parenthesized(param, param.Default).End)
		}
	}
	for text[last] != ')' {
		if last++; text[last] == '#' {
			last += strings.IndexByte(text[last:], '\n')
		}
	}
	start, _ := f.LineStart(own.def.Start)
	indent := text[start:own.def.Start]
	if f.Parent(own.def) != syntax.Node(f.Tree) { // it moves to the top level
		indent = ""
	}
	written := wrapped(indent, "def "+own.def.Name, slices.Concat(all, named, own.added, spell(signature.KwArg)), "")
	f.Overwrite(syntax.Span{Start: open, End: last + 1}, strings.TrimSuffix(written[strings.IndexByte(written, '('):], "\n"))
}
