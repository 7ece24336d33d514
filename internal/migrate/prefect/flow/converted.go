package flow

import (
	"fmt"
	"slices"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// helpers starts the names of what converted flows import. This file models those, so edits to them are not seen.
const helpers = "flowsteps.plain."

// Rendered is the class of a value whose one Item is given to Jinja.
const Rendered = "rendered"

// An Inner is the call for which a converted task is only a wrapper.
type Inner struct {
	// Function is the name of what is called. IsStep is set for shell and run_step, which take an operator's arguments.
	Function            string
	IsStep, WithContext bool
	// Code is nil for a step.
	Code *Function
	Uses [][]Argument
}

// A capture is a call whose arguments are wanted, and not its effect.
type capture struct {
	call      *syntax.Call
	callee    *definition
	arguments []Argument
}

// SampleInterval returns the data_interval_start or data_interval_end of a run that covers some time from [SampleDate].
func SampleInterval(key string) time.Time {
	if key == "data_interval_end" {
		return SampleDate().Add(77 * time.Minute)
	}
	return SampleDate()
}

// callHelper returns nil for what it does not model.
func (h *host) callHelper(name string, a *eval.Args) eval.Value {
	meaning := func(class string, items ...eval.Value) eval.Value {
		u := &eval.Unknown{Origin: h.in.Origin(eval.Unknowable, "the result of %s()", class), Holds: items}
		h.meanings[u] = dag.Value{Kind: dag.KindObject, Text: class, Items: h.export(eval.NewTuple(items...)).Items}
		return u
	}
	switch name {
	case "dated": // it gives the flow its date, and runs no task
		given := h.optionsOf((&definition{}).with(a))
		return eval.Func(name, func(_ *eval.Interp, a *eval.Args) eval.Value {
			function := a.Or(0, "", eval.None)
			h.dated[h.unwrap(function)] = given
			return function
		})
	case "with_context":
		if function := h.unwrap(a.Or(0, "", eval.None)); function != nil {
			h.filled[function] = true
		}
		return a.Get(0, "")
	case "allow_skip":
		wrapper := h.in.NewObject(h.class.annotation, annotation(name))
		h.in.Store(&wrapper.Attrs, "value", h.in.Need(a, 0, "value"))
		return wrapper
	case "callback", "email_alert", "announce", "before_retry":
		return meaning(name, a.Values()...)
	case "Templates":
		if a.Keyword("macros") != nil || a.Keyword("filters") != nil {
			h.doubt(MayHideFaults, "the macros and filters of the flow's templates were not compared")
		}
		return eval.Func("render", func(_ *eval.Interp, a *eval.Args) eval.Value { return meaning(Rendered, a.Or(0, "", eval.None)) })
	case "data_interval":
		if h.run.Cast != nil {
			return nil
		}
		start, end := SampleDate(), SampleDate()
		isLength := func(f dag.Field) bool { return !slices.Contains([]string{"start_date", "end_date", "catchup"}, f.Name) }
		if slices.ContainsFunc(h.graph.Dated.Fields, isLength) {
			end = SampleInterval("data_interval_end")
		}
		parse := h.in.Attr(h.in.Import("pendulum"), "parse")
		return eval.NewTuple(h.in.Call(parse, eval.Str(start.Format(time.RFC3339))), h.in.Call(parse, eval.Str(end.Format(time.RFC3339))))
	}
	return nil
}

// taskID returns the name that the task runner gives a call, with a number if it comes up again. It is "" under any other runner.
func (h *host) taskID(d *definition) string {
	if !h.graph.Isolated || h.mapping || d.foreign {
		return ""
	}
	h.seen["task "+d.name()]++
	if n := h.seen["task "+d.name()]; n > 1 {
		return fmt.Sprint(d.name(), "__", n-1)
	}
	return d.name()
}

// onlyCall returns the call that a function ends with, if nothing but assignments of names and entries come before it.
func onlyCall(def *syntax.FunctionDef) (call *syntax.Call) {
	for _, statement := range def.Body[:len(def.Body)-1] {
		assign, ok := statement.(*syntax.Assign)
		if !ok {
			return nil
		} else if _, isEntry := assign.Value.(*syntax.Subscript); !isEntry {
			return nil
		}
	}
	switch last := def.Body[len(def.Body)-1].(type) {
	case *syntax.Return:
		call, _ = last.Value.(*syntax.Call)
	case *syntax.ExprStmt:
		call, _ = last.Value.(*syntax.Call)
	}
	return call
}

// lookInside evaluates a converted task as far as its one call, and adds that call's arguments to the step.
func (h *host) lookInside(s *Step, d *definition, a *eval.Args) {
	if !h.graph.Isolated || h.run.Cast != nil || d.node() == nil || d.filled || onlyCall(d.node()) == nil {
		return
	}
	call := onlyCall(d.node())
	inner, callee := &Inner{}, call.Func
	if wrapping, ok := callee.(*syntax.Call); ok && syntax.LastName(wrapping.Func) == "with_context" && len(wrapping.Args) == 1 {
		callee, inner.WithContext = wrapping.Args[0], true
	}
	root, _ := syntax.Dotted(callee)
	if root == nil || d.declared.Lookup(root.ID) == nil {
		return
	}
	given := replaced(a, func(v eval.Value) eval.Value {
		if f, ok := eval.Payload[future](v); ok {
			return h.unknownResult(f.Call)
		} else if _, ok := eval.Payload[annotation](v); ok {
			return h.in.Attr(v, "value")
		}
		return v
	})
	wanted, wasMapping := &capture{call: call, callee: &definition{}}, h.mapping
	h.active, h.mapping, h.capture = false, false, wanted
	_, err := h.in.Apart(func() eval.Value {
		function := d.declared.Lookup(root.ID)
		var attributes []string
		for e := callee; e != syntax.Expr(root); e = e.(*syntax.Attribute).Value {
			attributes = slices.Insert(attributes, 0, syntax.LastName(e))
		}
		for _, name := range attributes {
			function = h.in.Attr(function, name)
		}
		if helper, ok := function.(*eval.Unknown); ok {
			inner.Function, inner.IsStep = lastPart(helper.Name), helper.Name == helpers+"shell" || helper.Name == helpers+"run_step"
		} else if fn := h.unwrap(function); fn != nil {
			wanted.callee = &definition{declared: fn, body: function}
			inner.Function, inner.Code = fn.Name, h.codeOf(wanted.callee)
		}
		h.in.Store(d.declared.Module.Globals, root.ID, h.in.Foreign(root.ID))
		return h.in.CallArgs(d.body, given)
	})
	h.active, h.mapping, h.capture = true, wasMapping, nil
	if err != nil || wanted.call != nil || inner.Function == "" {
		return
	}
	if first := wanted.arguments; inner.IsStep && len(first) > 0 && first[0].Name == "" {
		if first[0].Name = "bash_command"; inner.Function == "run_step" {
			wanted.arguments = first[1:]
		}
	}
	if s.Inner == nil {
		s.Inner = inner
	}
	s.Inner.Uses = append(s.Inner.Uses, wanted.arguments)
}

func (h *host) captured(a *eval.Args) eval.Value {
	h.capture.arguments, h.capture.call = h.arguments(h.capture.callee, a), nil
	return eval.None
}
