package flow

import (
	"math/big"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
)

// started is a call as the flow's code sees it.
type started struct {
	*Call
	definition *definition
	blocked    bool       // it had to wait for something when it was submitted
	value      eval.Value // its result, once asked for
	stateName  eval.Value
	raised     *eval.Object // what ended a subflow, if not a failed task
}

// splitArgs takes Prefect's own keywords out of a call's arguments.
func splitArgs(a *eval.Args) (own *eval.Args, waitFor, returnState eval.Value) {
	rest := *a
	rest.Keywords = nil
	for _, k := range a.Keywords {
		switch k.Name {
		case "wait_for":
			waitFor = k.Value
		case "return_state":
			returnState = k.Value
		default:
			rest.Keywords = append(rest.Keywords, k)
		}
	}
	return &rest, waitFor, returnState
}

// replaced returns a copy of a with each argument put through fn.
func replaced(a *eval.Args, fn func(eval.Value) eval.Value) *eval.Args {
	c := *a
	c.Pos, c.Keywords = slices.Clone(a.Pos), slices.Clone(a.Keywords)
	for i, v := range c.Pos {
		c.Pos[i] = fn(v)
	}
	for i, k := range c.Keywords {
		c.Keywords[i].Value = fn(k.Value)
	}
	return &c
}

func isTrue(v eval.Value) bool { return eval.Plain(v) == eval.Value(eval.True) }

// call is a plain call of a task or a flow, which blocks.
func (h *host) call(d *definition, a *eval.Args) eval.Value {
	if !h.active {
		return h.in.Unknown("the result of %s()", d.function)
	}
	if def := d.node(); def != nil && def.Async && !h.isAwaited() {
		return h.newCoroutine(func() eval.Value { return h.callNow(d, a) })
	}
	return h.keepReturn(a, h.callNow(d, a))
}

func (h *host) callNow(d *definition, a *eval.Args) eval.Value {
	own, waitFor, returnState := splitArgs(a)
	c := h.start(d, own, waitFor, false)
	h.join(c.Call)
	switch {
	case isTrue(returnState):
		h.informed = h.informed || c.State != Completed
		return h.in.NewObject(h.class.state, state{started: c})
	case c.State == NotReady && !d.isFlow:
		return eval.None // Prefect raises only for a subflow.
	}
	return h.result(c, nil)
}

func (h *host) submit(d *definition, a *eval.Args) eval.Value {
	return h.keepReturn(a, h.submitOne(d, a, false))
}

func (h *host) submitOne(d *definition, a *eval.Args, repeated bool) eval.Value {
	if !h.active {
		return h.in.Unknown("a task that is submitted outside a flow")
	}
	if d.isFlow {
		h.in.Raise("AttributeError", "%s is a flow, which has no submit or map; call it, or make it a task", d.function)
	}
	own, waitFor, returnState := splitArgs(a)
	c := h.start(d, own, waitFor, repeated)
	if isTrue(returnState) {
		h.join(c.Call)
		return h.in.NewObject(h.class.state, state{started: c})
	}
	if isWaitedFor := h.graph.Isolated && h.graph.Dated.Kind == dag.KindDict; c.blocked && !isWaitedFor {
		h.run.Abandoned = append(h.run.Abandoned, c.Call) // until flowBody sees it end
	}
	return h.in.NewObject(h.class.future, future{c})
}

// mapOver submits a task for each item, or once for items of unknown number.
func (h *host) mapOver(d *definition, a *eval.Args) eval.Value {
	own, waitFor, returnState := splitArgs(a)
	if standIn := h.mapOverNothing(d, own, waitFor); standIn != nil {
		return standIn
	}
	columns := map[eval.Value][]eval.Value{}
	count, repeated, uncounted := -1, false, false
	for _, v := range own.Values() {
		items, open, iterable := h.mapItems(v)
		if !iterable {
			continue
		}
		if count >= 0 && count != len(items) && !open && !repeated {
			h.in.Raise("ValueError", "map() pairs its arguments up, and these have %d and %d items", count, len(items))
		}
		if count < 0 || !open {
			count, repeated = len(items), open
		}
		columns[v], uncounted = items, uncounted || open
	}
	// Which items are paired up is not known, if one of several lists has no known length.
	for v, items := range columns {
		if uncounted && len(columns) > 1 && len(items) > 0 {
			if u, ok := items[len(items)-1].(*eval.Unknown); ok {
				h.meanings[u] = Unknown(h.export(v))
			}
		}
	}
	if count < 0 {
		h.in.Raise("TypeError", "map() needs an iterable argument")
	}
	futures := make([]eval.Value, count)
	h.mapping = true
	defer func() { h.mapping = false }()
	for i := range futures {
		item := func(v eval.Value) eval.Value {
			if items := columns[v]; len(items) > 0 {
				return items[min(i, len(items)-1)]
			}
			return v
		}
		one := replaced(own, item)
		one.Keywords = append(one.Keywords, eval.Keyword{Name: "wait_for", Value: waitFor}, eval.Keyword{Name: "return_state", Value: returnState})
		futures[i] = h.submitOne(d, one, repeated)
	}
	return h.futureList(h.in.NewList(futures...))
}

// mapItems lists what map() would make of one argument. It waits for a future.
func (h *host) mapItems(v eval.Value) (items []eval.Value, open, iterable bool) {
	if f, ok := eval.Payload[future](v); ok {
		h.join(f.Call)
		v = h.result(f.started, nil)
	}
	if kind, ok := eval.Payload[annotation](v); ok && kind != "unmapped" {
		return []eval.Value{v}, true, true
	}
	switch plain := eval.Plain(v).(type) {
	case *eval.Unknown:
		item := &eval.Unknown{Origin: plain.Origin, Holds: []eval.Value{v}}
		h.meanings[item] = EachOf(h.export(v))
		return []eval.Value{item}, true, true
	case *eval.Object:
		if _, ok := plain.Native.(*eval.List); !ok {
			return nil, false, false
		}
	case *eval.Dict:
		if h.graph.Isolated {
			v = h.in.Call(h.in.Attr(v, "items"))
		}
	case *eval.List, *eval.Tuple, *eval.Set, *eval.Iterator, eval.Range:
	default:
		return nil, false, false
	}
	items, rest := h.in.Items(v)
	if rest != nil {
		return append(slices.Clip(items), rest), true, true
	}
	for _, item := range items {
		if f, ok := eval.Payload[future](item); ok && f.Repeated {
			open = true
		}
	}
	return items, open, true
}

// start records a call, after all that has ended and all that it is given.
func (h *host) start(d *definition, a *eval.Args, waitFor eval.Value, repeated bool) *started {
	if why := h.in.Uncertain(); why != nil {
		h.doubt(MayHideFaults|MayHideWork, "whether %s is called depends on %s", d.function, why.Reason)
	}
	c := &started{Call: &Call{}, definition: d}
	c.before.Set(h.ended)
	c.Inputs = h.depend(c, eval.NewTuple(a.Values()...), false)
	c.WaitFor = h.depend(c, waitFor, false)
	c.Step = h.step(d, replaced(a, h.settled), c.Inputs, repeated)
	h.use(c.Step, d, a)
	h.record(c.Call)
	switch {
	case c.State == NotReady:
	case slices.Contains(h.failing, c.Step):
		c.State = Failed
	case d.body != nil && (d.isFlow || d.startsTasks()):
		h.runInside(c, a)
	case d.isFlow:
		h.doubt(MayHideFaults|MayHideWork, "the subflow %s cannot be read", d.function)
	case h.run.Cast != nil:
		h.perform(c, a)
	}
	return c
}

// record charges for the call, since each holds a bit for every earlier one.
func (h *host) record(c *Call) {
	h.in.Work(eval.MaxSteps / maxCallsInRun)
	c.number, c.Despite = len(h.run.Calls), h.informed
	h.run.Calls = append(h.run.Calls, c)
}

// depend makes c wait for the futures within v, and returns the calls that v comes from.
func (h *host) depend(c *started, v eval.Value, tolerant bool) (calls []*Call) {
	need := func(upstream *Call) {
		calls = append(calls, upstream)
		c.blocked = c.blocked || h.ended.Bit(upstream.number) == 0
		addEnded(&c.before, upstream)
		if c.Tolerant = c.Tolerant || tolerant; upstream.State != Completed && !tolerant {
			c.State = NotReady
		}
	}
	eval.Reach(v, func(part eval.Value) bool {
		switch part := part.(type) {
		case *eval.Unknown:
			origins, futures := h.tracesOf(part)
			calls, c.Opaque = append(calls, origins...), c.Opaque || len(origins) == 0
			if futures {
				h.doubt(MayHideWork, "%s is given futures through %s", c.definition.function, part.Origin.Reason)
			}
			return false
		case *eval.Object:
			switch payload := part.Native.(type) {
			case future:
				need(payload.Call)
			case state:
				if payload.started != nil {
					need(payload.Call)
				}
			case annotation:
				if c.DespiteSkips = c.DespiteSkips || payload == "allow_skip"; payload != "quote" {
					calls = append(calls, h.depend(c, part.Attrs.Lookup("value"), tolerant || payload == "allow_failure")...)
				}
				return false
			}
		}
		if origin := h.literals[part]; origin != nil {
			calls = append(calls, origin)
		}
		return true
	})
	return calls
}

// tracesOf finds the calls that an unknown was computed from, and whether it may be a future.
func (h *host) tracesOf(u *eval.Unknown) (calls []*Call, futures bool) {
	// A number or string that is made from an unknown keeps its origin, but not what it holds.
	if c := h.origins[u.Origin]; c != nil {
		calls = append(calls, c)
	}
	eval.Reach(u, func(v eval.Value) bool {
		if p, ok := eval.Payload[provenance](v); ok {
			calls = append(calls, p.Call)
		}
		if f, ok := eval.Payload[future](v); ok {
			calls, futures = append(calls, f.Call), true
		}
		return true
	})
	return calls, futures
}

func addEnded(set *big.Int, c *Call) {
	set.Or(set, &c.before).SetBit(set, c.number, 1)
	for _, inner := range c.inner {
		set.SetBit(set, inner.number, 1)
	}
}

// join is the flow's own thread waiting for a call.
func (h *host) join(c *Call) { addEnded(h.ended, c) }

// runInside evaluates the body of a subflow, or of a task that starts tasks.
// They all end before anything that waits for it begins.
func (h *host) runInside(c *started, a *eval.Args) {
	d, ended := c.definition, h.ended
	h.ended, h.parent = new(big.Int).Set(&c.before), c.Step
	err := h.in.Try(func() {
		resolved := replaced(a, func(v eval.Value) eval.Value { return h.resolve(v, false) })
		if c.value = h.flowBody(d, resolved); !h.completes(c.value) {
			c.State = Failed
		}
	})
	h.ended, h.parent = ended, c.Parent
	inner := h.run.Calls[c.number+1:]
	c.Container = c.Container || slices.ContainsFunc(inner, func(other *Call) bool { return other.Kind != Inline })
	c.inner = inner
	if err != nil {
		c.State = Failed
		if err.Exception != h.failure {
			c.raised = err.Exception
		}
	}
}

// flowBody evaluates a flow's function, and returns its value with futures turned into states.
func (h *host) flowBody(d *definition, a *eval.Args) eval.Value {
	if runner, ok := d.options["task_runner"].(*eval.Unknown); ok && runner.Args != nil && eval.Plain(runner.Args.Get(0, "max_workers")) == eval.Value(eval.Int(1)) && h.run.Cast == nil {
		h.graph.doubt(Doubt{d.line, "with max_workers=1, tasks may keep their order without waiting for each other", MayHideWork})
	}
	if d.isFlow && d.declared != nil {
		h.doubtOuterChanges(d.declared)
	}
	first := len(h.run.Abandoned)
	returned := h.in.CallArgs(d.body, a)
	eval.Reach(returned, func(v eval.Value) bool {
		if f, ok := eval.Payload[future](v); ok {
			h.join(f.Call)
		}
		return true
	})
	waiting := slices.DeleteFunc(h.run.Abandoned[first:], func(c *Call) bool { return h.ended.Bit(c.number) == 1 })
	h.run.Abandoned = h.run.Abandoned[:first+len(waiting)]
	return h.resolve(returned, true)
}

// completes is Prefect's rule for a return value: only a state, or a flat
// collection of nothing but tasks' states, can fail the run.
func (h *host) completes(returned eval.Value) bool {
	items := []eval.Value{returned}
	switch plain := eval.Plain(returned).(type) {
	case *eval.List, *eval.Tuple, *eval.Set:
		items, _ = h.in.Items(plain)
	}
	completed := true
	for _, item := range items {
		s, ok := eval.Payload[state](item)
		if !ok {
			return true
		}
		completed = completed && s.kind() == "Completed"
	}
	return completed
}

// inline records work that the flow's body does itself, and returns its provenance.
func (h *host) inline(name string, a *eval.Args) eval.Value {
	d := &definition{function: lastPart(name), foreign: true}
	c := &started{Call: &Call{}, definition: d}
	c.before.Set(h.ended)
	c.Step = h.step(d, a, nil, false)
	c.Kind, c.Opaque = Inline, true
	h.use(c.Step, d, a)
	h.record(c.Call)
	h.join(c.Call)
	if slices.Contains(h.failing, c.Step) {
		c.State = Failed
		h.in.Throw(h.failure)
	}
	return h.in.NewObject(h.class.provenance, provenance{c.Call})
}
