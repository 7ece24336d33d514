package flow

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/resolve"
	"dagwright/internal/python/syntax"
)

// An Argument is what a call gives to one parameter.
type Argument struct {
	// Name is empty for one that is given by position to no named parameter, and "**" for a mapping that is not known.
	Name  string
	Value dag.Value
	// Default is set if the call left it out.
	Default bool
}

// A Function is the code of a task.
type Function struct {
	Tree *syntax.Module
	// Node is a *syntax.FunctionDef or a *syntax.Lambda.
	Node syntax.Node
	// Outer has the value of each name that it reads from outside.
	Outer map[string]dag.Value
}

// SampleDate is the logical date that a flow is given, if it takes one. What both sides work out from it can then be compared.
func SampleDate() time.Time { return time.Date(2031, 3, 17, 4, 5, 6, 0, time.UTC) }

// sampleFor returns the value of a parameter that stands for the logical date, or nil.
func (h *host) sampleFor(p *syntax.Arg) eval.Value {
	annotated := func(class string) (found bool) {
		if p.Annotation != nil {
			syntax.Inspect(p.Annotation, func(n syntax.Node) bool { found = found || syntax.LastName(n) == class; return true })
		}
		return found
	}
	switch {
	case p.Name == "ds" && annotated("str"):
		return eval.Str(SampleDate().Format(time.DateOnly))
	case (p.Name == "logical_date" || p.Name == "execution_date") && (annotated("datetime") || annotated("DateTime")):
		return h.in.Call(h.in.Attr(h.in.Import("pendulum"), "parse"), eval.Str(SampleDate().Format(time.RFC3339)))
	}
	return nil
}

// use records a call's arguments with its step. Those of a run in which nothing fails and parameters
// have their defaults say the most, so others count only for a step that no such run reaches.
func (h *host) use(s *Step, d *definition, a *eval.Args) {
	ordinary := h.run.Defaults && h.failing == nil
	if s.ordinary && !ordinary {
		return
	}
	s.ordinary = ordinary
	arguments := h.arguments(d, a)
	if !slices.ContainsFunc(s.Uses, func(seen []Argument) bool { return reflect.DeepEqual(seen, arguments) }) {
		s.Uses = append(s.Uses, arguments)
		h.lookInside(s, d, a)
	}
}

func (h *host) arguments(d *definition, a *eval.Args) (arguments []Argument) {
	add := func(name string, v eval.Value, position int, keyword string) {
		value := h.export(v)
		if value.Kind == dag.KindUnknown && a.Node != nil && !h.mapping {
			if written := h.valueOf(a.Node.Argument(position, keyword), 0); written.Kind != dag.KindUnknown {
				value = written
			}
		}
		arguments = append(arguments, Argument{Name: name, Value: value})
	}
	var positional, named []*syntax.Arg
	if d.declared != nil {
		positional = slices.Concat(d.declared.Params.PosOnly, d.declared.Params.Args)
		if _, isMethod := d.body.(*eval.BoundMethod); isMethod && len(positional) > 0 {
			positional = positional[1:]
		}
		named = slices.Concat(positional, d.declared.Params.KwOnly)
	}
	for i, v := range a.Pos {
		if i < len(positional) {
			add(positional[i].Name, v, i, positional[i].Name)
		} else {
			add("", v, i, "*")
		}
	}
	for _, k := range a.Keywords {
		add(k.Name, k.Value, -1, k.Name)
	}
	if a.MorePos != nil {
		arguments = append(arguments, Argument{Value: Unknown(h.export(a.MorePos))})
	}
	if a.MoreKeywords != nil {
		add("**", a.MoreKeywords, -1, "")
	}
	for _, p := range named {
		if p.Default != nil && a.MorePos == nil && a.MoreKeywords == nil && !slices.ContainsFunc(arguments, func(given Argument) bool { return given.Name == p.Name }) {
			arguments = append(arguments, Argument{p.Name, h.export(d.declared.Default(p.Name)), true})
		}
	}
	position := func(given Argument) int {
		if i := slices.IndexFunc(named, func(p *syntax.Arg) bool { return p.Name == given.Name }); i >= 0 {
			return i
		}
		return len(named)
	}
	slices.SortStableFunc(arguments, func(a, b Argument) int { return position(a) - position(b) })
	return arguments
}

// Wrapped stands among the options of a function that has a library's decorator, which may retry, cache or skip it.
const Wrapped = "@"

// optionsOf lists the keywords of @task or @flow, and "**" if there may be others.
func (h *host) optionsOf(d *definition) dag.Value {
	options := dag.Value{Kind: dag.KindDict}
	for _, name := range slices.Sorted(maps.Keys(d.options)) {
		if value := h.export(d.options[name]); value.Kind != dag.KindNone && name != "fn" {
			options.Fields = append(options.Fields, dag.Field{Name: name, Value: value})
		}
	}
	if d.wrapped {
		options.Fields = append(options.Fields, dag.Field{Name: Wrapped, Value: Unknown()})
	}
	if d.open {
		options.Fields = append(options.Fields, dag.Field{Name: "**", Value: Unknown()})
	}
	return options
}

func (h *host) codeOf(d *definition) *Function {
	if d.declared == nil {
		return nil
	}
	code := &Function{Tree: d.declared.Module.Tree, Node: d.declared.Node, Outer: map[string]dag.Value{}}
	for _, name := range resolve.Of(code.Tree).Free(code.Node) {
		if _, done := code.Outer[name.ID]; !done {
			if v := d.declared.Lookup(name.ID); v != nil {
				code.Outer[name.ID] = h.export(v)
			}
		}
	}
	return code
}
