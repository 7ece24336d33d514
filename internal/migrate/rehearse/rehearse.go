// Package rehearse tells what a converted flow would have done in runs that Airflow has recorded, and where that differs.
//
// The flow is read as it stands on the disk: a pipeline as package validate reads it back, and plain Prefect by package
// flow. It gets the run's time and conf, and each task gets the states and XComs that Airflow recorded before it. Dates,
// templates, trigger rules and the tasks' own functions are then worked out on the evaluator, which runs nothing.
// What cannot be worked out is taken from the record, and listed. Edits to flowsteps and flowruns.py are not seen.
package rehearse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"dagwright/internal/hardcoded"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/migrate/validate"
	"dagwright/internal/prose"
	"dagwright/internal/python/eval"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
	"dagwright/internal/redact"
	"dagwright/internal/taskcode/runcontext"
)

// A Request is a project and the Airflow that it is to replace.
type Request struct {
	Project fs.FS
	// DAGID chooses one flow.
	DAGID   string
	Airflow Airflow
	// Reading has the Variables and the environment.
	Reading reader.Options
}

// An InputError says why the project, or the DAG that was asked for, cannot be rehearsed.
type InputError struct{ error }

// A loadError says why Prefect could not load a flow.
type loadError struct{ error }

// A player is a flow of either form.
type player interface {
	// play adds to f what the flow would do in a run, given the parameters of that.
	play(ctx context.Context, r *record, parameters map[string]json.RawMessage, f *findings)
	secrets() []string
}

// Project rehearses each deployment in prefect.yaml.
func Project(ctx context.Context, request Request) (*Result, error) {
	content, err := fs.ReadFile(request.Project, deploy.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, InputError{errors.New("the folder has no prefect.yaml. Name the one that convert wrote, or add one with generate-deployment")}
	} else if err != nil {
		return nil, InputError{err}
	}
	deployments, err := deploy.Read(content)
	if err != nil {
		return nil, InputError{fmt.Errorf("prefect.yaml cannot be read: %w", err)}
	}
	result, ids := &Result{Flows: []Flow{}}, []string{}
	var current *file
	defer func() { current.close() }()
	for _, d := range deployments {
		if current == nil || current.name != d.File {
			current.close()
			current = openFile(ctx, request, d.File)
		}
		f := Flow{Deployment: d.Name, Entrypoint: d.File + ":" + d.Function, Status: NotCompared, Runs: []Rehearsal{}}
		p := current.find(d.Function, &f)
		if ids = append(ids, f.DAGID); request.DAGID != "" && !isSameName(request.DAGID, f.DAGID) && (p != nil || !isSameName(request.DAGID, d.Name)) {
			continue
		}
		if f.DAGID = cmp.Or(request.DAGID, f.DAGID); p != nil {
			if err := f.rehearse(ctx, request, p, d, current); err != nil {
				return nil, err
			}
		}
		result.Flows = append(result.Flows, f)
	}
	if len(deployments) == 0 {
		return nil, InputError{errors.New("prefect.yaml has no deployment. Add one with generate-deployment")}
	} else if len(result.Flows) == 0 {
		return nil, InputError{fmt.Errorf("prefect.yaml deploys no flow for the DAG %q: %s", request.DAGID, prose.Hint(request.DAGID, ids))}
	}
	return result, ctx.Err()
}

// isSameName allows for the letter case and separators that names have in Prefect.
func isSameName(a, b string) bool {
	plain := strings.NewReplacer("-", "_", " ", "_", ".", "_")
	return strings.EqualFold(plain.Replace(a), plain.Replace(b))
}

func (f *Flow) rehearse(ctx context.Context, request Request, p player, d deploy.Stated, in *file) error {
	runs, err := request.Airflow.Runs(ctx, f.DAGID)
	if underscored := strings.ReplaceAll(f.DAGID, "-", "_"); err == nil && runs == nil && f.Form == "plain" && underscored != f.DAGID {
		if runs, err = request.Airflow.Runs(ctx, underscored); runs != nil {
			f.DAGID = underscored
		}
	}
	if len(runs) == 0 {
		f.Reason = "Airflow has no run of " + f.DAGID + " that has ended"
	}
	for _, run := range runs {
		r, found := newRecord(ctx, request.Airflow, &run), findings{Differences: []Difference{}, Gaps: []Gap{}}
		if run.Unread != "" {
			found.leave(Spot{Kind: Task}, "%s", run.Unread)
		} else {
			found.schedule(&run, d.Schedules)
			p.play(ctx, r, parametersOf(&run, d), &found)
		}
		if r.err != nil {
			return r.err
		}
		masker := redact.New(slices.Concat(request.Reading.Secrets(), in.secrets, p.secrets(), r.secrets)...)
		for i := range found.Differences {
			found.Differences[i].mask(masker)
		}
		for i, gap := range found.Gaps {
			found.Gaps[i].Reason = masker.Text(gap.Reason)
		}
		f.Runs = append(f.Runs, Rehearsal{run.ID, run.Type, run.LogicalDate, found.status(), found})
		if f.Status != Differs && found.status() != NotCompared {
			f.Status = found.status()
		}
	}
	return err
}

// parametersOf gives those of the flow's run: the deployment's, its schedule's, and then the conf of Airflow's run.
func parametersOf(run *Run, d deploy.Stated) map[string]json.RawMessage {
	parameters := map[string]json.RawMessage{}
	maps.Copy(parameters, d.Parameters)
	if run.isScheduled() && len(d.Schedules) == 1 {
		maps.Copy(parameters, d.Schedules[0].Parameters)
	}
	_ = json.Unmarshal(run.Conf, &parameters) // a run may have none
	return parameters
}

// keywordsFor returns the parameters that a flow's function takes.
func keywordsFor(in *eval.Interp, function *eval.Function, parameters map[string]json.RawMessage) (keywords []eval.Keyword) {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		value := runcontext.FromJSON(in, string(parameters[name]))
		if text, ok := value.(eval.Str); ok && strings.Contains(string(text), "{{ prefect.") {
			value = in.Unknown("the deployment's parameter %s", name)
		}
		if name != "logical_date" && (declares(function, name) || function.Params.KwArg != nil) {
			keywords = append(keywords, eval.Keyword{Name: name, Value: value})
		}
	}
	return keywords
}

func declares(function *eval.Function, name string) bool {
	return slices.ContainsFunc(slices.Concat(function.Params.Args, function.Params.KwOnly), func(p *syntax.Arg) bool { return p.Name == name })
}

// A file holds flows of one form.
type file struct {
	name    string
	request Request
	secrets []string
	// One of these is set.
	pipelines *pipelines
	program   *flow.Program
	fault     error
}

func openFile(ctx context.Context, request Request, name string) *file {
	f := &file{name: name, request: request}
	data, err := fs.ReadFile(request.Project, path.Clean(name))
	if err != nil {
		f.fault = fmt.Errorf("its entrypoint is no file of the project: %w", err)
		return f
	}
	tree, err := syntax.ParseBytes(flow.Path(name), data)
	if err != nil {
		f.fault = loadError{err}
		return f
	}
	for _, span := range hardcoded.Spans(tree.File.Text, tree) {
		f.secrets = append(f.secrets, tree.File.Text[span.Start:span.End])
	}
	request.Reading.Keep = true
	read, err := validate.ReadPipelines(ctx, validate.Request{Flow: tree, FlowFile: name, Project: request.Project, Reading: request.Reading})
	if f.fault = err; read != nil {
		f.pipelines = &pipelines{Pipelines: read, request: request, file: name}
	} else if err == nil {
		f.program = flow.Load(ctx, tree, request.Project)
	}
	return f
}

func (f *file) close() {
	if f != nil && f.pipelines != nil {
		f.pipelines.close()
	}
}

// find fills in what a flow is. If it cannot be played, that says why, and the player is nil.
func (f *file) find(function string, found *Flow) (p player) {
	found.DAGID = function
	var err error
	switch {
	case f.fault != nil:
		err = f.fault
	case f.pipelines != nil:
		found.Form = "steps"
		p, err = f.pipelines.find(function, &found.DAGID)
	default:
		found.Form = "plain"
		p, err = findPlain(f.program, function, f.request, &found.DAGID)
	}
	if _, fails := errors.AsType[loadError](err); fails {
		found.Status, err = Differs, fmt.Errorf("it would not load: %w", err)
	}
	if err != nil {
		found.Reason = redact.New(f.secrets...).Text(err.Error())
		return nil
	}
	return p
}
