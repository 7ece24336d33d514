package flow

import (
	"context"
	"maps"
	"slices"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// A Replay goes through a flow with given parameters, and with tasks whose outcomes are given.
type Replay struct {
	// Due is when the run was to start.
	Due time.Time
	Env map[string]string
	// NewCast is called for each way through the flow.
	NewCast func() Cast
}

// A Cast plays the world around a flow.
type Cast interface {
	// Start returns the flow's arguments, or nil if its body does not run. For dated, see [Graph.Dated].
	Start(in *eval.Interp, flow *eval.Function, dated dag.Value) *eval.Args
	// Perform says how a task that starts ends. A nil result is not known.
	Perform(in *eval.Interp, call Invocation) (result eval.Value, ending dag.State)
	// Call may answer a call into a library, or give nil.
	Call(in *eval.Interp, name string, a *eval.Args) eval.Value
}

// An Invocation is a task that starts, with results in place of futures.
type Invocation struct {
	*Step
	// Body is what is called, and Declared the user's function within it. Either may be nil.
	Body     eval.Value
	Declared *eval.Function
	Args     *eval.Args
	// Bound has the arguments by the names of their parameters, with defaults.
	Bound map[string]eval.Value
	// Only is the one call that a converted task makes, if it does no more.
	Only *syntax.Call
}

// Replay returns a graph with one run for each way in which the conditions that are still unknown can go.
func (p *Program) Replay(ctx context.Context, f Flow, taskIDs map[string]bool, replay Replay) *Graph {
	g := &Graph{Flow: f, Subflows: map[string]bool{}, program: p, taskIDs: taskIDs, steps: map[string]*Step{}, decisive: map[string]bool{}, replay: replay}
	for varied := map[string]bool{}; g.explore(ctx, varied) && len(g.decisive) > len(varied); {
		varied = maps.Clone(g.decisive)
	}
	return g
}

func (h *host) takeCast() {
	replay := h.graph.replay
	if replay.NewCast == nil {
		return
	}
	h.run.Cast, h.in.Env = replay.NewCast(), replay.Env
	h.in.Library = func(in *eval.Interp, name string) eval.Value {
		if name != "prefect.runtime" && name != "prefect.runtime.flow_run" {
			return library(in, name)
		}
		return eval.NewModule(name, func(in *eval.Interp, member string) eval.Value {
			if member != "scheduled_start_time" {
				return nil
			}
			return in.Call(in.Attr(in.Import("pendulum"), "parse"), eval.Str(replay.Due.UTC().Format(time.RFC3339Nano)))
		})
	}
}

func (h *host) askCast(name string, a *eval.Args) eval.Value {
	if h.run.Cast == nil {
		return nil
	}
	return h.run.Cast.Call(h.in, name, a)
}

// perform has the cast end a task. What that evaluates is no part of the flow's body.
func (h *host) perform(c *started, a *eval.Args) {
	isSkipped := func(other *Call) bool { return other.skipped }
	if slices.ContainsFunc(c.Inputs, isSkipped) || slices.ContainsFunc(c.WaitFor, isSkipped) && !c.DespiteSkips && !c.Tolerant {
		h.skip(c)
		return
	}
	d, given := c.definition, replaced(a, h.received)
	call := Invocation{Step: c.Step, Body: d.body, Declared: d.declared, Args: given, Bound: d.bind(h.in, given)}
	if h.graph.Isolated && d.node() != nil {
		call.Only = onlyCall(d.node())
	}
	h.active = false
	value, ending := h.run.Cast.Perform(h.in, call)
	h.active = true
	switch c.value = value; ending {
	case dag.Failed:
		c.State = Failed
	case dag.Skipped:
		h.skip(c)
	}
}

// skip ends a call as the task runner of converted flows does. In any other flow, nothing that waits for it is taken to start.
func (h *host) skip(c *started) {
	if c.skipped = true; !h.graph.Isolated {
		c.State = NotReady
		return
	}
	nothing := eval.Func("nothing", eval.Nothing)
	c.value = h.in.Call(h.in.Attr(h.in.Import("collections"), "defaultdict"), nothing)
}

// mapOverNothing is the one task that the runner of converted flows submits for a map with no items. Otherwise it gives nil.
func (h *host) mapOverNothing(d *definition, a *eval.Args, waitFor eval.Value) eval.Value {
	if h.run.Cast == nil || !h.graph.Isolated {
		return nil
	}
	for _, v := range a.Values() {
		if _, isUnmapped := eval.Payload[annotation](v); isUnmapped {
			continue
		}
		c := &started{Call: &Call{}, definition: d}
		c.Inputs, c.WaitFor = h.depend(c, v, false), h.depend(c, waitFor, false)
		hasItems, doubt := h.in.Truth(h.received(v))
		if isSkipped := slices.ContainsFunc(c.Inputs, func(source *Call) bool { return source.skipped }); c.State == Completed && !isSkipped && (hasItems || doubt != nil) {
			continue
		}
		c.Step = h.step(d, a, c.Inputs, false)
		if h.record(c.Call); c.State == Completed {
			h.skip(c)
		}
		return h.futureList(h.in.NewList(h.in.NewObject(h.class.future, future{c})))
	}
	return nil
}

// received is an argument as its task gets it.
func (h *host) received(v eval.Value) (out eval.Value) {
	if f, ok := eval.Payload[future](v); ok {
		if f.State != Completed || f.value == nil {
			return h.in.Unknown("the result of %s", f.Label())
		}
		return f.value
	}
	if _, ok := eval.Payload[annotation](v); ok {
		return h.received(h.in.Attr(v, "value"))
	}
	list, isMap := eval.Payload[*eval.List](v)
	if isMap {
		v = list
	}
	out = v
	h.in.Nested(func() {
		switch container := v.(type) {
		case *eval.List, *eval.Tuple:
			items, rest := h.in.Items(v)
			results := make([]eval.Value, len(items))
			for i, item := range items {
				results[i] = h.received(item)
			}
			if isMap && h.graph.Isolated { // as in Airflow, where None is no XCom
				results = slices.DeleteFunc(results, func(result eval.Value) bool { return result == eval.Value(eval.None) })
			}
			if _, isTuple := v.(*eval.Tuple); isTuple {
				out = eval.NewTuple(results...)
			} else {
				out = h.in.NewOpenList(results, rest)
			}
		case *eval.Dict:
			out = h.in.CopyDict(container)
			for _, entry := range container.Entries() {
				h.in.SetItem(out, entry.Key, h.received(entry.Value))
			}
		}
	})
	return out
}
