package ops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/rehearse"
	"dagwright/internal/operate/airflow"
)

// The limits of a rehearsal.
const (
	maxRehearsedRuns  = 25
	maxRehearsedTasks = 1000 // task instances in one run
)

// RehearseInput is the input of [Rehearse].
type RehearseInput struct {
	Target
	Path  string `json:"path"`
	DAGID string `json:"dag_id,omitempty"`
	Runs  *Int   `json:"runs,omitempty" default:"5"`
	Reading
}

// Rehearse compares converted flows with the runs that Airflow has recorded. It is no tool of the server.
func Rehearse() Op[RehearseInput, *rehearse.Result] {
	return Op[RehearseInput, *rehearse.Result]{About{Name: "rehearse", Toolset: Migrate}, (*Service).rehearse}
}

func (s *Service) rehearse(ctx context.Context, in RehearseInput) (*rehearse.Result, error) {
	if *in.Runs < 1 || *in.Runs > maxRehearsedRuns {
		return nil, Errorf(InvalidInput, "Invalid runs: give a number from 1 to %d", maxRehearsedRuns).With("field", "runs")
	}
	at, err := locate(ctx, in.Path)
	if err != nil {
		return nil, err
	}
	project, err := os.OpenRoot(at.Path)
	if err != nil {
		return nil, Errorf(NotFound, "%s is not a folder. Name the one that convert wrote", in.Path).With("field", "path")
	}
	defer func() { _ = project.Close() }()
	from, err := in.sources(ctx, at, nil)
	if err != nil {
		return nil, err
	}
	client, _, err := s.open(ctx, in, needInstance)
	if err != nil {
		return nil, err
	}
	result, err := rehearse.Project(ctx, rehearse.Request{Project: project.FS(), DAGID: in.DAGID, Reading: from.reading, Airflow: recordedRuns{client, int(*in.Runs)}})
	if _, ok := errors.AsType[rehearse.InputError](err); ok {
		return nil, Errorf(InvalidInput, "%s: %v", in.Path, err)
	}
	return result, err
}

// recordedRuns is an instance as a rehearsal reads it.
type recordedRuns struct {
	client *airflow.Client
	most   int
}

func (a recordedRuns) Runs(ctx context.Context, dagID string) (runs []rehearse.Run, err error) {
	if airflow.ValidateKey("dag_id", dagID) != nil {
		return nil, nil //nolint:nilerr // no DAG has that id
	}
	page, err := a.client.Runs(ctx, dagID, airflow.RunFilter{States: []string{"success", "failed"}}, airflow.Window{Limit: a.most})
	if airflow.Is(err, airflow.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	api, err := a.client.API(ctx)
	for _, r := range page.Rows {
		run := rehearse.Run{DAGID: dagID, ID: r.ID, Type: r.Type, State: r.State, Conf: r.Conf}
		run.RunDates = dag.RunDates{StartsAt: r.RunAfter.Time, LogicalDate: r.LogicalDate.Time, IntervalStart: r.IntervalStart.Time, IntervalEnd: r.IntervalEnd.Time}
		if api == airflow.V1 && !r.IntervalEnd.IsZero() { // it does not say when a run was due
			run.StartsAt = r.IntervalEnd.Time
		}
		if err := a.addTasks(ctx, r.Ref(), &run); err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, err
}

func (a recordedRuns) addTasks(ctx context.Context, ref airflow.Ref, run *rehearse.Run) error {
	page, err := a.client.RenderedTasks(ctx, ref, maxRehearsedTasks)
	if page.Total > maxRehearsedTasks {
		run.Unread = fmt.Sprintf("the run has %d task instances, and at most %d are read", page.Total, maxRehearsedTasks)
	}
	for _, t := range page.Rows {
		run.Tasks = append(run.Tasks, &rehearse.TaskInstance{
			TaskID: t.TaskID, Operator: t.Operator, MapIndex: t.MapIndex, Try: t.Try, State: dag.State(t.State), Fields: t.Fields,
		})
	}
	return err
}

func (a recordedRuns) XCom(ctx context.Context, run *rehearse.Run, task *rehearse.TaskInstance, key string) (*rehearse.XCom, error) {
	ref := airflow.Ref{DAGID: run.DAGID, RunID: run.ID, TaskID: task.TaskID, MapIndex: &task.MapIndex}
	value, err := a.client.XComValue(ctx, ref, key)
	switch {
	case airflow.Is(err, airflow.NotFound):
		return nil, nil
	case airflow.Is(err, airflow.Forbidden), airflow.Is(err, airflow.Server):
		return &rehearse.XCom{Unread: err.Error()}, nil
	case err != nil:
		return nil, err
	}
	api, err := a.client.API(ctx)
	x := &rehearse.XCom{JSON: value, MayBePrinted: api == airflow.V1}
	if hasKeysInOrder := bytes.Count(value, []byte(`":`)) > 1 && value[0] != '"'; api == airflow.V1 && hasKeysInOrder {
		x.Printed, err = a.client.XComText(ctx, ref, key)
	}
	return x, err
}

func (a recordedRuns) XComKeys(ctx context.Context, run *rehearse.Run, task *rehearse.TaskInstance) (keys []string, err error) {
	rows, err := a.client.XComs(ctx, airflow.Ref{DAGID: run.DAGID, RunID: run.ID, TaskID: task.TaskID, MapIndex: &task.MapIndex})
	if airflow.Is(err, airflow.NotFound) || airflow.Is(err, airflow.Forbidden) {
		return nil, nil
	}
	for _, row := range rows {
		keys = append(keys, fmt.Sprint(row["key"]))
	}
	return keys, err
}
