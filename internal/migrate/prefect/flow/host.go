package flow

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"path"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/stdlib"
	"dagwright/internal/python/syntax"
)

// A host is Prefect for one evaluation of the file and of one flow in it.
type host struct {
	in    *eval.Interp
	class *classes
	graph *Graph
	run   *Run
	flows []*definition

	failing []*Step
	script  map[string]int
	decider

	active     bool     // a flow is running
	ended      *big.Int // a bit for each call that has surely ended by now
	parent     *Step    // the subflow in progress
	settings   map[*eval.Origin]string
	seen       map[string]int         // how often each key has come up
	literals   map[eval.Value]*Call   // the branch that returned each known value
	origins    map[*eval.Origin]*Call // the call behind each unknown result
	informed   bool                   // the flow has been told of a failure
	coroutines []*coroutine
	bodies     map[*eval.Function]bool      // of tasks and flows, as against helpers
	dated      map[*eval.Function]dag.Value // what dated was given for a flow
	filled     map[*eval.Function]bool      // wrapped by with_context
	capture    *capture
	failure    *eval.Object // what a failed task raises

	// These give unknown values their meaning, for export.
	isParameter map[*eval.Origin]bool
	parameterAs map[string]eval.Value // the value that each parameter of the flow was given
	meanings    map[*eval.Unknown]dag.Value
	looped      map[eval.Value]dag.Value // what each loop of unknown length is over
	returns     map[*syntax.Call]eval.Value
	mapping     bool // the expressions of the current call are not those of its arguments
}

func newHost(ctx context.Context, g *Graph, run *Run) *host {
	h := &host{
		class: g.program.classes, graph: g, run: run, script: map[string]int{}, ended: new(big.Int),
		settings: map[*eval.Origin]string{}, seen: map[string]int{}, literals: map[eval.Value]*Call{},
		filled: map[*eval.Function]bool{}, dated: map[*eval.Function]dag.Value{}, bodies: map[*eval.Function]bool{}, origins: map[*eval.Origin]*Call{},
		isParameter: map[*eval.Origin]bool{}, parameterAs: map[string]eval.Value{}, meanings: map[*eval.Unknown]dag.Value{},
		looped: map[eval.Value]dag.Value{}, returns: map[*syntax.Call]eval.Value{},
	}
	h.in = eval.New(ctx, eval.Config{
		Files: g.program.files, Path: []string{path.Dir(g.program.tree.File.Path), ProjectRoot, ProjectRoot + "/src"},
		Library: library, EagerAsync: true, Host: h,
		Hooks: eval.Hooks{Call: h.callUnknown, Decide: h.decide, Skipped: h.skipped, Lost: h.lost},
	})
	h.takeCast()
	return h
}

// library keeps the evaluator out of a converted project's support code, which callHelper models.
func library(in *eval.Interp, name string) eval.Value {
	if top, _, _ := strings.Cut(name, "."); top != "flowruns" && top != "flowsteps" {
		return stdlib.Import(in, name)
	}
	return in.Foreign(name)
}

func hostOf(in *eval.Interp) *host { return in.Host.(*host) }

func (h *host) load() (*eval.Module, *eval.Error) {
	tree := h.graph.program.tree
	// Named as a member of its package, so that relative imports work.
	name := strings.TrimSuffix(strings.TrimPrefix(tree.File.Path, ProjectRoot+"/"), ".py")
	return h.in.Run(strings.ReplaceAll(name, "/", "."), tree)
}

// runFlow fills in the run. Its error is for an evaluation that says nothing of the flow.
func (h *host) runFlow(number int) *eval.Error {
	_, loading := h.load()
	if number >= len(h.flows) {
		return &eval.Error{Message: fmt.Sprint("the flow could not be loaded again: ", loading)}
	}
	d := h.flows[number]
	h.graph.FailureHooks = h.graph.FailureHooks || d.has("on_failure")
	if d.body == nil {
		return &eval.Error{Message: "the flow's function is wrapped in something that cannot be followed"}
	}
	h.active, h.graph.Options, h.graph.Dated = true, h.optionsOf(d), h.dated[d.declared]
	runner, _ := d.options["task_runner"].(*eval.Unknown)
	h.graph.Isolated = runner != nil && runner.Name == helpers+"IsolatedTaskRunner()"
	err := h.in.Try(func() {
		h.failure = h.in.NewException(h.class.failure, "a task failed")
		if h.run.Cast == nil {
			h.run.Failed = !h.completes(h.flowBody(d, h.parameters(d.declared)))
		} else if a := h.run.Cast.Start(h.in, d.declared, h.graph.Dated); a != nil {
			h.run.Failed = !h.completes(h.flowBody(d, a))
		}
	})
	for _, c := range h.coroutines {
		if !c.started {
			h.graph.doubt(Doubt{c.line, "an async call is neither awaited where it is made nor given to asyncio.gather", MayHideFaults | MayHideWork})
		}
	}
	if err == nil || err.Exception == nil {
		return err
	}
	h.run.Failed = true
	statement := err.Route[len(err.Route)-1].Place.Text()
	switch {
	case slices.ContainsFunc(h.run.Calls, func(c *Call) bool { return c.State == Failed }) && !isFault(err.Exception):
	case strings.HasPrefix(statement, "raise") || strings.HasPrefix(statement, "assert") || err.Exception.Class.Name == "SystemExit":
		h.run.Raised = true
	default:
		h.run.Crash = &Doubt{h.lineOf(err.Route), err.Message, MayHideFaults}
		if err.Assumed != nil {
			h.run.Crash.Effect |= MayHideWork
		}
	}
	return nil
}

// isFault tells a slip in the code from an exception that was meant.
func isFault(exception *eval.Object) bool {
	return slices.Contains([]string{"NameError", "UnboundLocalError", "AttributeError"}, exception.Class.Name)
}

// parameters gives each parameter its default, as an assumption.
func (h *host) parameters(fn *eval.Function) *eval.Args {
	a := &eval.Args{}
	h.graph.Defaults = dag.Value{Kind: dag.KindDict}
	for _, p := range slices.Concat(fn.Params.PosOnly, fn.Params.Args, fn.Params.KwOnly) {
		fallback := fn.Default(p.Name)
		if fallback == nil || fallback == eval.Value(eval.None) {
			fallback = cmp.Or(h.sampleFor(p), fallback)
		} else {
			h.graph.Defaults.Fields = append(h.graph.Defaults.Fields, dag.Field{Name: p.Name, Value: h.export(fallback)})
		}
		value := h.setting("the parameter "+p.Name, fallback)
		h.isParameter[eval.OriginOf(value)], h.parameterAs[p.Name] = eval.OriginOf(fallback) == nil, value
		if slices.Contains(fn.Params.PosOnly, p) {
			a.Pos = append(a.Pos, value)
		} else {
			a.Keywords = append(a.Keywords, eval.Keyword{Name: p.Name, Value: value})
		}
	}
	return a
}

// setting is a value that is chosen for each run. It keeps its default until
// that is seen to rule out some call; then it is explored as unknown too.
func (h *host) setting(name string, fallback eval.Value) eval.Value {
	if fallback == nil || h.run.varied[name] {
		return h.in.Unknown("%s", name)
	}
	origin := h.in.Origin(eval.Assumed, "%s", name)
	h.settings[origin] = name
	return eval.Mark(fallback, origin)
}

func (h *host) skipped(_ *eval.Interp, why *eval.Origin, code []syntax.Stmt) {
	matters := false
	for _, s := range code {
		syntax.Inspect(s, func(n syntax.Node) bool {
			switch n.(type) {
			case *syntax.Call, *syntax.Return, *syntax.Continue, *syntax.Break, *syntax.Assign:
				matters = true
			}
			return !matters
		})
	}
	if name, ours := h.settings[why]; matters && ours && h.active && h.failing == nil {
		h.graph.decisive[name] = true
	} else if matters && !ours && h.active {
		h.doubt(MayHideFaults|MayHideWork, "some code runs only for another value of %s", why.Place.Text())
	}
}

func (h *host) lost(_ *eval.Interp, why *eval.Origin) {
	h.doubt(MayHideFaults|MayHideWork, "code that cannot be read is run: %s", why.Reason)
}

func (h *host) doubt(effect Effect, format string, args ...any) {
	h.graph.doubt(Doubt{h.lineOf(h.in.Route()), fmt.Sprintf(format, args...), effect})
}

// lineOf is the innermost line of a route that is in the program's own file.
func (h *host) lineOf(route []eval.Frame) int {
	for _, frame := range slices.Backward(route) {
		if frame.Place.File == h.graph.program.tree.File {
			return frame.Place.Line()
		}
	}
	return 0
}

// key identifies the current place, by its whole route and by how often it has come up.
func (h *host) key(detail string) string {
	var b strings.Builder
	for _, frame := range h.in.Route() {
		fmt.Fprintf(&b, "%d-%d ", frame.Place.Start, frame.Place.End)
	}
	b.WriteString(detail)
	h.seen[b.String()]++
	return fmt.Sprint(b.String(), "#", h.seen[b.String()])
}
