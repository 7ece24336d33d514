package compare

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/prose"
	"dagwright/internal/python/jinja"
)

// An agreement says whether two values are the same. Of several parts, the greatest holds for the whole.
type agreement uint8

const (
	same agreement = iota
	unsure
	different
)

// agreeBy compares a value of the DAG with one of the flow. opaque decides for a part that is not plain data.
func agreeBy(want, got dag.Value, opaque func(want, got dag.Value) agreement) agreement {
	verdict := agreeParts(want, got, opaque)
	if verdict == different && (want.Doubt != nil || got.Doubt != nil) || verdict == same && variableBehind(want) != variableBehind(got) {
		return unsure
	}
	return verdict
}

// agreeTexts lets a query or a command be laid out anew. In a single word, such as a name or a separator, spaces count,
// but for the one with which Airflow is told that a script is no template.
func agreeTexts(want, got string) agreement {
	if len(strings.Fields(want)) > 1 {
		return differsIf(prose.OneLine(want) != prose.OneLine(got))
	}
	return differsIf(want != got && (got == "" || strings.TrimSpace(want) != got))
}

// variableBehind names the Variable or environment variable whose default a value rests on, or gives "".
func variableBehind(v dag.Value) string {
	if v.Doubt == nil || v.Doubt.Kind != dag.DoubtAssumed || !strings.Contains(strings.ToLower(v.Doubt.Reason), "variable") {
		return ""
	}
	quoted := strings.FieldsFunc(v.Doubt.Expr+" ", func(r rune) bool { return r == '"' || r == '\'' })
	return core(quoted[min(1, len(quoted)-1)])
}

func agreeParts(want, got dag.Value, opaque func(want, got dag.Value) agreement) agreement {
	a, aIsNumber := number(want)
	b, bIsNumber := number(got)
	switch isOpaque := func(v dag.Value) bool { return v.Kind == dag.KindUnknown || v.Kind == dag.KindCallable }; {
	case isOpaque(want) || isOpaque(got):
		return opaque(want, got)
	case a == b && (want.Kind == dag.KindInt && got.Kind == dag.KindFloat || want.Kind == dag.KindFloat && got.Kind == dag.KindInt):
		return unsure // 5 and 5.0 print differently
	case aIsNumber && bIsNumber:
		return differsIf(a != b)
	case want.Kind != got.Kind && (want.Text == got.Text || isInstance(want) || isInstance(got)):
		return unsure // as "5" from a template and 5, or a dict and a model
	case want.Kind != got.Kind:
		return different
	case want.Kind == dag.KindString:
		return agreeTexts(want.Text, got.Text)
	case want.Kind == dag.KindObject && leaf(want.Text) != leaf(got.Text):
		return unsure
	case want.Kind != dag.KindObject && want.Text != got.Text, len(want.Items) != len(got.Items), len(want.Fields) != len(got.Fields):
		return different
	}
	verdict := same
	for i := range want.Items {
		verdict = max(verdict, agreeBy(want.Items[i], got.Items[i], opaque))
	}
	fields := make(map[string]dag.Value, len(got.Fields))
	for _, f := range got.Fields {
		fields[f.Name] = f.Value
	}
	for _, f := range want.Fields {
		other, has := fields[f.Name]
		if !has {
			return different
		}
		verdict = max(verdict, agreeBy(f.Value, other, opaque))
	}
	return verdict
}

func differsIf(condition bool) agreement {
	if condition {
		return different
	}
	return same
}

func isInstance(v dag.Value) bool {
	return v.Kind == dag.KindTime || v.Kind == dag.KindDuration || v.Kind == dag.KindObject && v.Text != flow.Each && v.Text != flow.Joined
}

// number reads one even if it rests on an assumption.
func number(v dag.Value) (float64, bool) {
	v.Doubt = nil
	return v.Number()
}

// agree takes two functions for the same if they have one name, as their code is a task's.
func agree(want, got dag.Value) agreement {
	return agreeBy(want, got, func(want, got dag.Value) agreement {
		if want.Kind == dag.KindCallable && got.Kind == dag.KindCallable && leaf(want.Text) == leaf(got.Text) {
			return same
		}
		isUnread := func(v dag.Value) bool { return v.Doubt != nil && v.Doubt.Reason == unreadTemplate }
		if isUnread(want) && isUnread(got) && want.Text == got.Text {
			return same
		}
		return unsure
	})
}

// rebuilt returns v with each of its parts put through change, innermost first.
func rebuilt(v dag.Value, change func(dag.Value) dag.Value) dag.Value {
	if v.Kind != dag.KindOutput {
		v.Items, v.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
		for i, item := range v.Items {
			v.Items[i] = rebuilt(item, change)
		}
		for i, f := range v.Fields {
			v.Fields[i].Value = rebuilt(f.Value, change)
		}
	}
	return change(v)
}

// outputs lists the tasks whose results are within a value.
func outputs(v dag.Value) (ids []string) {
	v.Walk(func(part dag.Value) bool {
		if part.Kind == dag.KindOutput {
			ids = append(ids, part.Text)
		}
		return true
	})
	return ids
}

func text(s string) dag.Value { return dag.Value{Kind: dag.KindString, Text: s} }

// received is what Airflow makes of a value before the task gets it.
func (c *comparison) received(t *task, v dag.Value, rendered bool) dag.Value {
	return rebuilt(v, func(part dag.Value) dag.Value {
		switch class := leaf(part.Text); {
		case part.Kind == dag.KindString && rendered:
			return c.render(t, part)
		case part.Kind == dag.KindOutput:
			if key, _ := part.Field("key"); key.Text == "return_value" {
				part.Fields = nil
			}
			// In a mapped group, a task gets the result of its own item.
			if from := c.byID[part.Text]; from != nil && from.mappedGroup != "" && from.mappedGroup == t.mappedGroup && !from.Mapped {
				return flow.EachOf(part)
			}
		case part.Kind == dag.KindTime:
			part.Fields = nil
		case part.Kind != dag.KindObject:
		case class == "DagParam":
			return part.Items[1]
		case class == "MappedArgument" && len(part.Fields) == 0:
			return flow.EachOf(part.Items[0])
		case class == "MappedArgument":
			return flow.EachOf(flow.Unknown())
		case class == "range":
			return unrolled(part)
		case strings.Contains(part.Text, ".XComArg."):
			return flow.Unknown(part.Items...)
		}
		return part
	})
}

func unrolled(r dag.Value) dag.Value {
	start, _ := number(r.Items[0])
	stop, _ := number(r.Items[1])
	step, _ := number(r.Items[2])
	if (stop-start)/step > maxInstances {
		return r
	}
	items := dag.Value{Kind: dag.KindList, Doubt: r.Doubt}
	for i := start; (stop-i)*step > 0; i += step {
		items.Items = append(items.Items, dag.Value{Kind: dag.KindInt, Text: strconv.Itoa(int(i))})
	}
	return items
}

// render fills in a template that only names dates, params and results.
func (c *comparison) render(t *task, v dag.Value) dag.Value {
	if operator := c.read.Operator(t.Task); operator != nil && slices.ContainsFunc(operator.TemplateExt, func(ending string) bool { return strings.HasSuffix(v.Text, ending) }) {
		v.Doubt = &dag.Doubt{Kind: dag.DoubtAssumed} // The flow may give the file's name, or its text.
		return v
	}
	if !jinja.HasTags(v.Text) {
		return v
	}
	template, err := jinja.Parse(v.Text)
	if err != nil || template.Texts == nil || c.Arguments.Get("jinja_environment_kwargs") != nil {
		return unread(v)
	}
	parts := []dag.Value{text(template.Texts[0])}
	for i, e := range template.Outputs {
		value := flow.Unknown()
		if path := e.Path(); path != nil {
			value, _ = c.context(t, path...)
		} else if id := pulledByTemplate(e); id != "" {
			value = dag.Value{Kind: dag.KindOutput, Text: id}
		}
		if len(template.Outputs) == 1 && template.Texts[0]+template.Texts[1] == "" && c.rendersNatively() {
			return value
		}
		parts = append(parts, value, text(template.Texts[i+1]))
	}
	if joined := flow.Join(parts); joined.Kind != dag.KindUnknown {
		return joined
	}
	return unread(v)
}

// unread stands for what a template renders to. That is the same on both sides if the template is.
func unread(template dag.Value) dag.Value {
	return dag.Value{Kind: dag.KindUnknown, Text: template.Text, Doubt: &dag.Doubt{Kind: dag.DoubtUnknown, Reason: unreadTemplate}}
}

const unreadTemplate = "a template"

// rendered treats what a converted flow leaves to Jinja as the DAG's templates are treated.
func (c *comparison) rendered(t *task, v dag.Value) dag.Value {
	return rebuilt(v, func(part dag.Value) dag.Value {
		if part.Kind == dag.KindObject && part.Text == flow.Rendered {
			return c.received(t, part.Items[0], true)
		}
		return part
	})
}

func (m *model) rendersNatively() bool {
	a := m.Arguments.Get("render_template_as_native_obj")
	return a != nil && a.Value.Text == "True"
}

// context gives a part of Airflow's context in a run with the sample date and the default params, and whether it is one of those.
func (m *model) context(t *task, path ...string) (value dag.Value, known bool) {
	date := flow.SampleDate()
	layouts := map[string]string{"ds": time.DateOnly, "ds_nodash": "20060102", "ts": "2006-01-02T15:04:05-07:00", "ts_nodash": "20060102T150405"}
	switch key := path[0]; {
	case layouts[key] != "":
		value = text(date.Format(layouts[key]))
	case key == "logical_date" || key == "execution_date", strings.HasPrefix(key, "data_interval_") && m.hasNoInterval():
		value = dag.Value{Kind: dag.KindTime, Text: date.Format(time.RFC3339Nano)}
	case strings.HasPrefix(key, "data_interval_") && m.isConverted:
		value = dag.Value{Kind: dag.KindTime, Text: flow.SampleInterval(key).Format(time.RFC3339Nano)}
	case key == "params":
		value = m.params(t)
	default:
		return flow.Unknown(), false
	}
	for _, key := range path[1:] {
		if value, known = value.Field(key); !known {
			return flow.Unknown(), false
		}
	}
	return value, true
}

// hasNoInterval reports whether a run's data interval starts and ends at its logical date.
func (m *model) hasNoInterval() bool {
	byClock := slices.Contains([]dag.ScheduleKind{dag.ScheduleDefault, dag.ScheduleCron, dag.ScheduleInterval}, m.Schedule.Kind)
	return m.Schedule.Kind == dag.ScheduleNone || byClock && m.read.Airflow != 0 && !m.read.Airflow.DatesByInterval()
}

// params are the defaults of the DAG's params, under those of t unless it is nil.
func (m *model) params(t *task) dag.Value {
	params := dag.Value{Kind: dag.KindDict}
	add := func(name string, v dag.Value) {
		if v.Kind == dag.KindObject && leaf(v.Text) == "Param" {
			if fallback, named := v.Field("default"); named {
				v = fallback
			} else if len(v.Items) > 0 {
				v = v.Items[0]
			} else {
				v = flow.Unknown()
			}
		}
		params.Fields = slices.DeleteFunc(params.Fields, func(f dag.Field) bool { return f.Name == name })
		params.Fields = append(params.Fields, dag.Field{Name: name, Value: v})
	}
	sources := []*dag.Argument{m.Arguments.Get("params")}
	if t != nil {
		sources = append(sources, t.Arguments.Get("params"))
	}
	for _, a := range sources {
		if a != nil {
			for _, f := range a.Value.Fields {
				add(f.Name, f.Value)
			}
		}
	}
	return params
}

// given puts a value of the flow into the DAG's terms: tasks in place of steps.
func (c *comparison) given(v dag.Value) dag.Value {
	// Together, the results of a mapped task's steps are that task's one result.
	gathered := rebuilt(v, func(part dag.Value) dag.Value {
		if part.Kind != dag.KindList || len(part.Items) == 0 || part.Items[0].Kind != dag.KindOutput {
			return part
		}
		t := c.owner[c.graph.StepOf(part.Items[0])]
		if t != nil && t.many && slices.EqualFunc(part.Items, c.instanceSteps(t), func(item dag.Value, s *flow.Step) bool { return agree(item, s.Result()) == same }) {
			return dag.Value{Kind: dag.KindObject, Text: allResults, Items: part.Items[:1]}
		}
		return part
	})
	return rebuilt(gathered, func(part dag.Value) dag.Value {
		switch {
		case part.Kind == dag.KindObject && part.Text == allResults:
			return part.Items[0].Items[0]
		case part.Kind == dag.KindObject && part.Text == "range":
			return unrolled(part)
		case part.Kind != dag.KindOutput:
			return part
		}
		t := c.owner[c.graph.StepOf(part)]
		if t == nil {
			return flow.Unknown()
		}
		if part.Text = t.ID; t.many {
			return flow.EachOf(part)
		}
		return part
	})
}

const allResults = "all results"
