package rehearse

import (
	"cmp"
	_ "embed"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/jinja/render"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode/runcontext"
)

// helpers starts the names of what converted plain flows import. This file models those that take facts of the run.
const helpers = "flowsteps.plain."

const withContext = "with_context"

//go:embed results.py
var resultsSource []byte

// Start follows dated.
func (c *cast) Start(in *eval.Interp, function *eval.Function, dated dag.Value) *eval.Args {
	a, recorded := &eval.Args{Keywords: keywordsFor(in, function, c.parameters)}, c.record.Run
	c.setParams(in, function, a)
	var given time.Time
	if recorded.isBackfill() {
		given = recorded.LogicalDate
	}
	setDates(&c.run, recorded, timetableOf(dated), given, c.airflow)
	switch isDated := dated.Kind == dag.KindDict; {
	case isDated && !isSettled(dated):
		c.leave(Spot{Kind: Date}, "the arguments of dated are not known")
		c.run.RunDates, c.run.Previous, c.run.Next = recorded.RunDates, time.Time{}, time.Time{}
		c.run.LogicalDate = cmp.Or(recorded.LogicalDate, recorded.StartsAt)
	case isDated:
		c.date(recorded, "logical_date", c.run.LogicalDate, recorded.LogicalDate)
		if !c.covers(dated.Fields, c.run.LogicalDate) {
			c.isOutsideDates = true
			return nil
		}
	case recorded.isScheduled() || !declares(function, "logical_date"):
		return a
	}
	a.Keywords = append(a.Keywords, eval.Keyword{Name: "logical_date", Value: pendulumAt(in, c.run.LogicalDate)})
	return a
}

// setParams gives the context the flow's parameters as its params, and as its conf those that the flow does not declare.
func (c *cast) setParams(in *eval.Interp, function *eval.Function, a *eval.Args) {
	params, conf := in.NewDict(), in.NewDict()
	for _, group := range [][]*syntax.Arg{function.Params.Args, function.Params.KwOnly} {
		for _, p := range group {
			if fallback := function.Default(p.Name); fallback != nil && p.Name != "logical_date" {
				in.Store(params, p.Name, fallback)
			}
		}
	}
	for _, k := range a.Keywords {
		if in.Store(params, k.Name, k.Value); !declares(function, k.Name) {
			in.Store(conf, k.Name, k.Value)
		}
	}
	c.run.Params, c.run.Conf = params, conf
}

// isSettled reports whether the arguments of dated say what a run's dates are.
func isSettled(dated dag.Value) bool {
	return !slices.ContainsFunc(dated.Fields, func(f dag.Field) bool { return !f.Value.Known() && !strings.HasSuffix(f.Name, "_date") })
}

// timetableOf reads the arguments of dated. With neither a cron expression nor a length, it is nil.
func timetableOf(dated dag.Value) *dag.Timetable {
	if expression, given := dated.Field("cron"); given {
		zone, _ := dated.Field("timezone")
		return cronTimetable(expression.Text, zone.Text)
	}
	units := map[string]time.Duration{"weeks": 7 * 24 * time.Hour, "days": 24 * time.Hour, "hours": time.Hour, "minutes": time.Minute, "seconds": time.Second}
	var length time.Duration
	for _, f := range dated.Fields {
		count, _ := strconv.ParseFloat(f.Value.Text, 64) // only those of a unit are numbers
		length += time.Duration(count * float64(units[f.Name]))
	}
	timetable, _ := (&dag.DAG{Schedule: dag.Schedule{Kind: dag.ScheduleInterval, Text: length.String()}}).Intervals(catalog.Airflow2)
	return timetable
}

// Call answers the helpers of converted flows.
func (c *cast) Call(in *eval.Interp, name string, a *eval.Args) eval.Value {
	isOurs := strings.HasPrefix(name, "flowsteps.") || name == "airflow.models.Variable.get" // as the context's var calls it
	switch helper := strings.TrimPrefix(name, helpers); {
	case !isOurs:
	case helper == "IsolatedTaskRunner":
		if version, ok := a.Get(-1, "airflow").(eval.Int); ok {
			c.airflow, c.isConverted = catalog.Version(version), true
		}
	case helper == "data_interval":
		c.interval(c.record.Run, c.run)
		return eval.NewTuple(pendulumAt(in, c.run.IntervalStart), pendulumAt(in, c.run.IntervalEnd))
	case helper == "Results" && len(a.Values()) == 0:
		return in.Call(resultsClass(in))
	case helper == "Templates":
		return eval.Func("render", func(in *eval.Interp, call *eval.Args) eval.Value { return c.render(in, a, call) })
	case strings.HasSuffix(name, ".Variable.get"), strings.HasSuffix(name, ".Variable.require"):
		return c.variable(in, a)
	case c.task == nil:
	case strings.HasSuffix(name, ".get_current_context"):
		return c.context(in)
	case helper == withContext:
		return eval.Func(helper, func(in *eval.Interp, call *eval.Args) eval.Value { return c.callWithContext(in, a.Get(0, ""), call) })
	}
	return nil
}

func resultsClass(in *eval.Interp) eval.Value {
	module, err := render.Module(in, "results", resultsSource)
	if err != nil {
		return in.Unknown("the results of a task: %v", err)
	}
	return module.Globals.Lookup("Results")
}

func (c *cast) variable(in *eval.Interp, a *eval.Args) eval.Value {
	key := in.Str(in.Need(a, 0, "key"))
	value, isGiven := c.plain.request.Reading.Variables[key]
	switch {
	case !isGiven:
		return in.Unknown("Variable %q, which was not given", key)
	case in.Bool(a.Get(2, "deserialize_json")):
		return runcontext.FromJSON(in, value)
	}
	return eval.Str(value)
}

// jinja returns a renderer with a flow's macros and filters, and the context of the current task.
func (c *cast) jinja(in *eval.Interp, macros, filters eval.Value) (*runcontext.Jinja, func(string) eval.Value) {
	jinja, err := runcontext.NewJinja(in, c.airflow, macros, filters)
	if err != nil {
		in.GiveUp(in.Unknown("the context: %v", err))
	}
	ti, dagID := c.task.ti, eval.Keyword{Name: "dag_id", Value: eval.Str(c.plain.flow.Name)}
	declared := in.CallArgs(in.Attr(in.Import("types"), "SimpleNamespace"), &eval.Args{Keywords: []eval.Keyword{dagID, {Name: "task_id", Value: eval.Str(ti.TaskID)}}})
	return jinja, jinja.ContextOf(c.run, func() runcontext.Owner { return runcontext.Owner{DAG: declared, Task: declared} },
		eval.Keyword{Name: "try_number", Value: eval.Int(ti.Try)}, eval.Keyword{Name: "map_index", Value: eval.Int(ti.MapIndex)})
}

func (c *cast) context(in *eval.Interp) *eval.Dict {
	_, lookUp := c.jinja(in, nil, nil)
	return wholeContext(in, lookUp)
}

func (c *cast) callWithContext(in *eval.Interp, callee eval.Value, a *eval.Args) eval.Value {
	function, ok := eval.Plain(callee).(*eval.Function)
	if !ok {
		return in.Unknown("a function that takes the context")
	}
	context := c.context(in)
	in.Update(context, &eval.Args{Keywords: a.Keywords, MoreKeywords: a.MoreKeywords})
	return in.CallArgs(function, offered(in, function, &eval.Args{Pos: a.Pos, MorePos: a.MorePos}, context))
}

// render is the call of a Templates object that was made with the given settings.
func (c *cast) render(in *eval.Interp, settings, a *eval.Args) eval.Value {
	if c.task == nil {
		return in.Unknown("a template outside a task")
	}
	jinja, context := c.jinja(in, settings.Get(-1, "macros"), settings.Get(-1, "filters"))
	folders := []eval.Value{eval.Str(path.Dir(in.Str(in.Need(settings, 0, "file"))))}
	if searched := settings.Get(-1, "searchpath"); in.Given(searched) {
		more, isList := itemsOf(eval.Plain(searched))
		if folders = append(folders, more...); !isList {
			folders = append(folders, searched)
		}
	}
	jinja.Env.Wary, jinja.Env.Load = true, func(name string) (string, error) { return c.findTemplate(in, folders, name) }
	f := filler{findings: &c.findings, in: in, ti: c.task.ti, isNative: in.Bool(settings.Get(-1, "native")), load: jinja.Env.Load}
	f.render = func(text string) (render.Result, error) { return jinja.Env.Render(text, context) }
	f.resolved = func(object *eval.Object) eval.Value { return object }
	for _, ending := range a.Pos[min(1, len(a.Pos)):] {
		f.endings = append(f.endings, in.Str(ending))
	}
	return f.rendered(in.Need(a, 0, "value"))
}

func (c *cast) findTemplate(in *eval.Interp, folders []eval.Value, name string) (string, error) {
	missing := render.ErrMissing
	for _, folder := range folders {
		spelled, isKnown := eval.Plain(in.ToStr(folder)).(eval.Str)
		file := strings.TrimPrefix(path.Join(string(spelled), name), flow.ProjectRoot+"/")
		if content, err := fs.ReadFile(c.plain.request.Project, file); err == nil && isKnown {
			return string(content), nil
		} else if !isKnown || !errors.Is(err, fs.ErrNotExist) {
			missing = errors.New("it is not in the project")
		}
	}
	return "", missing
}
