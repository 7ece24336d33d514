// Package flow works out what a Prefect flow would do, without running it.
//
// It is a Prefect host for the evaluator. A flow's body is run-time code, so it
// is evaluated once for each way that its unknown conditions can go, and again
// for each failure that the caller asks about. Every such Run is concrete: a list
// of calls, each with the calls that had surely ended before it began. Task
// bodies are not evaluated, unless they start tasks themselves.
//
// What Prefect does with failures is modelled on 3.9, and tested against
// answers recorded from it.
package flow

import (
	"context"
	"io/fs"
	"math/big"
	"path"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
	"dagwright/internal/repo"
)

// ProjectRoot is where the flow's code believes its project to be. It is deep, as code may climb out of it.
const ProjectRoot = "/deployed/flows/project"

// A Program is a file of flows.
type Program struct {
	// Flows are in the order of their definition.
	Flows []Flow
	// Tasks maps the function of each task that the file defines on import to its name.
	Tasks map[string]string
	// Doubt says why there may be more flows, or is nil.
	Doubt *Doubt

	tree    *syntax.Module
	files   *repo.Files
	classes *classes
	indexes map[*syntax.Module]*index
}

// A Flow is a function under @flow.
type Flow struct {
	Name, Function string
	Line           int
	HasParameters  bool

	number int // among all the flows that importing the file defines
}

// A Kind says what sort of call a Step is.
type Kind uint8

// The kinds of step.
const (
	Task Kind = iota
	Subflow
	// Inline is work that the flow's body hands straight to a library.
	Inline
)

// A Step is a call that is the same from one run to the next.
type Step struct {
	Kind Kind
	// Names are those given with task_run_name and name, most particular first.
	Names    []string
	Function string
	// Variable is the name that the call's result is assigned to.
	Variable string
	// Literals are the known strings and numbers among its arguments.
	Literals []string
	// Context is the names of the helpers and subflows around it, and the
	// literals of the steps whose results it takes.
	Context []string
	Line    int // in the program's own file
	// Parent is the subflow or task that it is called in, or nil.
	Parent *Step

	// Uses has its arguments, once for each way in which they can turn out.
	Uses [][]Argument
	// Options are a dict of those keywords of @task or @flow that are not None.
	Options dag.Value
	// Code is nil if it cannot be read.
	Code *Function

	// Inner is the one call that its code makes, if it is a converted task that does no more.
	Inner *Inner
	// WithContext is set if it gets the facts of the run, as it did in Airflow.
	WithContext bool

	// Repeated steps stand for any number of calls: a map, or a loop of unknown length.
	Repeated bool
	// Container steps start tasks of their own.
	Container bool
	// Foreign steps are defined where they cannot be read.
	Foreign bool
	// Void steps never return a value.
	Void bool
	// GivenNone is set if one of its parameters is, or holds, None.
	GivenNone bool
	// Discarded is set if the call is a statement, made for its effect alone.
	Discarded bool

	number   int
	ordinary bool // Uses come from runs with the defaults and no failure
}

// Label names the step as its author would.
func (s *Step) Label() string {
	if len(s.Names) > 0 {
		return s.Names[0]
	}
	return s.Function
}

// A State is how a call ended.
type State uint8

// The states.
const (
	Completed State = iota
	Failed
	// NotReady calls never start, because something that they needed did not complete.
	NotReady
)

// A Call is a step in one run.
type Call struct {
	*Step
	State State
	// Inputs are the calls whose results reach its arguments, and WaitFor those in wait_for.
	Inputs, WaitFor []*Call
	// Opaque is set if some argument could not be traced.
	Opaque bool
	// Tolerant is set if it waits for something through allow_failure.
	Tolerant bool
	// DespiteSkips is set if it waits for something through allow_skip.
	DespiteSkips bool
	// Despite is set if the flow makes it after learning of a failure, from an exception or return_state.
	Despite bool
	// Chose is the task ids that it was taken to return, if it returns such.
	Chose []string
	// Branched tells a Chose that is empty from none.
	Branched bool
	// Signalled is the exception of its own that it was taken to raise, and that the flow catches.
	Signalled string

	skipped bool // in a replay
	number  int
	inner   []*Call // those made inside a container
	before  big.Int // a bit for each call that had ended before this one began
}

// After reports whether other had surely ended before c began.
func (c *Call) After(other *Call) bool { return c.before.Bit(other.number) == 1 }

// A Run is one way through a flow.
type Run struct {
	Calls []*Call
	// Failed is the state of the flow run.
	Failed bool
	// Raised is set if the flow's own raise or assert statement ended it.
	Raised bool
	// Crash is a fault in the flow's code that ended it, such as a NameError.
	Crash *Doubt
	// Abandoned are calls that may still be waiting when their flow returns. Prefect cancels them.
	Abandoned []*Call
	// Defaults is set if parameters and variables have their default values.
	Defaults bool
	// Conditions are the unknown conditions that it passed, with their outcomes.
	Conditions []string
	// Tests are those conditions in a form that can be compared, as often as they came up.
	Tests []Test
	// Guessed is set if a failure led to a condition that had to be guessed.
	Guessed bool

	// Cast played it, if it is a replay.
	Cast Cast

	choices []choice
	varied  map[string]bool
}

// A Doubt is something that was not followed.
type Doubt struct {
	Line   int
	Reason string
	Effect Effect
}

// An Effect says which conclusions a Doubt forbids.
type Effect uint8

// The effects.
const (
	// MayHideFaults means that the flow may be worse than it seems.
	MayHideFaults Effect = 1 << iota
	// MayHideWork means that it may run more tasks, or wait for more, than it seems to.
	MayHideWork
)

// Load imports a file as far as its flows. Its path is relative to project,
// from which local modules are read; project may be nil.
func Load(ctx context.Context, tree *syntax.Module, project fs.FS) *Program {
	p := &Program{Tasks: map[string]string{}, tree: tree, classes: newClasses(), files: repo.NewFiles(project, ProjectRoot), indexes: map[*syntax.Module]*index{}}
	h := newHost(ctx, &Graph{program: p}, &Run{})
	defer h.in.Close()
	module, err := h.load()
	if err != nil {
		p.Doubt = &Doubt{Line: h.lineOf(err.Route), Reason: "importing the file stops at " + err.Message, Effect: MayHideFaults | MayHideWork}
	}
	visible := map[*definition]bool{}
	for _, entry := range module.Globals.Entries() {
		eval.Reach(entry.Value, func(v eval.Value) bool {
			if d, ok := eval.Payload[*definition](v); ok {
				if visible[d] = true; !d.isFlow && d.line > 0 {
					p.Tasks[d.function] = d.name()
				}
			}
			return true
		})
	}
	for i, d := range h.flows {
		takes := d.declared != nil && len(d.declared.Params.Args)+len(d.declared.Params.KwOnly) > 0
		if visible[d] || d.line > 0 && !d.derived {
			p.Flows = append(p.Flows, Flow{Name: d.name(), Function: d.function, Line: d.line, HasParameters: takes, number: i})
		}
	}
	if p.Doubt == nil && len(p.Flows) == 0 && len(h.graph.Doubts) > 0 {
		p.Doubt = &h.graph.Doubts[0]
	}
	return p
}

// Tree is the file.
func (p *Program) Tree() *syntax.Module { return p.tree }

// Path is the name to parse a file under, given its path within the project.
func Path(inProject string) string { return path.Join(ProjectRoot, inProject) }

// CallsPlainly reports whether the file defines an undecorated function of this
// name, and calls it from something other than a task.
func (p *Program) CallsPlainly(name string) bool {
	defined, called := false, false
	syntax.Inspect(p.tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.FunctionDef:
			defined = defined || n.Name == name && len(n.Decorators) == 0
			return len(n.Decorators) == 0 || slices.ContainsFunc(p.Flows, func(f Flow) bool { return f.Function == n.Name })
		case *syntax.Call:
			callee, ok := n.Func.(*syntax.Name)
			called = called || ok && callee.ID == name
		}
		return true
	})
	return defined && called
}
