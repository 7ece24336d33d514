package convert

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

// A trace follows the context through the code of one task or callback. Unlike taskcode.Flow, which finds what it can,
// it must account for every use: where the context goes out of sight, there is trouble.
type trace struct {
	*plainFlow
	ofTask  bool // a flow's hook has no task
	trouble string
	seen    map[syntax.Node]bool
	// reads are the places where a key is taken from the context, and xcom the calls of xcom_pull and xcom_push.
	reads []contextRead
	xcom  []callIn
	// passesOn is set if the context as a whole is given to other code.
	passesOn bool
	// seenCurrent are the calls of get_current_context. What is read from those is in ofCurrent, not in reads.
	seenCurrent []syntax.Node
	ofCurrent   []contextRead
}

type contextRead struct {
	module *module
	at     syntax.Node // an expression or a parameter
	key    string
}

func (p *plainFlow) newTrace(ofTask bool) *trace {
	return &trace{plainFlow: p, ofTask: ofTask, seen: map[syntax.Node]bool{}}
}

// functionOf returns the function or lambda of the project that a value is. Its signature is nil if it is none, or not surely.
func (c *converter) functionOf(v dag.Value) (m *module, signature *syntax.Arguments, def *syntax.FunctionDef) {
	if v.Kind != dag.KindCallable || v.Code == nil || v.Doubt != nil {
		return nil, nil, nil
	}
	m, span := c.at(v.Code.Place)
	if m == nil {
		return nil, nil, nil
	}
	switch n := m.NodeAt(span).(type) {
	case *syntax.Lambda:
		return m, n.Args, nil
	case *syntax.FunctionDef:
		return m, n.Args, n
	}
	return nil, nil, nil
}

// factsOf returns the class in flowsteps/plain_runs.py that stands for a key of the context, or nil if that is a plain value.
func factsOf(key string) *support.Symbol {
	switch key {
	case "ti", "task_instance":
		return support.Find("plain_runs.TaskFacts")
	case "dag_run":
		return support.Find("plain_runs.RunFacts")
	case "dag", "task":
		return support.Find("plain_runs.Declared")
	}
	return nil
}

func isContextKey(name string) bool {
	lifetime, _ := catalog.ContextKey(name)
	return lifetime != ""
}

func (t *trace) cannot(what string) { t.trouble = cmp.Or(t.trouble, what) }

// lacks reports, and notes, that a plain flow does not have a key of the context or one of its members.
func (t *trace) lacks(key string, members ...string) bool {
	isAboutTask := key == "task" || key == "task_instance_key_str" || taskcode.CanonicalKey(key) == "ti"
	needsPipeline := slices.Contains([]string{"inlets", "outlets", "map_index_template", "expanded_ti_count", "reason"}, key) ||
		slices.ContainsFunc(contextKey(key), func(f finding) bool { return f.need == needHistory })
	if needsPipeline || isAboutTask && !t.ofTask {
		t.cannot("reads " + key + " from the context")
		return true
	}
	switch facts := factsOf(key); {
	case len(members) == 0:
	case key == "params":
		t.takesConf = t.takesConf || !t.hasParam(members[0])
	case facts != nil && !slices.Contains(facts.List("offered"), members[0]):
		t.cannot("reads " + key + "." + members[0])
		return true
	case members[0] == "conf" && facts != nil:
		if t.takesConf = true; len(t.params) > 0 {
			t.cannot("reads dag_run.conf beside params")
		}
	case facts != nil && factsOf(members[0]) != nil:
		return t.lacks(members[0], members[1:]...)
	}
	return false
}

func parametersOf(signature *syntax.Arguments) []*syntax.Arg {
	all := slices.Concat(signature.PosOnly, signature.Args)
	if len(all) > 0 && (all[0].Name == "self" || all[0].Name == "cls") {
		return all[1:]
	}
	return all
}

// unpacked follows the context into a function that gets it as keywords, after some positional arguments and beside some keywords.
func (t *trace) unpacked(m *module, signature *syntax.Arguments, positional int, given []string) {
	params := parametersOf(signature)
	for _, param := range slices.Concat(params[min(positional, len(params)):], signature.KwOnly) {
		if isContextKey(param.Name) && !slices.Contains(given, param.Name) {
			t.take(m, param, param.Name)
		}
	}
	if signature.KwArg != nil {
		t.variable(m, signature.KwArg, "context")
	}
}

// positional follows a value into the parameter at a position.
func (t *trace) positional(m *module, signature *syntax.Arguments, position int, held string) {
	if params := parametersOf(signature); position < len(params) {
		t.variable(m, params[position], held)
	} else if signature.VarArg != nil && len(m.binding(signature.VarArg).Uses) > 0 {
		t.cannot("takes the context in *" + signature.VarArg.Name)
	}
}

func (t *trace) take(m *module, at syntax.Node, key string) {
	t.reads = append(t.reads, contextRead{m, at, key})
	if t.lacks(key) || factsOf(key) == nil && key != "params" {
		return
	}
	if _, isParameter := at.(*syntax.Arg); isParameter {
		t.variable(m, at, key)
	} else {
		t.follow(m, at, key)
	}
}

func (t *trace) variable(m *module, binder syntax.Node, held string) {
	b := m.binding(binder)
	if b == nil || b.Scope == m.Top {
		t.loses(held)
		return
	}
	t.passesOn = t.passesOn || held == "context" && len(b.Binders) > 1 // a read may be of something else
	for _, use := range b.Uses {
		t.follow(m, use, held)
	}
}

// loses notes that a value goes where it cannot be followed. Any code may read params, if the flow takes them all.
func (t *trace) loses(held string) {
	if held == "params" {
		t.takesConf = true
	} else {
		t.cannot("passes " + map[bool]string{true: "the context", false: held}[held == "context"] + " on to code that cannot be followed")
	}
}

// follow accounts for an expression that holds the context, or the key of it that held names.
func (t *trace) follow(m *module, n syntax.Node, held string) {
	if t.seen[n] {
		return
	}
	t.seen[n] = true
	parent := m.Parent(n)
	if entry, key := entryOf(m, n); entry != nil && held == "context" {
		t.take(m, entry, key)
		return
	} else if entry != nil && held == "params" {
		t.lacks(held, key)
		return
	}
	t.passesOn = t.passesOn || held == "context" && !isAssigned(parent)
	switch parent := parent.(type) {
	case *syntax.If, *syntax.UnaryOp, *syntax.ExprStmt:
	case *syntax.Compare:
		if _, asksForKey := syntax.StringOf(parent.Left); asksForKey && held != "context" {
			t.loses(held)
		}
	case *syntax.BoolOp:
		t.follow(m, parent, held)
	case *syntax.IfExp:
		if parent.Test != n {
			t.follow(m, parent, held)
		}
	case *syntax.Assign:
		for _, target := range parent.Targets {
			t.variable(m, target, held)
		}
	case *syntax.AnnAssign:
		t.variable(m, parent.Target, held)
	case *syntax.Attribute:
		t.member(m, parent, held)
	case *syntax.Keyword:
		call, _ := m.Parent(parent).(*syntax.Call)
		t.pass(m, call, -1, parent.Name, held)
	case *syntax.Call:
		t.pass(m, parent, slices.Index(parent.Args, n.(syntax.Expr)), "", held)
	default:
		t.loses(held)
	}
}

func isAssigned(parent syntax.Node) bool {
	switch parent.(type) {
	case *syntax.Assign, *syntax.AnnAssign:
		return true
	}
	return false
}

// entryOf returns the expression that reads one known key of a mapping, or nil.
func entryOf(m *module, mapping syntax.Node) (entry syntax.Expr, key string) {
	entry, _ = m.Parent(mapping).(syntax.Expr)
	if method, ok := entry.(*syntax.Attribute); ok && method.Attr == "get" {
		entry, _ = m.Parent(method).(syntax.Expr)
	}
	of, named := taskcode.Entry(entry)
	if stored, ok := entry.(*syntax.Subscript); of != mapping || ok && stored.Ctx != syntax.Load {
		return nil, ""
	}
	if key, known := syntax.StringOf(named); known {
		return entry, key
	}
	return nil, ""
}

func (t *trace) member(m *module, a *syntax.Attribute, held string) {
	call, isCalled := m.Parent(a).(*syntax.Call)
	switch {
	case factsOf(held) == nil || a.Ctx != syntax.Load:
		t.loses(held)
	case isCalled && taskcode.CanonicalKey(held) == "ti" && (a.Attr == "xcom_pull" || a.Attr == "xcom_push"):
		t.xcom = append(t.xcom, callIn{m, call})
	case !t.lacks(held, a.Attr) && factsOf(a.Attr) != nil:
		t.follow(m, a, a.Attr)
	}
}

// pass follows an argument into a function of the project. With no position and no keyword, it is unpacked.
func (t *trace) pass(m *module, call *syntax.Call, position int, keyword, held string) {
	if call == nil {
		t.loses(held)
		return
	}
	if statement, ok := m.Parent(call).(syntax.Stmt); ok && m.onlyLogs(statement) {
		return
	}
	if method, ok := call.Func.(*syntax.Attribute); ok && method.Attr == "format" && keyword != "" {
		if text, known := m.code.Text(method.Value); known && !strings.Contains(text, "{"+keyword) {
			return
		}
	}
	if method, ok := call.Func.(*syntax.Attribute); ok && method.Attr == "execute" && held == "context" && t.ofTask {
		made, _ := cmp.Or(m.Binding(method.Value).Value(), method.Value).(*syntax.Call)
		if made != nil && m.symbols[made.Func] != nil && m.symbols[made.Func].IsClass && runsWithoutDAG(m.symbols[made.Func]) {
			return
		}
	}
	b := t.c.meaning(m, call.Func)
	var def *syntax.FunctionDef
	if b != nil && len(b.Binders) == 1 {
		def, _ = b.Binders[0].Node.(*syntax.FunctionDef)
	}
	isStarred := func(e syntax.Expr) bool { _, ok := e.(*syntax.Starred); return ok }
	if def == nil || def.Decorators != nil || slices.ContainsFunc(call.Args, isStarred) {
		t.loses(held)
		return
	}
	named := slices.Concat(def.Args.Args, def.Args.KwOnly)
	switch at := slices.IndexFunc(named, func(param *syntax.Arg) bool { return param.Name == keyword }); {
	case position >= 0:
		t.positional(b.module, def.Args, position, held)
	case at >= 0:
		t.variable(b.module, named[at], held)
	case keyword == "" && held == "context":
		t.unpacked(b.module, def.Args, len(call.Args), nil)
	default:
		t.loses(held)
	}
}

// onlyLogs reports whether a statement is a call of print or of a logger.
func (m *module) onlyLogs(statement syntax.Stmt) bool {
	expression, _ := statement.(*syntax.ExprStmt)
	if expression == nil {
		return false
	}
	call, ok := expression.Value.(*syntax.Call)
	if !ok {
		return false
	}
	name := m.qualified(call.Func)
	if method, ok := call.Func.(*syntax.Attribute); ok {
		if made, ok := m.Binding(method.Value).Value().(*syntax.Call); ok && m.qualified(made.Func) == "logging.getLogger" {
			name = "logging." + method.Attr
		}
	}
	return slices.Contains([]string{"builtins.print", "pprint.pprint", "logging.debug", "logging.info", "logging.warning", "logging.error"}, name)
}

// runsWithoutDAG reports whether a step that a task's code makes and executes by itself reads nothing from the context.
func runsWithoutDAG(class *support.Symbol) bool {
	return runsAlone(class) && !class.Is("PythonStep") && !class.Is("Sensor")
}

// currentContexts follows what get_current_context returns, in all the code that a task reaches.
func (t *trace) currentContexts(s *site) {
	r, passesOn := t.c.newReach(true), t.passesOn
	first := len(t.reads)
	r.visitArgument(*s.Arguments.Get("python_callable"))
	for _, f := range r.found {
		if f.need == needContext {
			t.seenCurrent = append(t.seenCurrent, f.module.NodeAt(f.span))
			t.follow(f.module, f.module.NodeAt(f.span), "context")
		}
	}
	// That context goes on working as it is.
	t.ofCurrent, t.reads, t.passesOn = t.reads[first:], t.reads[:first:first], passesOn
}
