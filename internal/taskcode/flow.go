package taskcode

import (
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

// A Flow follows the context, and what is taken from it, from where Airflow hands it to the user's code: through
// variables, attributes of self, and calls. It heeds no order of statements, and finds a method by its name alone.
type Flow struct {
	// Uses are in the order in which they were found.
	Uses []*Use
	// Run are the functions that known tasks run. Explained are those that look as if they
	// took the context, but need no guess, as a task runs them or other code calls them.
	Run, Explained []dag.Place

	files     map[*syntax.Module]string
	contents  []*contents
	uses      map[useKey]*Use
	variables map[*resolve.Binding]held
	running   map[syntax.Node][]Task
	given     map[syntax.Node]bool
	steps     map[stepsKey][]step
}

// A Use is an expression or a parameter that holds the context, or a part of it.
type Use struct {
	File string
	Tree *syntax.Module
	Node syntax.Node
	// Path is "" for the context, a key such as "ds", or a key and an attribute, such as "ti.state". task_instance is "ti".
	Path string
	// Taken is set where the last part of Path is asked for: by a parameter, or of Holder.
	Taken  bool
	Holder syntax.Expr
	// Given is set if, in some calls, the user's code supplies this name.
	Given bool
	// Owners are the tasks that come here. One of a DAG's own callback has no Task. There are none in code that no known task runs.
	Owners []Task

	// Guess is the function that was taken by its looks to get the context, if there are no Owners.
	Guess dag.Place

	lacks, supplied []string
}

// Lacks reports whether a parameter may have taken a key out of the context on its way here.
func (u *Use) Lacks(key string) bool { return slices.Contains(u.lacks, key) }

// Supplies reports whether the user's code may have added a key to the context that is here.
func (u *Use) Supplies(key string) bool { return slices.Contains(u.supplied, key) }

type useKey struct {
	node syntax.Node
	path string
}

type function struct {
	tree *syntax.Module
	node syntax.Node
	body *Body // nil if the reader has no scope for it
}

type call struct {
	tree *syntax.Module
	*syntax.Call
}

// held is a value that comes of the context. The context itself may have been given more keys, and have lost some to parameters.
type held struct {
	path         string
	given, lacks []string
}

// A trace is the flow from one entry.
type trace struct {
	*Flow
	owners  []Task
	guess   dag.Place
	args    int // how many op_args the entry gets
	seen    map[useKey]bool
	entered map[syntax.Node]*Body
}

func signatureOf(node syntax.Node) *syntax.Arguments {
	if def, ok := node.(*syntax.FunctionDef); ok {
		return def.Args
	}
	return node.(*syntax.Lambda).Args
}

// positional returns the parameters that a call's arguments fill in turn.
func positional(node syntax.Node) []*syntax.Arg {
	signature := signatureOf(node)
	params := slices.Concat(signature.PosOnly, signature.Args)
	if len(params) > 0 && (params[0].Name == "self" || params[0].Name == "cls") {
		return params[1:]
	}
	return params
}

// CanonicalKey gives the task instance one of its two names.
func CanonicalKey(key string) string {
	if key == "task_instance" {
		return "ti"
	}
	return key
}

func (f *Flow) placeOf(def function) dag.Place {
	return (&Body{File: f.files[def.tree], Tree: def.tree}).Place(def.node)
}

// enter notes that a function runs, with all that it calls.
func (t *trace) enter(f function) {
	if _, entered := t.entered[f.node]; entered {
		return
	}
	if t.owners != nil && t.running[f.node] == nil {
		t.Run = append(t.Run, t.placeOf(f))
	}
	t.entered[f.node], t.running[f.node] = f.body, append(t.running[f.node], t.owners...)
	for _, s := range t.stepsOf(f) {
		if s.fetch != nil {
			t.follow(f.tree, s.fetch, held{})
		} else {
			t.enter(s.callee)
		}
	}
}

// A step is a call of get_current_context, or else of one of the user's functions.
type step struct {
	fetch  *syntax.Call
	callee function
}

// stepsOf looks into a function once, however many entries lead to it, unless its calls depend on an object.
func (f *Flow) stepsOf(in function) (steps []step) {
	key, isShared := stepsKey{node: in.node}, in.body == nil || in.body.member == nil
	if in.body != nil {
		key.scoped = in.body.scoped()
	}
	if known, ok := f.steps[key]; ok && isShared {
		return known
	}
	syntax.Inspect(in.node, func(n syntax.Node) bool {
		if c, ok := n.(*syntax.Call); ok && syntax.LastName(c.Func) == "get_current_context" {
			steps = append(steps, step{fetch: c})
		} else if ok {
			for _, callee := range f.callees(in.tree, c, in.body) {
				steps = append(steps, step{callee: callee})
			}
		}
		return true
	})
	if isShared {
		f.steps[key] = steps
	}
	return steps
}

type stepsKey struct {
	node syntax.Node
	scoped
}

// unpack gives a function the context as keyword arguments, after some positional ones.
func (t *trace) unpack(f function, context held, filled int) {
	signature, params := signatureOf(f.node), positional(f.node)
	rest := held{given: context.given, lacks: slices.Clone(context.lacks)}
	for i, param := range slices.Concat(params, signature.KwOnly) {
		rest.lacks = append(rest.lacks, param.Name)
		lifetime, _ := catalog.ContextKey(param.Name)
		if isFilled := i < min(filled, len(params)); isFilled || slices.Contains(context.given, param.Name) {
			t.given[param] = true
		} else if lifetime != "" && !slices.Contains(context.lacks, param.Name) {
			t.take(f.tree, param, nil, CanonicalKey(param.Name), context)
		}
	}
	if signature.KwArg != nil {
		t.follow(f.tree, signature.KwArg, rest)
	}
}

func (t *trace) use(tree *syntax.Module, n syntax.Node, path string) *Use {
	u := t.uses[useKey{n, path}]
	if u == nil {
		u = &Use{File: t.files[tree], Tree: tree, Node: n, Path: path, Guess: t.guess}
		t.uses[useKey{n, path}], t.Uses = u, append(t.Uses, u)
	}
	return u
}

func (t *trace) take(tree *syntax.Module, n syntax.Node, holder syntax.Expr, path string, from held) {
	u := t.use(tree, n, path)
	u.Taken, u.Holder, u.lacks = true, holder, append(u.lacks, from.lacks...)
	t.follow(tree, n, held{path: path})
}

// follow notes what a node holds, and goes on to where that leads.
func (t *trace) follow(tree *syntax.Module, n syntax.Node, value held) {
	if t.seen[useKey{n, value.path}] {
		return
	}
	t.seen[useKey{n, value.path}] = true
	u, names := t.use(tree, n, value.path), resolve.Of(tree)
	u.Owners, u.lacks, u.supplied = append(u.Owners, t.owners...), append(u.lacks, value.lacks...), append(u.supplied, value.given...)
	if _, isParameter := n.(*syntax.Arg); isParameter {
		t.assign(tree, n, value)
		return
	}
	switch parent := names.Parent(n).(type) {
	case *syntax.Assign:
		for _, target := range parent.Targets {
			if parent.Value == n {
				t.assign(tree, target, value)
			}
		}
	case *syntax.AnnAssign:
		t.assign(tree, parent.Target, value)
	case *syntax.NamedExpr:
		t.assign(tree, parent.Target, value)
		t.follow(tree, parent, value)
	case *syntax.BoolOp:
		t.follow(tree, parent, value)
	case *syntax.IfExp:
		if parent.Test != n {
			t.follow(tree, parent, value)
		}
	case *syntax.Tuple: // a, b = x, y
		if assign, ok := names.Parent(parent).(*syntax.Assign); ok && assign.Value == syntax.Expr(parent) {
			if targets, ok := assign.Targets[0].(*syntax.Tuple); ok && len(targets.Elts) == len(parent.Elts) {
				t.assign(tree, targets.Elts[slices.Index(parent.Elts, n.(syntax.Expr))], value)
			}
		}
	case *syntax.Subscript:
		t.entry(tree, parent, n, value)
	case *syntax.Dict: // {**context, "more": ...}
		if i := slices.Index(parent.Values, n.(syntax.Expr)); i >= 0 && parent.Keys[i] == nil && value.path == "" {
			for _, key := range parent.Keys {
				name, _ := syntax.StringOf(key)
				value.given = append(slices.Clip(value.given), name)
			}
			t.follow(tree, parent, value)
		}
	case *syntax.Return:
		if def, _ := resolve.Enclosing[*syntax.FunctionDef](names, parent); def.Decorators == nil { // else a call may only make a task
			for _, c := range t.callers(def) {
				t.follow(c.tree, c.Call, value)
			}
		}
	case *syntax.Attribute:
		if copied, ok := names.Parent(parent).(*syntax.Call); ok && value.path == "" && parent.Attr == "copy" {
			t.follow(tree, copied, value)
		} else if value.path == "" {
			t.entry(tree, names.Parent(parent), n, value)
		} else if parent.Ctx == syntax.Load {
			t.member(tree, parent, parent.Value, parent.Attr, value)
		}
	case *syntax.Keyword:
		if c, ok := names.Parent(parent).(*syntax.Call); ok {
			t.pass(tree, c, -1, parent.Name, value)
		}
	case *syntax.Call:
		t.argument(tree, parent, n, value)
	}
}

func (t *trace) argument(tree *syntax.Module, c *syntax.Call, n syntax.Node, value held) {
	position := slices.Index(c.Args, n.(syntax.Expr))
	attribute, _ := syntax.StringOf(c.Argument(1, "name"))
	switch callee := syntax.LastName(c.Func); {
	case position < 0:
		if path, isCalled := standsFor(value.path + "()"); isCalled {
			t.follow(tree, c, held{path: path})
		}
	case position == 0 && callee == "getattr" && attribute != "" && value.path != "":
		t.member(tree, c, c.Args[0], attribute, value)
	case callee == "cast", callee == "dict" && value.path == "":
		t.follow(tree, c, value)
	default:
		t.pass(tree, c, position, "", value)
	}
}

// standsFor returns the part of the context that a member is another way to.
func standsFor(member string) (path string, ok bool) {
	switch member {
	case "ti.get_template_context()":
		return "", true
	case "ti.dag_run", "ti.get_dagrun()":
		return "dag_run", true
	case "dag_run.dag", "dag_run.get_dag()", "task.dag":
		return "dag", true
	case "ti.task":
		return "task", true
	}
	return "", false
}

func (t *trace) member(tree *syntax.Module, n syntax.Node, holder syntax.Expr, name string, of held) {
	if strings.Contains(of.path, ".") {
		return
	}
	t.take(tree, n, holder, of.path+"."+name, of)
	if path, ok := standsFor(of.path + "." + name); ok {
		t.follow(tree, n, held{path: path})
	}
}

// entry follows n if it looks up a key in the context.
func (t *trace) entry(tree *syntax.Module, n, holder syntax.Node, context held) {
	mapping, key := Entry(n)
	names := resolve.Of(tree)
	if constant := names.Binding(key).Value(); constant != nil {
		key = constant
	}
	name, isKnown := syntax.StringOf(key)
	if context.path != "" || mapping != holder || !isKnown {
		return
	}
	if slices.Contains(context.given, name) || stores(names, mapping, name) {
		t.given[n] = true
	} else {
		t.take(tree, n, mapping, CanonicalKey(name), context)
	}
}

// stores reports whether the code itself sets a key of a variable.
func stores(names *resolve.Module, mapping syntax.Expr, key string) bool {
	variable := names.Binding(mapping)
	return variable != nil && slices.ContainsFunc(variable.Uses, func(use *syntax.Name) bool {
		entry, ok := names.Parent(use).(*syntax.Subscript)
		if !ok || entry.Ctx != syntax.Store {
			return false
		}
		stored, _ := syntax.StringOf(entry.Slice)
		return stored == key
	})
}

func (t *trace) assign(tree *syntax.Module, target syntax.Node, value held) {
	names := resolve.Of(tree)
	if variable := names.Binding(target); variable != nil {
		if _, known := t.variables[variable]; !known || len(value.lacks) > 0 {
			t.variables[variable] = value
		}
		for _, use := range variable.Uses {
			t.follow(tree, use, value)
		}
	}
	stored, isAttribute := target.(*syntax.Attribute)
	if class, inClass := resolve.Enclosing[*syntax.ClassDef](names, target); isAttribute && inClass && isSelf(stored.Value) {
		syntax.Inspect(class, func(n syntax.Node) bool {
			if read, ok := n.(*syntax.Attribute); ok && read.Ctx == syntax.Load && read.Attr == stored.Attr && isSelf(read.Value) {
				t.follow(tree, read, value)
			}
			return true
		})
	}
}

// pass follows an argument into the functions that a call may run. With no position and no keyword, it is unpacked.
func (t *trace) pass(tree *syntax.Module, c *syntax.Call, position int, keyword string, value held) {
	var around *Body
	for n := syntax.Node(c); n != nil && around == nil; n = resolve.Of(tree).Parent(n) {
		around = t.entered[n]
	}
	for _, callee := range t.callees(tree, c, around) {
		params, signature := positional(callee.node), signatureOf(callee.node)
		if position >= 0 && position < len(params) {
			t.follow(callee.tree, params[position], value)
		}
		for _, param := range slices.Concat(params, signature.KwOnly) {
			if param.Name == keyword {
				t.follow(callee.tree, param, value)
			}
		}
		isNamed := slices.ContainsFunc(slices.Concat(params, signature.KwOnly), func(param *syntax.Arg) bool { return param.Name == keyword })
		if keyword != "" && !isNamed && signature.KwArg != nil {
			t.spare(callee, keyword, value)
		}
		if position < 0 && keyword == "" && value.path == "" {
			context, filled := held{given: slices.Clone(value.given), lacks: slices.Clone(value.lacks)}, 0
			for _, k := range c.Keywords {
				context.given = append(context.given, k.Name)
			}
			for _, arg := range c.Args {
				if _, isStarred := arg.(*syntax.Starred); isStarred {
					filled += t.args
				} else {
					filled++
				}
			}
			t.unpack(callee, context, filled)
		}
	}
}

// spare follows a keyword to where a function takes it out of its **kwargs.
func (t *trace) spare(f function, keyword string, value held) {
	names := resolve.Of(f.tree)
	for _, use := range names.Binding(signatureOf(f.node).KwArg).Uses {
		entry := names.Parent(use)
		if _, isMethod := entry.(*syntax.Attribute); isMethod {
			entry = names.Parent(entry)
		}
		_, key := Entry(entry)
		if name, _ := syntax.StringOf(key); name == keyword {
			t.follow(f.tree, entry, value)
		}
	}
}

// callees returns the user's functions that a call may run. The body that holds the call may be nil.
func (f *Flow) callees(tree *syntax.Module, c *syntax.Call, around *Body) []function {
	if around != nil && !around.isLibrarys(c.Func) {
		if helper := around.Helper(c); helper != nil && f.files[helper.Tree] != "" {
			return []function{{helper.Tree, helper.Node, helper}}
		}
	}
	names, name := resolve.Of(tree), syntax.LastName(c.Func)
	first, _ := syntax.Dotted(c.Func)
	variable := names.Binding(first)
	if lambda, ok := variable.Value().(*syntax.Lambda); ok && first == c.Func {
		return []function{{tree: tree, node: lambda}}
	}
	imported := ""
	if variable != nil && variable.Import != "" {
		imported = names.Qualified(c.Func)
		name = imported[strings.LastIndexByte(imported, '.')+1:]
	}
	candidates := slices.DeleteFunc(f.defs(name), func(def function) bool {
		own := resolve.Of(def.tree)
		class, isMethod := own.Parent(def.node).(*syntax.ClassDef)
		switch {
		case imported != "":
			return !f.isOwnModule(imported)
		case first != c.Func:
			return !isMethod
		case isMethod:
			return variable == nil || own.Binding(class) != variable
		}
		return variable != nil && own.Binding(def.node) != variable // with no variable, "import *" may have bound it
	})
	// Of several namesakes, the one in the module that is named wins.
	named := slices.DeleteFunc(slices.Clone(candidates), func(def function) bool { return !namesFile(imported, f.files[def.tree]) })
	if len(named) > 0 {
		return named
	}
	return candidates
}

// namesFile reports whether a dotted name has a file's module, or its package, among its parts.
func namesFile(dotted, file string) bool {
	module := strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__")
	return strings.Contains("."+dotted, "."+module[strings.LastIndexByte(module, '/')+1:]+".")
}

func (f *Flow) isOwnModule(dotted string) bool {
	for _, file := range f.files {
		if namesFile(dotted, file) {
			return true
		}
	}
	return strings.HasPrefix(dotted, ".")
}
