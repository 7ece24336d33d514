package flow

import (
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
)

// maxLiterals bounds what is kept of a step's arguments.
const maxLiterals = 32

// step returns the step that this call is, making it if no run has reached it yet.
func (h *host) step(d *definition, a *eval.Args, inputs []*Call, repeated bool) *Step {
	bound := d.bind(h.in, a)
	// What rests on a default is left out of the key, as it changes when defaults are varied.
	literals, certain := literalsOf(a.Values())
	if name, ok := d.options["name"].(eval.Str); ok {
		certain = append(certain, string(name))
	}
	key := h.key(fmt.Sprintf("%s %q %p", d.function, certain, h.parent))
	id := h.taskID(d)
	if s := h.graph.steps[key]; s != nil {
		return s
	}
	s := &Step{
		Function: d.function, Literals: literals, Parent: h.parent, Line: h.lineOf(h.in.Route()),
		Options: h.optionsOf(d), Code: h.codeOf(d), Repeated: repeated, Foreign: d.foreign, Void: d.isVoid(), number: len(h.graph.Steps),
	}
	for _, value := range bound {
		eval.Reach(value, func(part eval.Value) bool {
			_, isUnknown := part.(*eval.Unknown)
			s.GivenNone = s.GivenNone || part == eval.Value(eval.None)
			return !isUnknown
		})
	}
	if d.isFlow {
		s.Kind, h.graph.Subflows[d.function] = Subflow, true
	}
	h.graph.FailureHooks = h.graph.FailureHooks || d.has("on_failure")
	for _, name := range []string{fill(d.text("task_run_name")+d.text("flow_run_name"), bound), d.text("name")} {
		if name != "" {
			s.Names = append(s.Names, name)
		}
	}
	if s.WithContext = d.filled; id != "" && !slices.Contains(s.Names, id) {
		s.Names = slices.Insert(s.Names, 0, id)
	}
	for p := h.parent; p != nil; p = p.Parent {
		s.Context = append(append(s.Context, p.Label()), p.Literals...)
	}
	for _, input := range inputs {
		s.Context = append(s.Context, input.Literals...)
		s.Context = append(s.Context, input.Context...)
	}
	s.Context = slices.Compact(slices.Sorted(slices.Values(s.Context)))
	s.Context = s.Context[:min(len(s.Context), maxLiterals)]
	h.place(s, a)
	h.graph.steps[key] = s
	h.graph.Steps = append(h.graph.Steps, s)
	return s
}

// place adds what the code around the call says of it.
func (h *host) place(s *Step, a *eval.Args) {
	route := h.in.Route()
	for i, frame := range route {
		if frame.Function == nil {
			continue
		}
		x := h.indexOf(frame.Function)
		s.Repeated = s.Repeated || slices.ContainsFunc(h.loops, func(loop eval.Place) bool {
			return loop.File == frame.Place.File && loop.Contains(frame.Place.Span)
		})
		if i > 0 {
			s.Context = append(s.Context, frame.Function.Name)
			if def, ok := frame.Function.Node.(*syntax.FunctionDef); ok && def.Async && !h.awaits(route[i-1]) && !h.bodies[frame.Function] {
				h.doubt(MayHideFaults|MayHideWork, "the async function %s is not awaited where it is called", def.Name)
			}
		}
		// A helper that only passes a future on lends it the name that its caller gives.
		span := frame.Place.Span
		if i == len(route)-1 && a.Node != nil {
			span = a.Node.Span
		}
		s.Discarded = x.discarded[span]
		if name, ok := x.assigned[span]; ok {
			s.Variable = name
		} else if !x.returned[span] {
			s.Variable = ""
		}
	}
}

// literalsOf lists the known strings and numbers in some values, and apart those that rest on nothing.
func literalsOf(values []eval.Value) (all, certain []string) {
	for _, v := range values {
		eval.Reach(v, func(part eval.Value) bool {
			text := ""
			switch part := part.(type) {
			case eval.Str, eval.Int:
				text = fmt.Sprint(part)
			case *eval.Unknown:
				text = part.Text
			}
			_, isUnknown := part.(*eval.Unknown)
			if text != "" && len(all) < maxLiterals {
				if all = append(all, text); !isUnknown && eval.OriginOf(v) == nil {
					certain = append(certain, text)
				}
			}
			return !isUnknown && len(all) < maxLiterals
		})
	}
	return all, certain
}

// fill formats a run name such as "load-{table}", and leaves out what is not known.
func fill(template string, arguments map[string]eval.Value) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		if b.WriteString(before); !found {
			return b.String()
		}
		var field string
		field, template, _ = strings.Cut(rest, "}")
		name, key, indexed := strings.Cut(strings.TrimSuffix(field, "]"), "[")
		value := eval.Plain(arguments[name])
		if dict, ok := value.(*eval.Dict); ok && indexed {
			value = eval.Plain(dict.Lookup(key))
		} else if indexed && name == "parameters" {
			value = eval.Plain(arguments[key])
		}
		switch value.(type) {
		case eval.Str, eval.Int:
			fmt.Fprint(&b, value)
		}
	}
}
