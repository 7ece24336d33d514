// Package runcontext gives a task's templates and code the context of one run, in the interpreter that read its DAG.
//
// The user's own macros and filters therefore work, and nothing is run. What the caller does not say of the run is unknown.
package runcontext

import (
	"cmp"
	_ "embed"
	"errors"
	"slices"
	"strings"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/hardcoded"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/jinja/render"
	"dagwright/internal/reader"
)

//go:embed context.py
var contextSource []byte

// A Run is what is known of one. Any zero field but the logical date is not known, or empty.
type Run struct {
	ID string
	dag.RunDates
	// Previous and Next are the logical dates of its neighbours.
	Previous, Next time.Time
	// Params and Conf are dicts. Both override the defaults of params, and Conf is also dag_run.conf.
	Params, Conf eval.Value
}

// A Jinja renders templates, and makes contexts, as one version of Airflow does.
type Jinja struct {
	Env *render.Environment

	in      *eval.Interp
	model   *eval.Module
	airflow catalog.Version
}

// NewJinja takes the user's macros and filters, which may be nil. The caller sets Env.Load.
func NewJinja(in *eval.Interp, airflow catalog.Version, macros, filters eval.Value) (j *Jinja, err error) {
	j = &Jinja{in: in, airflow: airflow}
	if j.Env, err = render.NewEnvironment(in); err != nil {
		return nil, err
	}
	if j.model, err = render.Module(in, "airflow_context", contextSource); err != nil {
		return nil, err
	}
	if stopped := in.Try(func() {
		j.Env.Globals, j.Env.Filters = macros, j.call("filters", cmp.Or[eval.Value](filters, eval.None))
	}); stopped != nil {
		return nil, stopped
	}
	return j, nil
}

// Templates renders those of one DAG.
type Templates struct {
	*reader.Live
	*Jinja

	// ownSyntax is set for a DAG with Jinja settings of its own, which may change what any template means.
	ownSyntax bool
}

// New takes a DAG that was read with [reader.Options.Keep].
func New(read *reader.Result, d *dag.DAG, airflow catalog.Version) (t *Templates, err error) {
	t = &Templates{Live: read.Live(d), ownSyntax: d.Arguments.Get("jinja_environment_kwargs") != nil}
	if t.Jinja, err = NewJinja(t.In, airflow, t.Setting("user_defined_macros"), t.Setting("user_defined_filters")); err != nil {
		return nil, err
	}
	t.Env.Lenient = d.Arguments.Get("template_undefined") != nil
	t.Env.Load = func(template string) (string, error) {
		switch name, sure := read.Repo.FindTemplate(d, template); {
		case name != "":
			data, err := read.Repo.Read(name)
			return string(data), err
		case sure:
			return "", render.ErrMissing
		}
		return "", errors.New("it is not in the repository")
	}
	return t, nil
}

// Render renders a template in a task's context. The error is one that Jinja would raise too.
func (t *Templates) Render(source string, context func(name string) eval.Value) (render.Result, error) {
	if t.ownSyntax {
		return render.Result{Text: source, Gaps: []render.Gap{{Reason: "the DAG's jinja_environment_kwargs"}}}, nil
	}
	return t.Env.Render(source, context)
}

// Context is ContextOf for one of the DAG's tasks.
func (t *Templates) Context(run Run, task string, ti ...eval.Keyword) func(name string) eval.Value {
	return t.ContextOf(run, func() Owner { return Owner{t.DAG(), t.Task(task), t.Params(task)} }, ti...)
}

// An Owner is the task that a context is for. Params are dicts of defaults, the weakest first.
type Owner struct {
	DAG, Task eval.Value
	Params    []eval.Value
}

// ContextOf returns the look-up of a context, which is made at its first use. The keywords are attributes of ti.
func (j *Jinja) ContextOf(run Run, owner func() Owner, ti ...eval.Keyword) func(name string) eval.Value {
	var keys eval.Value
	notKnown := func(what string) eval.Value { return j.in.Unknown("%s, which only the run knows", what) }
	return func(name string) eval.Value {
		lifetime, always := catalog.ContextKey(name)
		if !j.airflow.Has(lifetime) {
			return nil
		}
		if keys == nil {
			of := owner()
			keys = j.call("context", of.DAG, of.Task, j.in.NewList(of.Params...), j.describe(run), j.dict(ti...),
				eval.Func("not_known", func(in *eval.Interp, a *eval.Args) eval.Value { return notKnown(in.Str(a.Pos[0])) }))
		}
		if !always {
			return notKnown(name)
		}
		return j.in.Call(j.in.Attr(keys, "get"), eval.Str(name), notKnown(name))
	}
}

func (j *Jinja) call(function string, arguments ...eval.Value) eval.Value {
	return j.in.Call(j.model.Globals.Lookup(function), arguments...)
}

func (j *Jinja) dict(entries ...eval.Keyword) *eval.Dict {
	dict := j.in.NewDict()
	for _, entry := range entries {
		j.in.Store(dict, entry.Name, entry.Value)
	}
	return dict
}

// describe gives a run as context.py takes it.
func (j *Jinja) describe(run Run) eval.Value {
	dates, described := j.dict(), j.dict()
	for name, date := range map[string]time.Time{
		"logical_date": run.LogicalDate, "data_interval_start": run.IntervalStart, "data_interval_end": run.IntervalEnd,
		"prev_execution_date": run.Previous, "next_execution_date": run.Next,
	} {
		if !date.IsZero() {
			j.in.Store(dates, name, eval.Str(ISOFormat(date)))
		}
	}
	var id eval.Value = eval.Str(run.ID)
	if run.ID == "" {
		id = j.in.Unknown("the id that a manual run is given")
	}
	j.in.Store(described, "dates", dates)
	j.in.Store(described, "id", id)
	j.in.Store(described, "params", cmp.Or[eval.Value](run.Params, j.dict()))
	j.in.Store(described, "conf", cmp.Or[eval.Value](run.Conf, j.dict()))
	return described
}

// FromJSON is json.loads.
func FromJSON(in *eval.Interp, text string) eval.Value {
	return in.Call(in.Attr(in.Import("json"), "loads"), eval.Str(text))
}

// ScheduledID is the id that Airflow gives a scheduled run.
func ScheduledID(run dag.RunDates, airflow catalog.Version) string {
	if airflow.Has(catalog.RunIDsByLogicalDate) {
		return "scheduled__" + ISOFormat(run.LogicalDate)
	}
	return "scheduled__" + ISOFormat(run.StartsAt)
}

// ISOFormat spells a time as Python does in UTC.
func ISOFormat(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02T15:04:05.000000"), ".000000") + "+00:00"
}

// SecretsBehind finds those in the files that a DAG was built from. In a command, one may have no sign left.
func SecretsBehind(read *reader.Result, d *dag.DAG) (secrets []string) {
	for _, reading := range read.Readings {
		if reading.File != d.File {
			continue
		}
		files := append([]string{d.File}, reading.Files...)
		for _, imported := range reading.Imports {
			files = append(files, imported.File)
		}
		for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
			data, _ := read.Repo.Read(read.Repo.Name(file)) // a library has no file
			text, tree := string(data), read.Module(file)
			if tree != nil {
				text = tree.File.Text
			}
			for _, span := range hardcoded.Spans(text, tree) {
				secrets = append(secrets, text[span.Start:span.End])
			}
		}
	}
	return secrets
}
