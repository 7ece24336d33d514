// Package taskcode says what a task's code and templates read, pull, push, return, call and change.
//
// That code does not run while a DAG file is parsed, so the reader never evaluates it. Here each
// function's text is walked once, however many tasks share it. Its expressions are then given values
// on demand, from the task's arguments, from constants, and from the names that the reader left behind.
// Whatever depends on the run is an unknown value, never a guess.
package taskcode

import (
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/repo"
)

// An Index holds what is known of the code in one reading. It is not safe for concurrent use.
type Index struct {
	result    *reader.Result
	outlines  map[syntax.Node]*outline
	callables map[*dag.Task]*Body
	templates map[*dag.Task][]Template
	parsed    map[string]Parsed
	importers map[string]repo.Importer // by DAG file
	reached   []Reached

	found    map[[3]string]Found
	ownCalls map[scoped][]*syntax.Call

	withXCom    map[*dag.Task][]*Body
	withoutXCom map[entryPoints]bool
}

// New returns an index of a result that is not ShapeOnly.
func New(result *reader.Result) *Index {
	x := &Index{
		result: result, outlines: map[syntax.Node]*outline{}, templates: map[*dag.Task][]Template{},
		callables: map[*dag.Task]*Body{}, parsed: map[string]Parsed{}, withoutXCom: map[entryPoints]bool{}, ownCalls: map[scoped][]*syntax.Call{},
	}
	x.importers, x.found, x.withXCom = map[string]repo.Importer{}, map[[3]string]Found{}, map[*dag.Task][]*Body{}
	for _, reading := range result.Readings {
		x.importers[reading.File] = reading.Importer
	}
	return x
}

const partial = "functools.partial"

// Function returns the body of the user's function that a value holds, perhaps in a functools.partial, or nil.
func (x *Index) Function(v dag.Value) *Body {
	if v.Text == partial && len(v.Items) > 0 {
		b := x.Function(v.Items[0])
		if b != nil {
			b.args, b.kwargs = slices.Concat(b.args, v.Items[1:]), slices.Concat(v.Fields, b.kwargs)
		}
		return b
	}
	if v.Code == nil || v.Doubt != nil {
		return nil
	}
	function := x.result.Function(v.Code)
	if function == nil || x.result.Module(function.File) == nil { // the latter is a library's
		return nil
	}
	b := x.body(function.File, function.Node)
	if b != nil {
		b.Function, b.dagFile = function, function.DAGFile
		if _, isBound := function.Receiver(); isBound {
			b.member = function.Member
		}
	}
	return b
}

type outlineKey struct{ function syntax.Node }

func (x *Index) body(file string, node syntax.Node) *Body {
	tree := x.Module(file)
	if tree == nil {
		return nil
	}
	if x.outlines[node] == nil {
		x.outlines[node] = repo.Once(x.result.Repo.Files, outlineKey{node}, func() *outline { return outlineOf(node) })
	}
	return &Body{outline: x.outlines[node], File: file, Tree: tree, index: x}
}

// method returns the first of the user's classes' methods that has one of these names, or nil.
func (x *Index) method(operator *reader.Operator, names ...string) *Body {
	for _, class := range operator.Own {
		for _, statement := range class.Node.Body {
			if def, ok := statement.(*syntax.FunctionDef); ok && slices.Contains(names, def.Name) {
				if b := x.body(class.File, def); b != nil {
					b.self = operator
					return b
				}
			}
		}
	}
	return nil
}

// A Task is one of the result's tasks, with its DAG.
type Task struct {
	*dag.Task
	DAG   *dag.DAG
	index *Index
}

// Task returns the view of one task.
func (x *Index) Task(d *dag.DAG, t *dag.Task) Task { return Task{t, d, x} }

// Callable returns the task's python_callable, with the arguments that the task gives it, or nil.
func (t Task) Callable() *Body {
	b, known := t.index.callables[t.Task]
	if !known {
		b = t.bindCallable()
		t.index.callables[t.Task] = b
	}
	return b
}

func (t Task) bindCallable() *Body {
	argument := t.Arguments.Get("python_callable")
	if argument == nil {
		return nil
	}
	b := t.index.Function(argument.Value)
	if b == nil {
		return nil
	}
	// A mapped task gets more arguments as it runs, and a decorated one takes them from default_args too.
	b.complete = !t.Mapped && t.Arguments.Get("**") == nil
	if args := t.Arguments.Get("op_args"); args != nil && args.Via != dag.ViaExpand {
		b.args, b.complete = followedBy(b.args, args.Value.Items), b.complete && args.Value.Doubt == nil && isLiteral(args.Value, dag.KindList)
	}
	if kwargs := t.Arguments.Get("op_kwargs"); kwargs != nil && kwargs.Via != dag.ViaExpand {
		b.kwargs, b.complete = followedBy(kwargs.Value.Fields, b.kwargs), b.complete && kwargs.Value.Doubt == nil && isLiteral(kwargs.Value, dag.KindDict)
	}
	return b
}

// isLiteral tells a list or dict from a template or an XCom, which becomes one when the task runs.
func isLiteral(v dag.Value, kind dag.Kind) bool { return v.Kind == kind || v.Kind == dag.KindNone }

// followedBy is slices.Concat, but copies nothing for the many tasks that have no partial.
func followedBy[T any](first, second []T) []T {
	if len(first) == 0 {
		return second
	}
	return append(slices.Clip(first), second...)
}

// Callbacks returns the functions that the task is given beside its callable, such as on_failure_callback and response_check.
func (t Task) Callbacks() (bodies []*Body) {
	add := func(v *dag.Value) {
		if v.Code == nil && v.Text != partial {
			return
		}
		if b := t.index.Function(*v); b != nil {
			bodies = append(bodies, b)
		}
	}
	for i := range t.Arguments {
		if a := &t.Arguments[i]; a.Value.Kind == dag.KindList {
			for j := range a.Value.Items {
				add(&a.Value.Items[j])
			}
		} else if a.Name != "python_callable" {
			add(&a.Value)
		}
	}
	return bodies
}

// Method returns a method of the user's own operator class that has one of these names, or nil.
func (t Task) Method(names ...string) *Body {
	b := t.index.method(t.index.result.Operator(t.Task), names...)
	if b != nil {
		b.dagFile = t.DAG.File
	}
	return b
}

// entryPoints are where a task's code starts: its callable, and its class's method.
type entryPoints struct {
	function *reader.Function
	method   *outline
}

func (t Task) entries() (bodies []*Body, key entryPoints) {
	if b := t.Callable(); b != nil {
		bodies, key.function = append(bodies, b), b.Function
	}
	for _, name := range []string{"execute", "poke", "choose_branch"} {
		if b := t.Method(name); b != nil {
			bodies, key.method = append(bodies, b), b.outline
		}
	}
	return bodies, key
}

// Bodies returns all the Python that runs in the task: its callable, its class's methods, and the helpers that they call.
func (t Task) Bodies() []*Body {
	bodies, _ := t.entries()
	followed := map[*syntax.Call]bool{}
	for i := 0; i < len(bodies); i++ {
		for _, call := range bodies[i].OwnCalls() {
			if followed[call] {
				continue
			}
			if helper := bodies[i].Callee(call); helper != nil {
				followed[call], bodies = true, append(bodies, helper)
			}
		}
	}
	return bodies
}

// A Reached is a function that some task runs.
type Reached struct {
	*Body
	Task Task // the first that does
}

// Reached returns each function that any task or its callbacks run, once.
func (x *Index) Reached() []Reached {
	if x.reached != nil {
		return x.reached
	}
	x.reached = []Reached{}
	seen := map[*outline]bool{}
	add := func(t Task, bodies ...*Body) {
		for _, b := range bodies {
			if b != nil && !seen[b.outline] {
				seen[b.outline], x.reached = true, append(x.reached, Reached{b, t})
			}
		}
	}
	for _, d := range x.result.DAGs {
		for _, one := range d.Tasks {
			t := x.Task(d, one)
			entries, _ := t.entries()
			add(t, entries...)
			add(t, t.Callbacks()...)
		}
	}
	for i := 0; i < len(x.reached); i++ {
		for _, call := range x.reached[i].OwnCalls() {
			add(x.reached[i].Task, x.reached[i].Callee(call))
		}
	}
	return x.reached
}

// xcomBodies is Bodies, or none if no part of them pulls or pushes. Many tasks share a function,
// so that is found out once for each.
func (t Task) xcomBodies() []*Body {
	if bodies, known := t.index.withXCom[t.Task]; known {
		return bodies
	}
	entries, key := t.entries()
	if entries == nil || t.index.withoutXCom[key] {
		return nil
	}
	bodies := t.Bodies()
	t.index.withoutXCom[key] = !slices.ContainsFunc(bodies, func(b *Body) bool { return len(b.xcom) > 0 })
	t.index.withXCom[t.Task] = bodies
	return bodies
}
