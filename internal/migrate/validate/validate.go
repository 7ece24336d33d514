// Package validate tells whether a Prefect flow does what an Airflow DAG did, running neither.
//
// A flow has one of two forms. Plain Prefect is evaluated by package flow, and held against the
// DAG by package compare. A flow that declares a pipeline of the support package is read back as
// a DAG, so that two graphs are compared. Either way, package lint adds the faults of the file.
package validate

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/compare"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/migrate/prefect/lint"
	"dagwright/internal/prose"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
)

// A Request is the two sides.
type Request struct {
	// DAGs is the reading of the DAG's file, and Reading how it was made.
	DAGs    *reader.Result
	Reading reader.Options
	// Flow is the flow's file, parsed under the name flow.Path(FlowFile). FlowFile is
	// its path within Project, from which its local modules are read. Project may be nil.
	Flow     *syntax.Module
	FlowFile string
	Project  fs.FS
	// DAGID and FlowName choose one of several. FlowName may be that of the function.
	DAGID, FlowName string
}

// NotFoundError is for a DAGID or FlowName that its file does not have.
type NotFoundError struct {
	IsFlow bool
	Name   string
	Others []string
}

func (e *NotFoundError) Error() string {
	what := "original_dag has no DAG"
	if e.IsFlow {
		what = "converted_flow has no flow"
	}
	return fmt.Sprintf("%s %q: %s", what, e.Name, prose.Hint(e.Name, e.Others))
}

// Run compares the two sides. The issues are all the flow's faults but those about secrets, in no order.
func Run(ctx context.Context, r Request) (*compare.Structure, []lint.Issue, error) {
	dags, err := r.chosenDAGs()
	if err != nil {
		return nil, nil, err
	}
	pipelines, err := ReadPipelines(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	in, issues := compare.Input{DAGs: dags, Read: r.DAGs, Flow: r.FlowName}, lint.Check(r.Flow)
	if pipelines != nil {
		defer pipelines.Read.Repo.Close()
		// A pipeline renders Jinja, and has a context.
		issues = slices.DeleteFunc(issues, func(issue lint.Issue) bool {
			return issue.Kind == "unrendered_jinja" || issue.Kind == "airflow_context"
		})
		return pipelines.Compare(in), issues, ctx.Err()
	}
	in.Program = flow.Load(ctx, r.Flow, r.Project)
	var names []string
	for _, f := range in.Program.Flows {
		names = append(names, f.Name, f.Function)
	}
	if r.FlowName != "" && !slices.Contains(names, r.FlowName) {
		return nil, nil, &NotFoundError{true, r.FlowName, slices.Compact(names)}
	}
	structure := compare.Compare(ctx, in)
	return structure, append(issues, structure.Issues...), ctx.Err()
}

func (r Request) chosenDAGs() (*dag.Collection, error) {
	dags := r.DAGs.Collection
	if r.DAGID == "" {
		return &dags, nil
	}
	if dags.DAGs = dags.Find(r.DAGID); len(dags.DAGs) == 0 {
		missing := &NotFoundError{Name: r.DAGID}
		for _, d := range r.DAGs.DAGs {
			missing.Others = append(missing.Others, d.ID)
		}
		return nil, missing
	}
	dags.Unknowns = slices.DeleteFunc(slices.Clone(dags.Unknowns), func(u dag.Unknown) bool { return u.DAG != r.DAGID && !u.Broken })
	return &dags, nil
}
