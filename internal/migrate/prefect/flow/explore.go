package flow

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"dagwright/internal/dag"
)

// The limits of exploring one flow.
const (
	maxRuns       = 512
	maxCallsInRun = 5000
	maxCalls      = 400_000 // over all its runs, failures included
)

// A Graph is all that was seen of one flow.
type Graph struct {
	Flow Flow
	// Runs are the ways through it when no task fails.
	Runs []*Run
	// Steps are in the order in which they were first reached. Fail may add some.
	Steps  []*Step
	Doubts []Doubt
	// Options are a dict of the keywords of @flow, and Defaults of its parameters' defaults.
	Options, Defaults dag.Value
	// Dated has the keywords that a converted flow gives to dated.
	Dated dag.Value
	// Isolated is set if it has the task runner of converted flows, under which a skip reaches the tasks that follow.
	Isolated bool
	// FailureHooks is set if the flow or one of its tasks has on_failure.
	FailureHooks bool
	// Subflows are the functions of the flows that it calls.
	Subflows map[string]bool

	program  *Program
	taskIDs  map[string]bool
	steps    map[string]*Step
	decisive map[string]bool // settings whose defaults kept some call from being made
	calls    int
	replay   Replay // zero unless the flow is replayed
}

// Explore goes through a flow in every way. A task that can only return some of
// taskIDs is a branch, and is followed with each of them in turn.
func (p *Program) Explore(ctx context.Context, f Flow, taskIDs map[string]bool) *Graph {
	g := &Graph{Flow: f, Subflows: map[string]bool{}, program: p, taskIDs: taskIDs, steps: map[string]*Step{}, decisive: map[string]bool{}}
	for varied := map[string]bool{}; g.explore(ctx, varied) && len(g.decisive) > len(varied); {
		varied = maps.Clone(g.decisive)
	}
	return g
}

// explore counts through the choices as through the digits of a number.
func (g *Graph) explore(ctx context.Context, varied map[string]bool) (finished bool) {
	var script []choice
	for len(g.Runs) < maxRuns {
		run := g.evaluate(ctx, &Run{Defaults: len(varied) == 0, varied: varied}, script, nil)
		if run == nil {
			return false
		}
		g.Runs = append(g.Runs, run)
		script = slices.Clone(run.choices)
		for len(script) > 0 && script[len(script)-1].pick == script[len(script)-1].options-1 {
			script = script[:len(script)-1]
		}
		if len(script) == 0 {
			return true
		}
		script[len(script)-1].pick++
	}
	g.doubt(Doubt{g.Flow.Line, fmt.Sprintf("there are more than %d ways through the flow", maxRuns), MayHideFaults | MayHideWork})
	return false
}

// Fail repeats a run with these steps failing. It returns nil, and adds a
// Doubt, if that cannot be evaluated.
func (g *Graph) Fail(ctx context.Context, base *Run, failing []*Step) *Run {
	return g.evaluate(ctx, &Run{Defaults: base.Defaults, varied: base.varied}, base.choices, failing)
}

func (g *Graph) evaluate(ctx context.Context, run *Run, script []choice, failing []*Step) *Run {
	if g.calls > maxCalls {
		g.doubt(Doubt{g.Flow.Line, "the flow is too large to try every failure", MayHideFaults})
		return nil
	}
	h := newHost(ctx, g, run)
	defer h.in.Close()
	h.failing = failing
	for _, c := range script {
		h.script[c.key] = c.pick
	}
	if err := h.runFlow(g.Flow.number); err != nil {
		g.doubt(Doubt{h.lineOf(err.Route), err.Message, MayHideFaults | MayHideWork})
		return nil
	}
	g.calls += len(run.Calls)
	return run
}

func (g *Graph) doubt(d Doubt) {
	if !slices.Contains(g.Doubts, d) {
		g.Doubts = append(g.Doubts, d)
	}
}
