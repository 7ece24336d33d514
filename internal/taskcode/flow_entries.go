package taskcode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
	"dagwright/internal/repo"
)

// An entry is one way in which Airflow calls a function.
type entry struct {
	function
	// args is how many positional arguments come before the context. With unpacked, that comes as keywords, beside those given.
	args     int
	unpacked bool
	given    []string
	// path is the part of the context that a template gives a macro or a filter, in place of the whole.
	path   string
	owners []Task
}

// takesContext lists the methods of operators, sensors and notifiers whose first argument is the context.
func takesContext() []string {
	return []string{"execute", "poke", "pre_execute", "post_execute", "choose_branch", "execute_complete", "notify"}
}

// Flow follows the context through some Python files, given by their paths in the result.
// With guess, it also starts from the functions that look as if they took the context.
func (x *Index) Flow(files map[string]*syntax.Module, guess bool) *Flow {
	f := &Flow{
		files: map[*syntax.Module]string{}, uses: map[useKey]*Use{},
		variables: map[*resolve.Binding]held{}, running: map[syntax.Node][]Task{}, given: map[syntax.Node]bool{}, steps: map[stepsKey][]step{},
	}
	var defs []function
	for _, file := range slices.Sorted(maps.Keys(files)) {
		c := repo.Once(x.result.Repo.Files, contentsKey{files[file]}, func() *contents { return contentsOf(files[file]) })
		f.files[files[file]], f.contents, defs = file, append(f.contents, c), append(defs, c.mayTakeContext...)
	}
	for _, e := range x.flowEntries() {
		if f.files[e.tree] != "" {
			f.run(e)
		}
	}
	for _, def := range defs {
		if e, likely := f.likelyEntry(def); !likely || f.running[def.node] != nil {
			f.Explained = append(f.Explained, f.placeOf(def))
		} else if guess {
			f.run(e)
		}
	}
	for _, c := range slices.Concat(f.calls("run_if"), f.calls("skip_if")) {
		if condition, ok := c.Argument(0, "condition").(*syntax.Lambda); ok {
			f.run(&entry{function: function{tree: c.tree, node: condition}})
		}
	}
	for _, u := range f.Uses {
		param, isParameter := u.Node.(*syntax.Arg)
		u.Given = f.given[u.Node] || isParameter && u.Taken && f.isPassed(u.Tree, param)
	}
	return f
}

// contents are the functions and calls of one file, by their last names.
type contents struct {
	mayTakeContext []function
	defs           map[string][]function
	calls          map[string][]call
}

type contentsKey struct{ tree *syntax.Module }

func contentsOf(tree *syntax.Module) *contents {
	c := &contents{defs: map[string][]function{}, calls: map[string][]call{}}
	syntax.Walk(tree, func(n syntax.Node, ancestors []syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.FunctionDef:
			name, def := n.Name, function{tree: tree, node: n}
			if class, isMethod := ancestors[len(ancestors)-1].(*syntax.ClassDef); isMethod && name == "__init__" {
				name = class.Name
			}
			c.defs[name] = append(c.defs[name], def)
			if takesContextFirst(n) || isTask(tree, n) || hasSpareContext(tree, n) {
				c.mayTakeContext = append(c.mayTakeContext, def)
			}
		case *syntax.Call:
			name := syntax.LastName(n.Func)
			c.calls[name] = append(c.calls[name], call{tree, n})
		}
		return true
	})
	return c
}

func (f *Flow) defs(name string) (defs []function) {
	for _, c := range f.contents {
		defs = append(defs, c.defs[name]...)
	}
	return defs
}

func (f *Flow) calls(name string) (calls []call) {
	for _, c := range f.contents {
		calls = append(calls, c.calls[name]...)
	}
	return calls
}

func (f *Flow) run(e *entry) {
	t := &trace{Flow: f, owners: e.owners, args: e.args, seen: map[useKey]bool{}, entered: map[syntax.Node]*Body{}}
	if e.owners == nil {
		t.guess = f.placeOf(e.function)
	}
	t.enter(e.function)
	if params := positional(e.node); e.unpacked {
		t.unpack(e.function, held{given: e.given}, e.args)
	} else if e.args < len(params) {
		t.follow(e.tree, params[e.args], held{path: e.path})
	}
}

// flowEntries joins the tasks that call a function in the same way.
func (x *Index) flowEntries() (all []*entry) {
	known := map[string]*entry{}
	add := func(owner Task, b *Body, e entry) {
		if b == nil {
			return
		}
		e.function, e.args = function{b.Tree, b.Node, b}, e.args+len(b.args)
		for _, keyword := range b.kwargs {
			e.given = append(e.given, keyword.Name)
		}
		key := fmt.Sprintf("%p %d %t %s %s", b.Node, e.args, e.unpacked, e.given, e.path)
		if known[key] == nil {
			known[key], all = &e, append(all, &e)
		}
		known[key].owners = append(known[key].owners, owner)
	}
	callbacks := func(owner Task, arguments dag.Arguments) {
		for _, a := range arguments {
			isCallback := strings.HasPrefix(a.Name, "on_") && strings.HasSuffix(a.Name, "_callback") || strings.HasSuffix(a.Name, "_execute")
			if isCallback {
				for _, v := range append(slices.Clip(a.Value.Items), a.Value) {
					add(owner, x.Function(v), entry{})
				}
			} else if slices.Contains([]string{"execution_date_fn", "response_check", "response_filter"}, a.Name) {
				add(owner, x.Function(a.Value), entry{args: 1, unpacked: true})
			}
		}
	}
	for _, d := range x.result.DAGs {
		callbacks(Task{DAG: d, index: x}, d.Arguments)
		for _, task := range d.Tasks {
			t := x.Task(d, task)
			add(t, t.Callable(), t.expanded())
			callbacks(t, t.Arguments)
			t.eachMacroArgument(func(macro dag.Value, position int, key string) {
				add(t, x.Function(macro), entry{args: position, path: key})
			})
			for _, name := range takesContext() {
				add(t, t.Method(name), entry{})
			}
		}
	}
	return all
}

// eachMacroArgument visits the keys of the context that the task's templates give to the DAG's own macros and filters.
func (t Task) eachMacroArgument(visit func(macro dag.Value, position int, key string)) {
	macros, filters := t.DAG.Arguments.Get("user_defined_macros"), t.DAG.Arguments.Get("user_defined_filters")
	if macros == nil && filters == nil {
		return
	}
	check := func(e *jinja.Expr) {
		var macro dag.Value
		args := e.Args
		if e.Kind == jinja.Call && e.Of.Kind == jinja.Name && macros != nil {
			macro, _ = macros.Value.Field(e.Of.Text)
		} else if e.Kind == jinja.Filter && filters != nil {
			macro, _ = filters.Value.Field(e.Text)
			args = append([]*jinja.Expr{e.Of}, args...)
		}
		for position, arg := range args {
			if macro.Code != nil && arg != nil && arg.Keyword == "" && len(arg.Path()) == 1 {
				visit(macro, position, CanonicalKey(arg.Path()[0]))
			}
		}
	}
	for _, template := range t.Templates() {
		for i := 0; template.Template != nil && i < len(template.All); i++ {
			template.All[i].Walk(check)
		}
	}
}

// expanded is how a callable is called, apart from the arguments that all the task's copies share.
func (t Task) expanded() entry {
	e := entry{unpacked: true}
	for _, a := range t.Arguments {
		switch {
		case a.Via != dag.ViaExpand:
		case a.Name == "op_args" && len(a.Value.Items) > 0:
			e.args = len(a.Value.Items[0].Items)
		case a.Name == "op_args":
			e.args = 1
		default:
			e.given = append(e.given, a.Name)
			a.Value.Walk(func(part dag.Value) bool {
				for _, field := range part.Fields {
					if a.Name == "op_kwargs" || a.Name == "**" {
						e.given = append(e.given, field.Name)
					}
				}
				return true
			})
		}
	}
	return e
}

func takesContextFirst(def *syntax.FunctionDef) bool {
	params := positional(def)
	return len(params) > 0 && params[0].Name == "context"
}

func isTask(tree *syntax.Module, def *syntax.FunctionDef) bool {
	return slices.ContainsFunc(def.Decorators, func(decorator syntax.Expr) bool {
		if c, ok := decorator.(*syntax.Call); ok {
			decorator = c.Func
		}
		dotted := resolve.Of(tree).Qualified(decorator) + "."
		return strings.HasPrefix(dotted, "airflow.") && strings.Contains(dotted, ".task.")
	})
}

// hasSpareContext reports whether a function can get the context beside its own parameters.
func hasSpareContext(tree *syntax.Module, def *syntax.FunctionDef) bool {
	return def.Args.KwArg != nil || strings.Contains(tree.File.Slice(def.Span), "get_current_context")
}

// likelyEntry judges by its looks a function that no known task runs: it may be one's under other settings.
func (f *Flow) likelyEntry(def function) (*entry, bool) {
	node := def.node.(*syntax.FunctionDef)
	params, isCalled := positional(node), len(f.calls(node.Name)) > 0
	switch {
	case takesContextFirst(node) && (slices.Contains(takesContext(), node.Name) || !isCalled):
		return &entry{function: def}, true
	case isTask(def.tree, node):
		return &entry{function: def, unpacked: true}, true
	case isCalled || strings.HasPrefix(node.Name, "__"):
		return nil, false
	}
	// Whoever uses it may give any parameter, so only the spare keywords are taken for the context's.
	e := &entry{function: def, unpacked: true}
	for _, param := range slices.Concat(params, node.Args.KwOnly) {
		if param.Name != "ti" && param.Name != "dag_run" || node.Args.KwArg == nil {
			e.given = append(e.given, param.Name)
		}
	}
	return e, hasSpareContext(def.tree, node)
}

// isPassed reports whether some call of a parameter's function gives it a value.
func (f *Flow) isPassed(tree *syntax.Module, param *syntax.Arg) bool {
	names := resolve.Of(tree)
	def, ok := names.Parent(names.Parent(param)).(*syntax.FunctionDef)
	return ok && slices.ContainsFunc(f.callers(def), func(c call) bool {
		given := c.Argument(slices.Index(positional(def), param), param.Name)
		_, isStarred := given.(*syntax.Starred)
		return given != nil && !isStarred
	})
}

// callers returns the calls that may run a function.
func (f *Flow) callers(def *syntax.FunctionDef) (calls []call) {
	for _, c := range f.calls(def.Name) {
		if slices.ContainsFunc(f.callees(c.tree, c.Call, nil), func(callee function) bool { return callee.node == def }) {
			calls = append(calls, c)
		}
	}
	return calls
}

// Runners returns the known tasks that run the function around a node, themselves or in a callback.
func (f *Flow) Runners(tree *syntax.Module, n syntax.Node) (runners []Task) {
	for ; n != nil && runners == nil; n = resolve.Of(tree).Parent(n) {
		runners = f.running[n]
	}
	return runners
}

// Reaches reports whether a node, or a function of the user's that it calls, directly or not, holds a call that matches.
func (f *Flow) Reaches(tree *syntax.Module, n syntax.Node, matches func(*syntax.Module, *syntax.Call) bool) (found bool) {
	pending := []function{{tree: tree, node: n}}
	for i := 0; i < len(pending) && !found; i++ {
		in := pending[i].tree
		syntax.Inspect(pending[i].node, func(n syntax.Node) bool {
			if c, ok := n.(*syntax.Call); ok {
				found = found || matches(in, c)
				for _, callee := range f.callees(in, c, nil) {
					if !slices.Contains(pending, callee) {
						pending = append(pending, callee)
					}
				}
			}
			return !found
		})
	}
	return found
}

// Spell returns Python that gives a key of the context where a use stands, or "". quote is the quotation mark to write.
func (f *Flow) Spell(u *Use, key, quote string) string {
	names, lookUp := resolve.Of(u.Tree), "["+quote+key+quote+"]"
	viaContext, viaInstance := "", ""
	for n := u.Node; n != nil; n = names.Parent(n) {
		scope := names.Scope(n)
		if scope == nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(scope.Variables)) {
			variable := scope.Variables[name]
			value, isHeld := f.variables[variable]
			_, isParameter := variable.Binders[0].Node.(*syntax.Arg)
			isSet := isHeld && len(variable.Binders) == 1 && (isParameter || variable.Binders[0].End() < u.Node.Range().Start)
			switch {
			case !isSet:
			case value.path == key && name == key && isParameter:
				return name
			case value.path == "" && !slices.Contains(value.lacks, key) && viaContext == "":
				viaContext = name + lookUp
			case value.path == "ti":
				viaInstance = name + ".get_template_context()" + lookUp
			}
		}
	}
	switch of, _, isMember := strings.Cut(u.Path, "."); {
	case u.Holder == nil:
	case !isMember && !slices.Contains(u.lacks, key):
		return u.Tree.File.Slice(u.Holder.Range()) + lookUp
	case viaContext != "":
	case !isMember && !slices.Contains(u.lacks, "ti"):
		return u.Tree.File.Slice(u.Holder.Range()) + "[" + quote + "ti" + quote + "].get_template_context()" + lookUp
	case of == "ti" && isMember:
		return u.Tree.File.Slice(u.Holder.Range()) + ".get_template_context()" + lookUp
	}
	return cmp.Or(viaContext, viaInstance)
}
