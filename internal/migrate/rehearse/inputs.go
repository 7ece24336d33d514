package rehearse

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/jinja/render"
)

// This file fills in a step's arguments from the record, as flowsteps does in a run.

func (s *step) rendered(v eval.Value) eval.Value {
	f := filler{findings: s.findings, in: s.in, ti: s.ti, endings: s.operator.TemplateExt, load: s.source.Env.Load, resolved: s.resolved}
	f.render = func(text string) (render.Result, error) { return s.source.Render(text, s.context) }
	f.isNative = s.source.dag.Arguments.Get("render_template_as_native_obj") != nil && s.in.Bool(s.source.Setting("render_template_as_native_obj"))
	return f.rendered(v)
}

// resolved gives the value of a task's output or of a param. An object with template fields of its own is unknown.
func (s *step) resolved(object *eval.Object) eval.Value {
	reference := s.source.Export(object)
	ownFields, _ := object.Class.Lookup("template_fields")
	switch {
	case reference.Kind == dag.KindOutput:
		key, _ := reference.Field("key")
		values, isMapped := s.xcoms(reference.Text, cmp.Or(key.Text, returnValue))
		if isMapped {
			return s.in.NewList(slices.DeleteFunc(values, func(v eval.Value) bool { return v == nil })...)
		}
		return cmp.Or[eval.Value](values[0], eval.None)
	case reference.Text == "airflow.sdk.DagParam":
		return s.in.Item(s.context("params"), eval.Str(reference.Items[0].Text))
	case strings.HasPrefix(reference.Text, "airflow.sdk.") && reference.Kind == dag.KindObject, ownFields != nil:
		return s.in.Unknown("a value of the class %s, which the run fills in", object.Class.Name)
	}
	return object
}

// xcoms returns what each copy of a task pushed under a key, or nil. Within a mapped group, that is only the step's own copy.
func (s *step) xcoms(id, key string) (values []eval.Value, isMapped bool) {
	x, copies := s.x, s.x.record.copies[id]
	if x.Task(id) == nil || len(copies) == 0 {
		return []eval.Value{nil}, false
	}
	isPaired := x.mappedGroup(x.Task(id)) != "" && x.mappedGroup(x.Task(id)) == x.mappedGroup(x.Task(s.task.ID))
	isEarlier := x.Ancestors(s.task.ID)[id] && x.Task(s.task.ID).TriggerRule.WaitsForAll()
	for _, ti := range copies {
		if isPaired && ti.MapIndex != s.ti.MapIndex && len(copies) > 1 {
			continue
		}
		v := x.record.xcom(s.in, ti, key)
		if v != nil && !isEarlier {
			v = eval.Mark(v, s.in.Origin(eval.Assumed, "%s ends first, though %s does not wait for it", id, s.task.ID))
		}
		values = append(values, v)
	}
	if values == nil {
		return []eval.Value{nil}, false
	}
	return values, !isPaired && (x.Task(id).Mapped || copies[0].MapIndex != unmapped)
}

// pull is ti.xcom_pull, by the rules of the flow's version of Airflow.
func (s *step) pull(in *eval.Interp, a *eval.Args) eval.Value {
	in.Only(a, "task_ids", "dag_id", "key", "default")
	ids, key := a.Get(0, "task_ids"), a.Or(2, "key", eval.Str(returnValue))
	if other := a.Get(1, "dag_id"); !in.Given(ids) || !in.Given(key) || in.Given(other) && in.Str(other) != s.x.ID {
		return in.Unknown("a pull that names no task or key, or another DAG")
	}
	names := []eval.Value{ids}
	_, isOne := eval.Plain(ids).(eval.Str)
	if !isOne {
		names = in.All(ids)
	}
	var found []eval.Value
	for _, name := range names {
		values, isMapped := s.xcoms(in.Str(name), in.Str(key))
		if t := s.x.Task(in.Str(name)); t != nil && s.x.mappedGroup(t) != "" || in.Str(name) == s.task.ID {
			return in.Unknown("a pull from a mapped group, or from the task itself")
		}
		values = slices.DeleteFunc(values, func(v eval.Value) bool { return v == nil })
		if len(values) == 0 && (isOne || s.x.airflow.Has(catalog.PullsKeepGaps)) {
			values = []eval.Value{eval.None}
			if !s.x.airflow.Has(catalog.PullsKeepGaps) {
				return a.Or(-1, "default", eval.None)
			}
		}
		if isOne && len(values) == 1 && (!isMapped || s.x.airflow.Has(catalog.PullsKeepGaps)) {
			return values[0]
		}
		found = append(found, values...)
	}
	return in.NewList(found...)
}

func (s *step) push(in *eval.Interp, a *eval.Args) eval.Value {
	key, value := in.Str(in.Need(a, 0, "key")), eval.Mark(in.Need(a, 1, "value"), in.Assumed())
	if why := in.Uncertain(); why != nil {
		value = &eval.Unknown{Origin: why}
	}
	s.pushes[key] = copyOf(in, value)
	return nil
}

// A column is an argument that a step is mapped over. That of expand_kwargs has the name "**".
type column struct {
	name  string
	items []eval.Value
	doubt string
}

func (s *step) columns() (columns []column) {
	for _, a := range s.task.Arguments {
		if a.Via != dag.ViaExpand {
			continue
		}
		v := s.source.Argument(s.task.ID, a.Name)
		_, isReference := eval.Plain(v).(*eval.Object)
		if isTemplated, _ := s.operator.Templated(a.Name); isReference || isTemplated || s.task.Decorator != "" || a.Name == "**" {
			v = s.rendered(v)
		}
		c := column{name: a.Name}
		if mark := eval.OriginOf(v); mark != nil {
			c.doubt = "that assumes that " + mark.Reason
		}
		if _, isDict := eval.Plain(v).(*eval.Dict); isDict {
			v = s.in.Call(s.in.Attr(v, "items"))
		}
		if s.in.Given(v) {
			c.items = s.in.All(v)
		}
		columns = append(columns, c)
	}
	if len(columns) == 0 { // a parameter that is named like an argument of the operator
		s.in.GiveUp(s.in.Unknown("what it is mapped over"))
	}
	return columns
}

// expansion returns the arguments of the step's own copy. The last column changes fastest.
func (s *step) expansion() *eval.Dict {
	chosen, index := s.in.NewDict(), s.ti.MapIndex
	for _, c := range slices.Backward(s.columns()) {
		if len(c.items) == 0 || index < 0 || s.x.mappedGroup(s.x.Task(s.task.ID)) != "" {
			s.in.GiveUp(s.in.Unknown("the item that it is mapped over"))
		}
		item := c.items[index%len(c.items)]
		if index, s.doubt = index/len(c.items), cmp.Or(s.doubt, c.doubt); c.name == "**" {
			s.in.Update(chosen, &eval.Args{Pos: []eval.Value{item}})
		} else {
			s.in.Store(chosen, c.name, item)
		}
	}
	if index > 0 {
		s.in.GiveUp(s.in.Unknown("an item that the flow does not have"))
	}
	return chosen
}
