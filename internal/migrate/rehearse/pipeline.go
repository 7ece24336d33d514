package rehearse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/migrate/prefect/compare"
	"dagwright/internal/migrate/validate"
	"dagwright/internal/prose"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/stdlib"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/taskcode/runcontext"
)

// pipelines are those of one file.
type pipelines struct {
	*compare.Pipelines
	request Request
	file    string
	// original is the file as the bridge has it, once that is needed.
	original *reader.Result
}

func (p *pipelines) close() {
	if p.Read.Repo.Close(); p.original != nil {
		p.original.Repo.Close()
	}
}

// A pipeline is a flow that runs one.
type pipeline struct {
	*pipelines
	*dag.DAG
	function *eval.Function
	// bridged and manual have the ids of such steps. For the whole run, that is "".
	bridged map[string]bool
	manual  map[string]string
	sources map[*dag.DAG]*source
}

// A source is a DAG from which steps are taken: the pipeline, or the original of its bridged steps.
type source struct {
	*runcontext.Templates
	read *reader.Result
	dag  *dag.DAG
}

func (p *pipelines) find(function string, dagID *string) (player, error) {
	i := slices.IndexFunc(p.Flows, func(f compare.PipelineFlow) bool { return f.Function.Name == function })
	if i < 0 {
		return nil, fmt.Errorf("%s has no flow %s that runs a pipeline once", p.file, function)
	}
	f := p.Flows[i]
	*dagID = cmp.Or(f.Pipeline, f.Name)
	found := p.Read.Find(f.Pipeline)
	var declared *eval.Function
	if len(found) > 0 {
		declared, _ = p.Read.Live(found[0]).Global(validate.FlowPrefix + function).(*eval.Function)
	}
	// A name of the support package that the disguise lacks is no fault of the flow.
	if i := slices.IndexFunc(p.Read.Unknowns, func(u dag.Unknown) bool { return u.Broken && !strings.Contains(u.Reason, support.Package) }); i >= 0 {
		return nil, loadError{fmt.Errorf("line %d: %s", p.Read.Unknowns[i].Line, p.Read.Unknowns[i].Reason)}
	} else if declared == nil && len(p.Read.Unknowns) > 0 {
		return nil, fmt.Errorf("%s:%d cannot be followed: %s", p.file, p.Read.Unknowns[0].Line, p.Read.Unknowns[0].Reason)
	} else if declared == nil {
		return nil, fmt.Errorf("the pipeline of %s was not found in %s", function, p.file)
	}
	played := &pipeline{p, found[0], declared, map[string]bool{}, map[string]string{}, map[*dag.DAG]*source{}}
	for _, call := range p.Marks {
		if method, ok := call.Func.(*syntax.Attribute); !ok || p.Tree.File.Slice(method.Value.Range()) != f.Receiver {
			continue
		} else if method.Attr == "bridge" {
			for _, id := range stringsIn(call.Argument(1, "tasks")) {
				played.bridged[id] = true
			}
			continue
		}
		for _, id := range stringsIn(call.Args[0]) {
			played.manual[id], _ = syntax.StringOf(call.Args[1])
		}
	}
	return played, nil
}

// stringsIn lists the constants in an expression, which may be nil. None is "".
func stringsIn(e syntax.Expr) (ids []string) {
	if e != nil {
		syntax.Inspect(e, func(n syntax.Node) bool {
			if constant, ok := n.(*syntax.Constant); ok {
				ids = append(ids, constant.Str)
			}
			return true
		})
	}
	return ids
}

func (p *pipeline) secrets() (secrets []string) {
	for _, s := range p.sources {
		secrets = append(secrets, runcontext.SecretsBehind(s.read, s.dag)...)
	}
	return secrets
}

// sourceOf returns where a step's arguments and code come from, and its task there.
func (p *pipeline) sourceOf(ctx context.Context, id string, airflow catalog.Version) (*source, *dag.Task, error) {
	read, d := p.Read, p.DAG
	if p.bridged[id] {
		if err := p.readOriginal(ctx, airflow); err != nil {
			return nil, nil, err
		}
		found := p.original.Find(p.ID)
		if len(found) == 0 || found[0].Task(id) == nil {
			return nil, nil, errors.New("it was not found in " + originals)
		}
		read, d = p.original, found[0]
	}
	if p.sources[d] == nil {
		templates, err := runcontext.New(read, d, airflow)
		if err != nil {
			return nil, nil, err
		}
		templates.Env.Wary = true
		p.sources[d] = &source{templates, read, d}
	}
	return p.sources[d], d.Task(id), nil
}

// A pipelineRun is a pipeline in one of Airflow's runs.
type pipelineRun struct {
	*pipeline
	*findings
	record  *record
	airflow catalog.Version
	run     runcontext.Run
	// doubt says why the graph may be another.
	doubt string
	// skippedBy has the step that skips each, and mightSkip one that was not evaluated and may have.
	skippedBy, mightSkip map[string]string
	// chose says what each branch and short circuit that was evaluated returns.
	chose map[string]string
}

func (p *pipeline) play(ctx context.Context, r *record, parameters map[string]json.RawMessage, f *findings) {
	x := &pipelineRun{pipeline: p, findings: f, record: r, skippedBy: map[string]string{}, mightSkip: map[string]string{}, chose: map[string]string{}}
	if len(p.Unknowns) > 0 {
		x.doubt = "the pipeline was not read in full: " + p.Unknowns[0].Reason
		f.leave(Spot{Kind: Task}, "%s", x.doubt)
	} else if reason := dag.Deciding(p.Assumptions); reason != "" {
		x.doubt = "that assumes that " + reason
	}
	if reason, isManual := p.manual[""]; isManual {
		f.differ(Spot{Kind: Failure}, "the run would fail at a manual step: %s", reason)
	}
	in, given := p.Read.Live(p.DAG).In, time.Time{}
	switch v, err := in.Apart(func() eval.Value { given = x.start(in, parameters); return nil }); {
	case err != nil && err.Exception != nil && err.Assumed == nil:
		f.differ(Spot{Kind: Failure}, "the flow would fail with %s", err.Message)
	case err != nil:
		f.leave(Spot{Kind: Task}, "the flow's function was not followed: it stops at %s", err.Message)
	case eval.OriginOf(v) != nil && x.airflow == 0:
		f.leave(Spot{Kind: Task}, "how the flow runs its pipeline depends on %s", eval.OriginOf(v).Reason)
	case x.airflow != 0:
		x.setDates(given)
		x.steps(ctx)
	}
}

// start evaluates the flow's function, and returns the date that it hands on, if any. Unless that works, airflow stays 0.
func (x *pipelineRun) start(in *eval.Interp, parameters map[string]json.RawMessage) (given time.Time) {
	a := &eval.Args{Keywords: keywordsFor(in, x.function, parameters)}
	if x.record.isBackfill() && declares(x.function, "logical_date") {
		a.Keywords = append(a.Keywords, eval.Keyword{Name: "logical_date", Value: pendulumAt(in, x.record.LogicalDate)})
	}
	in.CallArgs(x.function, a)
	runs := in.All(in.Attr(in.Import(support.Package), "handed"))
	if len(runs) != 1 {
		x.differ(Spot{Kind: Task}, "the flow would run its pipeline %s", prose.Count(len(runs), "time"))
		return given
	}
	handed := in.CopyDict(runs[0])
	if date := handed.Lookup("logical_date"); in.Given(date) {
		moment, _ := eval.Payload[stdlib.DateTime](in.Known(in.Call(in.Attr(in.Import("pendulum"), "parse"), in.ToStr(date))))
		given = moment.Time
	}
	x.run.Params = handed.Lookup("params")
	if all := handed.Lookup("conf"); in.Given(all) {
		conf := in.CopyDict(all)
		for _, entry := range conf.Entries() {
			// As in Pipeline.run, a parameter that only has its default is left out.
			if name := in.Str(entry.Key); a.Keyword(name) == nil && entry.Value == x.function.Default(name) {
				in.Call(in.Attr(conf, "pop"), entry.Key)
			}
		}
		x.run.Conf = conf
	}
	if version := catalog.Version(in.Int(handed.Lookup("airflow"))); slices.Contains(catalog.Versions(), version) {
		x.airflow = version
	} else {
		x.differ(Spot{Kind: Failure}, "the flow follows Airflow %d, and there is none such", version)
	}
	return given
}

// setDates compares the dates that the pipeline gives the run. It knows nothing of Airflow's settings.
func (x *pipelineRun) setDates(given time.Time) {
	d, recorded := *x.DAG, x.record.Run
	d.Settings = catalog.SettingsIn(nil)
	timetable, err := d.Intervals(x.airflow)
	start, startIsKnown := d.Date("start_date")
	isOnce := d.Schedule.Text == "@once" && recorded.isScheduled() && given.IsZero()
	if err != nil && !errors.Is(err, dag.ErrNoClock) || isOnce && !startIsKnown {
		x.leave(Spot{Kind: Date}, "the pipeline's dates are not known: %v", err)
		x.run.ID, x.run.RunDates = recorded.ID, recorded.RunDates
		x.run.LogicalDate = cmp.Or(recorded.LogicalDate, recorded.StartsAt)
		return
	} else if isOnce {
		given = start
	}
	setDates(&x.run, recorded, timetable, given, x.airflow)
	x.date(recorded, "logical_date", x.run.LogicalDate, recorded.LogicalDate)
	x.interval(recorded, x.run)
}
