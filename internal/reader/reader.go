// Package reader turns DAG files into task graphs without running them.
//
// It gives the evaluator a model of Airflow 2 and 3: DAGs, operators, TaskFlow,
// groups and the operators that link them. Each DAG file gets an interpreter of
// its own, as it gets a process in Airflow, and files are read in parallel.
//
// The installation is taken to be empty, with its packages present. Whatever
// cannot be known and could change a DAG's id, tasks, edges, operators or
// trigger rules makes that DAG incomplete; whatever could hide a whole DAG is
// an unknown of its file. Cluster policies and plugins are not applied.
//
// A cycle, a repeated or refused id, or an uncaught exception makes a file broken, unless it rests on an assumption, or on a
// missing file that git ignores or that lies in a submodule: the deployment may have that.
package reader

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/parallel"
	"dagwright/internal/python/syntax"
	"dagwright/internal/redact"
	"dagwright/internal/repo"
)

// Options adjust a reading. The zero value is ready to use.
type Options struct {
	// Variables and Env give real values for Airflow Variables and the environment.
	Variables map[string]string
	Env       map[string]string
	// Airflow is the major version, 2 or 3. Zero takes it from the code or from
	// the repository's pins, and otherwise reads what holds for both.
	Airflow catalog.Version
	// ShapeOnly leaves out the arguments of tasks and DAGs, and all of Result
	// but its Collection, Repo, Base and Airflow.
	ShapeOnly bool
	// Keep keeps each file's interpreter, for [Result.Live].
	Keep bool
}

// Secrets returns the given values that no answer may show.
func (o Options) Secrets() (secrets []string) {
	for _, values := range []map[string]string{o.Variables, o.Env} {
		for name, value := range values {
			if redact.SensitiveKey(name) || redact.Holds(name, value) {
				secrets = append(secrets, value)
			}
			for _, span := range redact.Find(value) {
				secrets = append(secrets, value[span.Start:span.End])
			}
		}
	}
	return secrets
}

// A Result is the graphs, and what happened while they were read.
type Result struct {
	dag.Collection
	// Repo is the files that were read.
	Repo *repo.Snapshot `json:"-"`
	// Base is the absolute folder that every path in the result is relative to.
	Base string `json:"-"`
	// Airflow is the major version that was given, or that the repository's pins
	// and code agree on; or 0.
	Airflow catalog.Version `json:"-"`
	// Evidence is the versions that the pins and the code call for.
	Evidence Evidence `json:"-"`
	// Settings are the options of Airflow that the environment sets.
	Settings catalog.Settings `json:"-"`
	// Given is what the reading was given.
	Given Options `json:"-"`
	// Readings has an entry for each file that Airflow would parse, in order.
	Readings []*Reading `json:"-"`

	operators map[*dag.Task]*Operator
	modules   map[string]*syntax.Module
	functions *sync.Map
	live      map[*dag.DAG]*Live
}

// A job is what the readings of all files share.
type job struct {
	*library
	opts      Options
	repo      *repo.Snapshot
	pinned    catalog.Version
	functions sync.Map // *dag.Code to *Function
}

func newJob(files *repo.Snapshot, opts Options) *job {
	j := &job{opts: opts, repo: files, pinned: opts.Airflow}
	if j.pinned == 0 {
		j.pinned = Pinned(files)
	}
	return j
}

// Read reads the DAG file, or the folder of them, at which files was opened.
// Faults in the files are part of the result; the error is the context's.
func Read(ctx context.Context, files *repo.Snapshot, opts Options) (*Result, error) {
	j := newJob(files, opts)
	j.library = newLibrary()
	var outcomes []*outcome
	var mutex sync.Mutex
	unreadable := j.eachCandidate(ctx, func(name string) {
		if o := j.readFile(ctx, name); o != nil {
			mutex.Lock()
			defer mutex.Unlock()
			outcomes = append(outcomes, o)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return j.collect(outcomes, unreadable), nil
}

// A Candidate is a file that Airflow would consider.
type Candidate struct {
	Name    string // in the repository
	job     *job
	library func() *library
}

// Read gives a result for this file alone, through a view of its own. It is empty if Airflow's safe mode passes over the file.
func (c Candidate) Read(ctx context.Context, view *repo.Snapshot) *Result {
	j := &job{library: c.library(), opts: c.job.opts, repo: view, pinned: c.job.pinned}
	if o := j.readFile(ctx, c.Name); o != nil {
		return j.collect([]*outcome{o}, nil)
	}
	return j.collect(nil, nil)
}

// Each is [Read] for one who wants the files one by one, or only some. It visits them on all cores, and
// returns a result with no readings, whose unknowns are the folders that could not be looked into.
func Each(ctx context.Context, files *repo.Snapshot, opts Options, visit func(Candidate)) *Result {
	j, library := newJob(files, opts), sync.OnceValue(newLibrary) // no file may need reading
	return j.collect(nil, j.eachCandidate(ctx, func(name string) { visit(Candidate{name, j, library}) }))
}

// eachCandidate visits files while more are being found.
func (j *job) eachCandidate(ctx context.Context, visit func(name string)) (unreadable []dag.Unknown) {
	candidates := make(chan string, 4096)
	var workers parallel.Group
	defer workers.Wait()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for name := range candidates {
				if ctx.Err() == nil {
					visit(name)
				}
			}
		})
	}
	return discover(j.repo.Fork(), catalog.SettingsIn(j.opts.Env).IgnoresLike(j.pinned), candidates)
}

func (j *job) collect(outcomes []*outcome, unreadable []dag.Unknown) *Result {
	r := &Result{
		Collection: dag.Collection{DAGs: []*dag.DAG{}, Unknowns: append([]dag.Unknown{}, unreadable...), Files: len(outcomes)},
		Repo:       j.repo,
		Base:       j.repo.OnDisk(j.repo.Base),
		Settings:   catalog.SettingsIn(j.opts.Env),
		Given:      j.opts,
		operators:  map[*dag.Task]*Operator{},
		modules:    map[string]*syntax.Module{},
		functions:  &j.functions,
		live:       map[*dag.DAG]*Live{},
	}
	slices.SortFunc(outcomes, func(a, b *outcome) int { return cmp.Compare(a.record.File, b.record.File) })
	var uses []dag.AssetUse
	r.Evidence = EvidenceOf(j.pinned)
	for _, o := range outcomes {
		r.DAGs = append(r.DAGs, o.dags...)
		r.Unknowns = append(r.Unknowns, o.unknowns...)
		r.Assumptions = append(r.Assumptions, o.assumptions...)
		r.Links = append(r.Links, o.links...)
		uses = append(uses, o.assetUses...)
		r.Evidence |= EvidenceOf(o.evidence)
		if j.opts.ShapeOnly {
			continue
		}
		r.Readings = append(r.Readings, o.record)
		maps.Copy(r.live, o.live)
		for task, operator := range o.operators {
			r.operators[task] = operator
		}
		for file, tree := range o.modules {
			r.modules[file] = cmp.Or(r.modules[file], tree)
		}
	}
	for _, d := range r.DAGs {
		d.Settings = r.Settings
	}
	r.Links = append(r.Links, dag.AssetLinks(uses)...)
	slices.SortStableFunc(r.Unknowns, func(a, b dag.Unknown) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	r.Airflow = cmp.Or(j.opts.Airflow, r.Evidence.Version())
	return r
}
