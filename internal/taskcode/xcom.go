package taskcode

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/syntax"
)

// IDs are one way in which an expression of task ids may turn out.
type IDs struct {
	Names []string
	Whole bool // false if it may hold others too
	// IsList tells a list, of any length, from one id or None.
	IsList bool
}

// IDsOf reads an id, a list of them, or None.
func IDsOf(v dag.Value) IDs {
	ids := IDs{Whole: true, IsList: v.Kind == dag.KindList}
	items := alternatives{v}
	if ids.IsList {
		items = itemsOf(v)
	} else if v.Kind == dag.KindNone && v.Doubt == nil {
		return ids
	}
	for _, item := range items {
		if id, _ := item.Str(); id != "" {
			ids.Names = append(ids.Names, id)
		} else {
			ids.Whole = false
		}
	}
	return ids
}

// A Pull is a call of xcom_pull, in Python or in Jinja.
type Pull struct {
	// Call and Place are set for Python.
	Call  *syntax.Call
	Place dag.Place
	// Template is set for Jinja. Tasks with the same text share it.
	Template *jinja.Template
	// Tasks has each way in which task_ids may turn out. It is nil if none are named.
	Tasks []IDs
	// NamesDAG is set if dag_id is given, and may not be the task's own. DAG is that id, if it is known.
	NamesDAG bool
	DAG      string
	// Key is empty if it is not known, and AnyKey says that it is None.
	Key    string
	AnyKey bool
	// OtherRun is the argument that may make it read another run, or "".
	OtherRun string
	// Unpacks is set if * or ** may give any argument.
	Unpacks, HasDefault, PicksIndexes bool
	// Guarded is set if it may not happen, or not with each of Tasks.
	Guarded bool
	// InCallback is set for one in a callback, which runs whatever became of the tasks upstream.
	InCallback bool
}

// ReturnKey is the key of the XCom that holds a task's result.
const ReturnKey = "return_value"

// From reports whether the pull certainly reads the XComs of this DAG, when that DAG's task makes it.
func (p Pull) From(dagID string) bool { return !p.Unpacks && (!p.NamesDAG || p.DAG == dagID) }

// Result returns the one task of the same run whose result is pulled, if the call asks for nothing else, or "".
func (p Pull) Result() string {
	hasOptions := p.NamesDAG || p.Key != ReturnKey || p.OtherRun != "" || p.Unpacks || p.HasDefault || p.PicksIndexes
	if hasOptions || len(p.Tasks) != 1 || p.Tasks[0].IsList || len(p.Tasks[0].Names) != 1 {
		return ""
	}
	return p.Tasks[0].Names[0]
}

// newPull reads a call through a function that returns an argument's values, or nil if it is not given.
// The positions are Airflow 2's, of which Airflow 3 keeps the first four.
func newPull(argument func(position int, keyword string) alternatives) Pull {
	isOff := func(values alternatives) bool {
		return !slices.ContainsFunc(values, func(v dag.Value) bool { return v.Doubt != nil || v.Kind != dag.KindNone && v.String() != "False" })
	}
	p := Pull{Key: ReturnKey, HasDefault: argument(-1, "default") != nil, PicksIndexes: argument(-1, "map_indexes") != nil}
	if tasks := argument(0, "task_ids"); !isOff(tasks) {
		for _, v := range tasks {
			p.Tasks = append(p.Tasks, IDsOf(v))
		}
		p.Guarded = len(tasks) > 1
	}
	if id := argument(1, "dag_id"); !isOff(id) {
		p.DAG, _ = onlyText(id)
		p.NamesDAG = true
	}
	if key := argument(2, "key"); key != nil {
		p.Key, _ = onlyText(key)
		p.AnyKey = isOff(key)
	}
	if !isOff(argument(3, "include_prior_dates")) {
		p.OtherRun = "include_prior_dates"
	} else if !isOff(argument(-1, "run_id")) {
		p.OtherRun = "run_id"
	}
	return p
}

// isOwnDAG reports whether a path such as ti.dag_id names the DAG of the task that reads it.
func isOwnDAG(path []string) bool {
	return len(path) == 2 && path[1] == "dag_id" && slices.Contains([]string{"ti", "task_instance", "task", "dag", "dag_run"}, path[0])
}

// firstArgument is 1 for an operator's own xcom_pull and xcom_push, which take the context first.
func (c xcomCall) firstArgument() int {
	method, _ := c.Func.(*syntax.Attribute)
	if method != nil && isSelf(method.Value) || len(c.Args) > 0 && syntax.LastName(c.Args[0]) == "context" {
		return 1
	}
	return 0
}

// Pulls returns the calls of xcom_pull in the body's own text.
func (b *Body) Pulls() (pulls []Pull) {
	for _, call := range b.xcom {
		if call.method != "xcom_pull" {
			continue
		}
		p := newPull(func(position int, keyword string) alternatives {
			if position >= 0 {
				position += call.firstArgument()
			}
			given := call.Argument(position, keyword)
			if given == nil || keyword == "dag_id" && isOwnDAG(b.ContextPath(given)) {
				return nil
			}
			return b.Values(given)
		})
		p.Call, p.Place = call.Call, b.Place(call)
		p.Unpacks, p.Guarded = call.Argument(-1, "") != nil, p.Guarded || call.guarded || b.caller != nil
		pulls = append(pulls, p)
	}
	return pulls
}

// TemplatePulls returns the calls of xcom_pull in a template.
func TemplatePulls(template *jinja.Template) (pulls []Pull) {
	for _, call := range template.Calls("xcom_pull") {
		p := newPull(func(position int, keyword string) alternatives {
			given := call.Argument(position, keyword)
			if given == nil || keyword == "dag_id" && isOwnDAG(given.Path()) {
				return nil
			}
			return templateValues(given, 0)
		})
		p.Unpacks = call.Argument(-1, "*") != nil
		pulls = append(pulls, p)
	}
	return pulls
}

func templateValues(e *jinja.Expr, depth int) (values alternatives) {
	const deepest = 4
	if text, ok := e.Constant(); ok {
		return alternatives{str(text)}
	}
	each := func(parts []*jinja.Expr) (all alternatives) {
		for _, part := range parts {
			all = append(all, templateValues(part, depth+1)...)
		}
		return all
	}
	switch {
	case depth > deepest || len(e.Args)+len(e.Values) > maxAlternatives:
	case e.Kind == jinja.Other && (e.Text == "none" || e.Text == "false"):
		return alternatives{{Kind: dag.KindNone}}
	case e.Kind == jinja.List:
		return alternatives{{Kind: dag.KindList, Items: each(e.Args)}}
	case e.Kind == jinja.Choice:
		return each(e.Args)
	case e.Kind == jinja.Name && !e.Free && len(e.Values) > 0: // a loop's variable names what its list does
		return each(e.Values)
	}
	return unknown()
}

// Pulls returns the task's calls of xcom_pull: in its Python and its callbacks, and in the templates that it certainly renders.
func (t Task) Pulls() (pulls []Pull) {
	for _, b := range t.xcomBodies() {
		pulls = append(pulls, b.Pulls()...)
	}
	for _, b := range t.Callbacks() {
		for _, p := range b.Pulls() {
			p.Guarded, p.InCallback = true, true // many DAGs may share it
			pulls = append(pulls, p)
		}
	}
	for _, template := range t.Templates() {
		var found []Pull
		if template.Template != nil && (template.Certain || template.Assumed != "") {
			found = TemplatePulls(template.Template)
		} else if template.Rendered && strings.Contains(template.Text, "xcom_pull") {
			found = TemplatePulls(jinja.Skim(template.Text))
		}
		for _, p := range found {
			// What an operator's own class writes serves every DAG that uses the class.
			a := t.Arguments.Get(template.Argument)
			p.Template, p.Guarded = template.Template, p.Guarded || a != nil && a.Via == dag.ViaSubclass
			pulls = append(pulls, p)
		}
	}
	return pulls
}

// A Push is a call of xcom_push.
type Push struct {
	Body *Body
	Call *syntax.Call
	// Key and Value are nil if they are unpacked.
	Key, Value syntax.Expr
}

// Pushes returns the calls of xcom_push in the task's Python.
func (t Task) Pushes() (pushes []Push) {
	for _, b := range t.xcomBodies() {
		for _, call := range b.xcom {
			if call.method == "xcom_push" {
				pushes = append(pushes, Push{b, call.Call, call.Argument(call.firstArgument(), "key"), call.Argument(1+call.firstArgument(), "value")})
			}
		}
	}
	return pushes
}

// A Choice is one outcome of a branch.
type Choice struct {
	IDs
	// Place is that of the return. It is zero for a choice that an argument gives.
	Place dag.Place
}

// Choices returns what a function may return, taken as task ids.
func (b *Body) Choices() (choices []Choice) {
	for _, r := range b.Returns {
		for _, v := range b.Values(r.Value) {
			choices = append(choices, Choice{IDsOf(v), b.Place(r)})
		}
	}
	return choices
}

// Distinct returns each outcome among some choices once, and whether they are all known in full.
func Distinct(choices []Choice) (outcomes []IDs, known bool) {
	for _, c := range choices {
		if !c.Whole {
			return nil, false
		} else if !slices.ContainsFunc(outcomes, func(seen IDs) bool { return slices.Equal(seen.Names, c.Names) }) {
			outcomes = append(outcomes, c.IDs)
		}
	}
	return outcomes, outcomes != nil
}

// Choices lists what a branching task may follow. It is empty for any other task, and where its code cannot be read.
func (t Task) Choices() (choices []Choice) {
	for _, name := range []string{"follow_task_ids_if_true", "follow_task_ids_if_false"} {
		if a := t.Arguments.Get(name); a != nil {
			choices = append(choices, Choice{IDs: IDsOf(a.Value)})
		}
	}
	branchers := []string{"BaseBranchOperator", "BranchPythonOperator", "BranchPythonVirtualenvOperator", "BranchExternalPythonOperator"}
	if choices != nil || !strings.HasPrefix(t.Decorator, "task.branch") && !slices.ContainsFunc(branchers, t.Is) {
		return choices
	}
	if b := cmp.Or(t.Method("choose_branch"), t.Callable()); b != nil && !b.Wrapped() && t.Method("execute") == nil {
		return b.Choices()
	}
	return nil
}
