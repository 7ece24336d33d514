package rehearse

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/eval"
)

// A performance is a task of a plain flow that stands for a task instance which ran.
type performance struct {
	flow.Invocation
	ti *TaskInstance
	// wrapped is its only call, once that is made.
	wrapped *flow.Invocation
}

// wrap keeps the arguments of the task's only call, if that may be of the DAG's callable.
func (p *performance) wrap(in *eval.Interp, callee eval.Value, a *eval.Args) {
	builtin, isBuiltin := callee.(*eval.Builtin)
	if a.Node != p.Only || isBuiltin && builtin.Name != withContext {
		return
	}
	p.wrapped = &flow.Invocation{Args: copyOfArgs(in, a), Bound: map[string]eval.Value{}}
	for _, k := range p.wrapped.Args.Keywords {
		p.wrapped.Bound[k.Name] = k.Value
	}
}

// copyOfArgs keeps arguments as they are now. The function may change them.
func copyOfArgs(in *eval.Interp, a *eval.Args) *eval.Args {
	copied := &eval.Args{MorePos: a.MorePos, MoreKeywords: a.MoreKeywords}
	for _, v := range a.Pos {
		copied.Pos = append(copied.Pos, copyOf(in, v))
	}
	for _, k := range a.Keywords {
		copied.Keywords = append(copied.Keywords, eval.Keyword{Name: k.Name, Value: copyOf(in, k.Value)})
	}
	return copied
}

// copyOf copies lists and dicts at any depth, and keeps every other value.
func copyOf(in *eval.Interp, v eval.Value) (out eval.Value) {
	in.Nested(func() {
		switch container := eval.Plain(v).(type) {
		case *eval.List:
			items, rest := container.Items()
			items = slices.Clone(items)
			for i := range items {
				items[i] = copyOf(in, items[i])
			}
			out = eval.Mark(in.NewOpenList(items, rest), eval.OriginOf(v))
		case *eval.Dict:
			copied := in.CopyDict(container)
			for _, entry := range container.Entries() {
				in.SetItem(copied, entry.Key, copyOf(in, entry.Value))
			}
			out = eval.Mark(copied, eval.OriginOf(v))
		default:
			out = v
		}
	})
	return out
}

// Perform compares a task's arguments and result, and ends it as Airflow's ended.
func (c *cast) Perform(in *eval.Interp, call flow.Invocation) (result eval.Value, ending dag.State) {
	id, ti := c.pair(call.Step)
	hasRecord := ti != nil && ti.ran() && !call.Repeated
	switch {
	case id == "":
		c.strangers = append(c.strangers, call.Label())
	case ti != nil && !ti.ran():
		c.surplus = append(c.surplus, ti)
	case hasRecord:
		c.Agreed++
		c.task = &performance{Invocation: call, ti: ti}
	}
	v, err := in.Apart(func() eval.Value { result = c.perform(in, call); return nil })
	if unknown, ok := v.(*eval.Unknown); ok && hasRecord {
		c.leave(Spot{Kind: Field, Task: ti.name()}, "it depends on %s", unknown.Origin.Reason)
	} else if err != nil && hasRecord {
		c.leave(Spot{Kind: Field, Task: ti.name()}, "it stops at %s", err.Message)
	}
	if c.task = nil; ti == nil || !ti.ran() {
		return result, dag.Success
	}
	c.sawFailure = c.sawFailure || ti.State == dag.Failed
	return result, ti.State
}

// perform returns what the flow goes on with: Airflow's result, unless the flow's own is known to be another. Nil is not known.
func (c *cast) perform(in *eval.Interp, call flow.Invocation) (result eval.Value) {
	o, task := c.evaluate(in, call), c.task
	if isCertain(o.value) {
		result = copyOf(in, o.value)
	}
	if task == nil {
		return result
	}
	c.compareArguments(in, o)
	ti, compared := task.ti, comparison{findings: &c.findings, in: in}
	isFunction := strings.Contains(ti.Operator, "Python") && !slices.ContainsFunc(o.calls, isStep) && call.Body != nil
	if isFunction || o.raises != "" {
		compared.ending(ti, o)
	}
	switch {
	case ti.State != dag.Success, roleOf(ti.Operator) != ordinary && result != nil:
		return result
	case roleOf(ti.Operator) != ordinary:
		if result = c.recordedChoice(in, call); result != nil {
			c.leave(Spot{Kind: Branch, Task: ti.name()}, "its result is not known, so Airflow's choice was taken")
		}
		return result
	}
	if entries := resultsIn(o.value); entries != nil || call.Declared != nil && strings.Contains(call.Declared.Place().Text(), "Results()") {
		for _, entry := range cmp.Or(entries, in.NewDict()).Entries() {
			compared.pushed(c.record, ti, in.Str(entry.Key), entry.Value)
		}
		return in.Call(resultsClass(in), eval.Func("recorded", func(in *eval.Interp, a *eval.Args) eval.Value { return c.record.xcom(in, ti, in.Str(a.Pos[0])) }))
	}
	key, before := returnValue, len(c.Differences)
	if isFunction && eval.Plain(o.value) != eval.Value(eval.None) && c.record.xcom(in, ti, key) == nil {
		key = cmp.Or(c.record.onlyKey(ti), key) // a conversion returns the one value that was pushed
	}
	if isFunction && o.value != nil {
		compared.pushed(c.record, ti, key, o.value)
	}
	if recorded := c.record.xcom(in, ti, key); result == nil || isCertain(recorded) && len(c.Differences) == before {
		return recorded
	}
	return result
}

// recordedChoice is what a branch or short circuit returned in Airflow, if the flow's task answers in the same terms, or nil.
// Airflow 3 records only the tasks that were followed or skipped.
func (c *cast) recordedChoice(in *eval.Interp, call flow.Invocation) eval.Value {
	ti := c.task.ti
	skips := c.record.xcom(in, ti, skipsKey)
	if roleOf(ti.Operator) == shortCircuit {
		if !c.isConverted || eval.OriginOf(skips) != nil {
			return nil
		}
		return cmp.Or[eval.Value](c.record.xcom(in, ti, returnValue), eval.Bool(skips == nil))
	}
	choice := c.record.xcom(in, ti, returnValue)
	if recorded, ok := skips.(*eval.Dict); ok && choice == nil {
		if followed, _ := itemsOf(recorded.Lookup("followed")); len(followed) == 1 {
			choice = followed[0]
		}
	}
	id, isID := choice.(eval.Str)
	namesIt := func(quote string) bool { return strings.Contains(call.Declared.Place().Text(), quote+string(id)+quote) }
	if !isID || call.Declared == nil || !namesIt(`"`) && !namesIt("'") {
		return nil
	}
	return id
}

func (c *cast) evaluate(in *eval.Interp, call flow.Invocation) outcome {
	body := call.Body
	if body == nil || call.WithContext && c.task == nil {
		return outcome{}
	}
	if c.task != nil {
		in.Hooks.Calling = c.task.wrap
		defer func() { in.Hooks.Calling = nil }()
	}
	if call.WithContext {
		body = eval.Func(withContext, func(in *eval.Interp, a *eval.Args) eval.Value { return c.callWithContext(in, call.Body, a) })
	}
	return evaluate(in, body, copyOfArgs(in, call.Args), nil)
}

// compareArguments holds the fields against the task's own call and any that it wraps. The nearer stands for Airflow's callable.
func (c *cast) compareArguments(in *eval.Interp, o outcome) {
	var nearest *findings
	for _, call := range []*flow.Invocation{c.task.wrapped, &c.task.Invocation} {
		if call == nil {
			continue
		}
		found := &findings{}
		comparison{findings: found, in: in}.arguments(c.record, c.task.ti, *call, o.calls)
		if nearest == nil || cmp.Or(len(found.Gaps)-len(nearest.Gaps), len(found.Differences)-len(nearest.Differences)) < 0 {
			nearest = found
		}
	}
	c.add(nearest)
}

// resultsIn returns the entries of a Results, or nil.
func resultsIn(v eval.Value) *eval.Dict {
	object, ok := v.(*eval.Object)
	if !ok || object.Class.Name != "Results" {
		return nil
	}
	entries, _ := object.Attrs.Lookup("entries").(*eval.Dict)
	return entries
}

func isCertain(v eval.Value) bool {
	certain := v != nil && eval.OriginOf(v) == nil
	eval.Reach(v, func(part eval.Value) bool {
		_, isUnknown := part.(*eval.Unknown)
		certain = certain && !isUnknown
		return certain
	})
	return certain
}
