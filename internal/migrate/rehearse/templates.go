package rehearse

import (
	"errors"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/jinja/render"
)

// A filler follows flowsteps.templates.render, for one task instance.
type filler struct {
	*findings
	in *eval.Interp
	ti *TaskInstance
	// endings make a string the name of a file.
	endings  []string
	isNative bool
	load     func(name string) (string, error)
	render   func(text string) (render.Result, error)
	resolved func(*eval.Object) eval.Value
}

// rendered returns a value with its strings rendered and its references resolved, at any depth.
func (f filler) rendered(v eval.Value) (out eval.Value) {
	f.in.Nested(func() {
		switch value := v.(type) {
		case *eval.Marked:
			out = eval.Mark(f.rendered(value.Value), value.Origin)
		case eval.Str:
			out = f.template(string(value))
		case *eval.Unknown:
			if out = v; jinja.HasTags(value.Text) || f.namesFile(value.Text) {
				out = &eval.Unknown{Origin: value.Origin}
			} else if strings.HasSuffix(value.Name, ".literal()") && len(value.Args.Pos) == 1 {
				out = value.Args.Pos[0]
			}
		case *eval.Tuple:
			out = eval.NewTuple(f.renderedEach(value.Items)...)
		case *eval.List:
			items, rest := value.Items()
			out = f.in.NewOpenList(f.renderedEach(items), rest)
		case *eval.Dict:
			out = f.in.CopyDict(value)
			for _, entry := range value.Entries() {
				f.in.SetItem(out, entry.Key, f.rendered(entry.Value))
			}
		case *eval.Object:
			out = f.resolved(value)
		default:
			out = v
		}
	})
	return out
}

func (f filler) renderedEach(items []eval.Value) []eval.Value {
	out := make([]eval.Value, len(items))
	for i, item := range items {
		out[i] = f.rendered(item)
	}
	return out
}

func (f filler) namesFile(text string) bool {
	return slices.ContainsFunc(f.endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
}

// template renders a string, or the file that it names. A tag that cannot be worked out leaves a placeholder.
func (f filler) template(text string) eval.Value {
	fail := func(err any) eval.Value {
		if f.ti.State != dag.Failed || len(f.ti.Fields) > 0 {
			f.differ(Spot{Kind: Failure, Task: f.ti.name()}, "it would fail to render a template: %v", err)
		}
		return f.in.Unknown("a template that fails")
	}
	if f.namesFile(text) {
		content, err := f.load(text)
		if errors.Is(err, render.ErrMissing) {
			return fail("there is no file " + text)
		} else if err != nil {
			return f.in.Unknown("the file %s: %v", text, err)
		}
		text = content
	}
	result, err := f.render(text)
	if err != nil {
		return fail(err)
	}
	var v eval.Value = eval.Str(result.Text)
	if len(result.Gaps) > 0 {
		partly := f.in.Unknown("%s", result.Gaps[0].Reason)
		for _, gap := range result.Gaps {
			if !strings.HasPrefix(gap.Tag, "{{") || f.isNative {
				return partly
			}
			result.Text = strings.ReplaceAll(result.Text, gap.Tag, "<not known>")
		}
		partly.Class, partly.Text = eval.BuiltinClass("str"), result.Text
		return partly
	}
	if !f.isNative {
		return v
	} else if parsed := literal(f.in, result.Text); parsed != nil {
		return parsed
	} else if f.isLoneObject(text) {
		return f.in.Unknown("an object that a template gives as it is")
	}
	return v
}

// isLoneObject reports whether a template is one tag, whose value is no string.
func (f filler) isLoneObject(text string) bool {
	expression, opens := strings.CutPrefix(text, "{{")
	expression, closes := strings.CutSuffix(expression, "}}")
	if !opens || !closes || jinja.HasTags(expression) {
		return false
	}
	isString, _ := f.render("{{ (" + strings.Trim(expression, "-") + ") is string }}")
	return isString.Text != "True"
}
