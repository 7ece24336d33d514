package flow

import (
	"fmt"
	"math/big"

	"dagwright/internal/python/eval"
	"dagwright/internal/taskcode"
)

// waitFor is wait() or result(), whose timeout is at the given position.
func (h *host) waitFor(c *started, a *eval.Args, position int) {
	if timeout := eval.Plain(a.Get(position, "timeout")); timeout != nil && timeout != eval.Value(eval.None) {
		h.doubt(MayHideFaults, "waiting for %s has a timeout, so later tasks may start before it ends", c.Label())
	}
	h.join(c.Call)
}

func (h *host) waitForEach(futures eval.Value, a *eval.Args, position int) []eval.Value {
	items, rest := h.in.Items(futures)
	if rest != nil {
		h.doubt(MayHideWork, "the futures that are waited for depend on %s", rest.Origin.Reason)
	}
	for _, item := range items {
		if f, ok := eval.Payload[future](item); ok {
			h.waitFor(f.started, a, position)
		}
	}
	return items
}

func (h *host) waitAll(a *eval.Args) eval.Value {
	done := h.waitForEach(h.in.Need(a, 0, "futures"), a, 1)
	return h.in.NewObject(h.class.done, eval.NewTuple(h.in.NewList(done...), h.in.NewList()))
}

// asCompleted yields futures in one of the orders in which they could end.
func (h *host) asCompleted(a *eval.Args) eval.Value {
	items, rest := h.in.Items(h.in.Need(a, 0, "futures"))
	calls := -1
	return h.in.NewIterator(func() (eval.Value, *eval.Unknown) {
		if calls >= 0 && calls != len(h.run.Calls) {
			h.doubt(MayHideFaults, "tasks are started in the order in which others happen to end")
		}
		if len(items) == 0 {
			return nil, rest
		}
		item := items[0]
		if items = items[1:]; len(items) > 0 {
			calls = len(h.run.Calls)
		}
		h.waitForEach(eval.NewTuple(item), a, 1)
		return item, nil
	})
}

func (h *host) futureList(l *eval.List) eval.Value { return h.in.NewObject(h.class.futureList, l) }

func (h *host) results(l *eval.List, a *eval.Args) eval.Value {
	var values []eval.Value
	for _, item := range h.waitForEach(l, a, 0) {
		if f, ok := eval.Payload[future](item); ok {
			if item = h.result(f.started, a.Get(1, "raise_on_failure")); f.Repeated {
				all := &eval.Unknown{Origin: h.in.Origin(eval.Unknowable, "the results of %s", f.Label()), Holds: []eval.Value{item}}
				h.meanings[all] = h.export(l)
				return all
			}
		}
		values = append(values, item)
	}
	return h.in.NewList(values...)
}

// resolve replaces the futures in a value, and in the lists and tuples within it.
func (h *host) resolve(v eval.Value, toStates bool) eval.Value {
	if f, ok := eval.Payload[future](v); ok {
		if h.join(f.Call); toStates {
			return h.in.NewObject(h.class.state, state{started: f.started})
		}
		return h.result(f.started, nil)
	}
	if _, ok := eval.Payload[annotation](v); ok {
		return h.in.Unknown("an annotated argument")
	}
	_, isFutureList := eval.Payload[*eval.List](v)
	switch eval.Plain(v).(type) {
	case *eval.List, *eval.Tuple, *eval.Set:
	default:
		if !isFutureList {
			return v
		}
	}
	items, rest := h.in.Items(v)
	resolved, changed := make([]eval.Value, len(items)), false
	for i, item := range items {
		h.in.Nested(func() { resolved[i] = h.resolve(item, toStates) })
		changed = changed || resolved[i] != item
	}
	if !changed {
		return v
	}
	return h.in.NewOpenList(resolved, rest)
}

// result is the value of a call that has ended, or its exception.
func (h *host) result(c *started, raiseOnFailure eval.Value) eval.Value {
	h.informed = h.informed || c.State != Completed
	switch {
	case c.State == Failed && eval.Plain(raiseOnFailure) == eval.Value(eval.False):
		return h.failure
	case c.raised != nil:
		h.in.Throw(c.raised)
	case c.State != Completed:
		h.in.Throw(h.failure)
	case c.value == nil:
		h.raiseIfExpected(c)
		c.value = h.returned(c)
	}
	return c.value
}

// raiseIfExpected follows a task that signals with an exception of its own,
// which the flow catches by name: the usual stand-in for a skip.
func (h *host) raiseIfExpected(c *started) {
	for _, class := range c.definition.raises() {
		if h.in.Handles(class) && !h.in.Handles(h.class.failure) && h.choose("raise "+class.Name, 2) == 1 {
			c.Signalled = class.Name
			h.run.Conditions = append(h.run.Conditions, c.Label()+" raises "+class.Name)
			h.in.Throw(h.in.NewException(class, ""))
		}
	}
}

// returned is unknown, unless the task can only return the ids of tasks.
func (h *host) returned(c *started) eval.Value {
	var choices []taskcode.IDs
	if def := c.definition.node(); def != nil && c.definition.declared.Module.Tree != nil {
		choices, _ = taskcode.Distinct(taskcode.Of(c.definition.declared.Module.Tree, def).Choices())
	}
	isBranch := false
	for _, choice := range choices {
		for _, id := range choice.Names {
			isBranch = isBranch || h.graph.taskIDs[id]
		}
	}
	if !isBranch || len(choices) < 2 {
		return h.unknownResult(c.Call)
	}
	choice := choices[h.choose("return", len(choices))]
	c.Chose, c.Branched = choice.Names, true
	h.run.Conditions = append(h.run.Conditions, fmt.Sprintf("%s returns %q", c.Label(), choice.Names))
	var value eval.Value = h.in.Strings(choice.Names)
	if !choice.IsList && choice.Names == nil {
		return eval.None
	} else if !choice.IsList {
		value = eval.Str(choice.Names[0])
	}
	h.literals[value] = c.Call
	return value
}

func (h *host) unknownResult(c *Call) eval.Value {
	trace := h.in.NewObject(h.class.provenance, provenance{c})
	origin := h.in.Origin(eval.Unknowable, "the result of %s", c.Label())
	h.origins[origin] = c
	return &eval.Unknown{Origin: origin, Holds: []eval.Value{trace}}
}

// stateNow is future.state, which does not wait.
func (h *host) stateNow(f future) eval.Value {
	if h.ended.Bit(f.number) == 0 {
		return h.in.Unknown("the state of %s, which may still be running", f.Label())
	}
	return h.in.NewObject(h.class.state, state{started: f.started})
}

func (h *host) stateName(s state) eval.Value {
	switch {
	case s.started == nil:
		return h.in.Unknown("the name of a state")
	case s.skipped:
		return eval.Str("Skipped")
	case s.State == NotReady:
		return eval.Str("NotReady")
	case s.State == Failed || !s.definition.namesItsState():
		return eval.Str(s.kind())
	case s.stateName == nil: // One unknown, so that every test of it agrees.
		s.stateName = h.in.Unknown("the name of the state of %s", s.Label())
	}
	return s.stateName
}

// bare is task.fn, the function without Prefect around it.
func (h *host) bare(d *definition) eval.Value {
	h.doubt(MayHideWork, "%s.fn is called outside Prefect's sight", d.function)
	return h.in.Unknown("%s.fn", d.function)
}

// bindTo makes a task that is defined in a class a method of its instance.
func (h *host) bindTo(d *definition, a *eval.Args) eval.Value {
	instance := a.Get(0, "")
	if instance == eval.Value(eval.None) || d.body == nil {
		return a.Self
	}
	bound := *d
	bound.body = &eval.BoundMethod{Func: d.body, Self: instance}
	return h.in.NewObject(h.class.task, &bound)
}

// A coroutine is a call of an async task or flow that has not been awaited.
type coroutine struct {
	run     func() eval.Value
	line    int
	started bool
}

func (h *host) newCoroutine(run func() eval.Value) eval.Value {
	c := &coroutine{run: run, line: h.lineOf(h.in.Route())}
	h.coroutines = append(h.coroutines, c)
	return h.in.NewObject(h.class.coroutine, c)
}

// gather starts coroutines side by side, and waits for them all.
func (h *host) gather(a *eval.Args) eval.Value {
	if !h.active {
		return nil
	}
	if !h.isAwaited() || a.MorePos != nil {
		h.doubt(MayHideFaults|MayHideWork, "it is not known when asyncio.gather runs, or with what")
	}
	before, after := h.ended, new(big.Int).Set(h.ended)
	values := make([]eval.Value, len(a.Pos))
	var failure *eval.Object
	for i, v := range a.Pos {
		values[i] = v
		if c, ok := eval.Payload[*coroutine](v); ok {
			c.started, h.ended = true, new(big.Int).Set(before)
			if err := h.in.Try(func() { values[i] = c.run() }); err != nil {
				values[i], failure = err.Exception, err.Exception
			}
			after.Or(after, h.ended)
		}
	}
	if h.ended = after; failure != nil && !isTrue(a.Get(-1, "return_exceptions")) {
		h.in.Throw(failure)
	}
	return h.in.NewList(values...)
}
