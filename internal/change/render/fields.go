package render

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/jinja/render"
	"dagwright/internal/reader"
	"dagwright/internal/redact"
	"dagwright/internal/taskcode"
	"dagwright/internal/taskcode/runcontext"
)

// A Field is a template field, or one item of a list or dict that is one.
type Field struct {
	Name string `json:"name"` // such as sql[0] or env.REGION
	File string `json:"file,omitempty"`
	Text string `json:"text"`
	// NotKnown are the parts of Text that are left as they were written.
	NotKnown []render.Gap `json:"not_known,omitempty"`
	// Error is what Airflow would raise.
	Error string `json:"error,omitempty"`
}

// templates renders those of one DAG.
type templates struct {
	*runcontext.Templates
	result *Result
	run    runcontext.Run
	masker *redact.Masker
}

func newTemplates(read *reader.Result, d *dag.DAG, airflow catalog.Version, result *Result, request Request) (t *templates, err error) {
	t = &templates{result: result, masker: redact.New(append(runcontext.SecretsBehind(read, d), request.Secrets...)...)}
	if t.Templates, err = runcontext.New(read, d, airflow); err != nil {
		return nil, err
	}
	t.run = runcontext.Run{RunDates: result.Run.RunDates, Previous: result.Run.previous, Next: result.Run.next}
	if result.Run.Type == "scheduled" {
		t.run.ID = runcontext.ScheduledID(result.Run.RunDates, airflow)
	}
	if stopped := t.In.Try(func() { t.run.Conf = runcontext.FromJSON(t.In, cmp.Or(request.Conf, "{}")) }); stopped != nil {
		return nil, stopped
	}
	return t, nil
}

func (t *templates) fields(task taskcode.Task) []Field {
	fields, context := []Field{}, t.Context(t.run, task.ID)
	for _, f := range task.FieldsWhere(func(v *dag.Value) bool { return v.Kind != dag.KindNone }) {
		hasTags := !f.Value.Walk(func(part dag.Value) bool { return !jinja.HasTags(part.Text) })
		if !f.Rendered || !f.Sure && !hasTags {
			continue
		}
		for name, value := range leaves(f.Name, f.Value) {
			field := t.field(task, value, context)
			if !f.Sure && field.Text != value.Text {
				field.Text, field.Error = cmp.Or(field.Text, value.Text), ""
				field.NotKnown = append(field.NotKnown, render.Gap{Reason: "whether " + task.Kind() + " renders this argument"})
			}
			field.Name, field.Text = name, t.masker.Text(field.Text)
			if key := name[strings.LastIndexByte(name, '.')+1:]; redact.SensitiveKey(key) || redact.Holds(key, field.Text) {
				field.Text = redact.Mask
			}
			fields = append(fields, field)
		}
	}
	return fields
}

// leaves yields the parts of lists and dicts, each with the way to it.
func leaves(name string, v dag.Value) func(yield func(string, dag.Value) bool) {
	return func(yield func(string, dag.Value) bool) {
		var visit func(name string, v dag.Value) bool
		visit = func(name string, v dag.Value) bool {
			if v.Kind != dag.KindList && v.Kind != dag.KindDict {
				return yield(name, v)
			}
			for i, item := range v.Items {
				item.Doubt = cmp.Or(item.Doubt, assumption(v))
				if !visit(fmt.Sprintf("%s[%d]", name, i), item) {
					return false
				}
			}
			for _, f := range v.Fields {
				f.Value.Doubt = cmp.Or(f.Value.Doubt, assumption(v))
				if !visit(name+"."+f.Name, f.Value) {
					return false
				}
			}
			mayHaveMore := v.Kind == dag.KindDict && v.Doubt != nil && assumption(v) == nil
			return !mayHaveMore || yield(name+".*", dag.Value{Doubt: v.Doubt})
		}
		visit(name, v)
	}
}

func assumption(v dag.Value) *dag.Doubt {
	if v.Doubt != nil && v.Doubt.Kind == dag.DoubtAssumed {
		return v.Doubt
	}
	return nil
}

func (t *templates) field(task taskcode.Task, v dag.Value, context func(string) eval.Value) (f Field) {
	leave := func(text, reason string) Field { return Field{Text: text, NotKnown: []render.Gap{{Reason: reason}}} }
	if assumed := assumption(v); assumed != nil {
		t.result.assume(assumed.Reason)
	}
	switch isSettled := v.Walk(isPlain); {
	case v.Text == "airflow.sdk.DagParam":
		v = dag.Value{Kind: dag.KindString, Text: fmt.Sprintf("{{ params[%q] }}", v.Items[0].Text)}
	case v.Kind == dag.KindUnknown && v.Text == "":
		return leave(v.String(), v.Doubt.Reason)
	case v.Kind == dag.KindUnknown: // known in part
		f = t.text(v.Text, context)
		return Field{Text: cmp.Or(f.Text, v.Text), NotKnown: append(f.NotKnown, render.Gap{Reason: v.Doubt.Reason})}
	case v.Kind != dag.KindString && !isSettled:
		return leave(v.String(), "values that the run fills in")
	case v.Kind != dag.KindString:
		return Field{Text: v.String()}
	}
	if !task.NamesTemplate(v.Text) {
		return t.text(v.Text, context)
	}
	switch text, err := t.Env.Load(v.Text); {
	case errors.Is(err, render.ErrMissing):
		f.Error = "TemplateNotFound: " + v.Text
	case err != nil:
		f = leave(v.Text, fmt.Sprintf("the file %s: %v", v.Text, err))
	default:
		f = t.text(text, context)
	}
	f.File = v.Text
	return f
}

// isPlain reports whether a part of an object is the same in every run.
func isPlain(part dag.Value) bool {
	isFilledIn := part.Kind == dag.KindOutput || part.Kind == dag.KindObject && strings.HasPrefix(part.Text, "airflow.sdk.")
	return part.Kind != dag.KindUnknown && !isFilledIn && !jinja.HasTags(part.Text)
}

func (t *templates) text(source string, context func(string) eval.Value) Field {
	rendered, err := t.Render(source, context)
	if err != nil {
		return Field{Error: t.masker.Text(err.Error())}
	}
	t.result.assume(rendered.Assumptions...)
	return Field{Text: rendered.Text, NotKnown: rendered.Gaps}
}
