package ops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"dagwright/internal/operate/airflow"
)

// ClearReach are the switches that widen a clear.
type ClearReach struct {
	SubDAGs    *bool `json:"include_subdags,omitempty"`
	ParentDAG  *bool `json:"include_parentdag,omitempty"`
	Upstream   bool  `json:"include_upstream,omitempty"`
	Downstream bool  `json:"include_downstream,omitempty"`
	ResetRuns  *bool `json:"reset_dag_runs,omitempty"`
}

func (r ClearReach) clear(ref airflow.Ref, dryRun bool) airflow.Clear {
	return airflow.Clear{
		Ref: ref, DryRun: dryRun, Upstream: r.Upstream, Downstream: r.Downstream, SubDAGs: r.SubDAGs, ParentDAG: r.ParentDAG,
		ResetRuns: *cmp.Or(r.ResetRuns, new(true)), // Airflow 2's own default would leave the tasks waiting for ever
	}
}

// Rerun says on which code cleared tasks run, and how long to wait for them.
type Rerun struct {
	Latest *bool `json:"run_on_latest_version,omitempty" jsonschema:"Default true; false keeps the run's bundle version"`
	// Wait is for the command line, where an agent would call airflow_recover.
	Wait time.Duration `json:"-"`
}

func (r Rerun) wait() time.Duration { return r.Wait }

// ClearTasksInput is the input of [ClearTasks].
type ClearTasksInput struct {
	RunTarget
	TaskIDs    []string `json:"task_ids,omitempty" jsonschema:"Default: the link's task, else all"`
	MapIndex   *Int     `json:"map_index,omitempty" jsonschema:"One index of one mapped task"`
	StartDate  string   `json:"start_date,omitempty" jsonschema:"First logical date, in place of a run"`
	EndDate    string   `json:"end_date,omitempty"`
	OnlyFailed *bool    `json:"only_failed,omitempty" default:"true" jsonschema:"Only failed and upstream_failed tasks"`
	ClearReach
	Rerun
	Future  bool `json:"include_future,omitempty"`
	Past    bool `json:"include_past,omitempty"`
	AllRuns bool `json:"all_runs,omitempty" jsonschema:"Required to clear with no run and no dates"`
	Preview
}

// Cleared is the reach of a clear.
type Cleared struct {
	DAGID   string       `json:"dag_id"`
	RunID   string       `json:"dag_run_id,omitempty"`
	DryRun  bool         `json:"dry_run"`
	Cleared ClearedTasks `json:"cleared"`
	// RunStates are how the runs stood at the end of a wait, by run id.
	RunStates map[string]string `json:"run_states,omitempty"`
	Notes     []string          `json:"notes,omitempty"`
}

// Found reports whether a run that was waited for did not succeed.
func (c Cleared) Found() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.RunStates)), func(state string) bool { return state != "success" })
}

// ClearedTasks lists the task instances of a clear.
type ClearedTasks struct {
	Tasks []airflow.Touched `json:"task_instances"`
	Total int               `json:"total_entries"`
}

// ClearTasks is airflow_clear_task_instances.
func ClearTasks() Op[ClearTasksInput, Cleared] {
	return Op[ClearTasksInput, Cleared]{About{
		Name: "airflow_clear_task_instances", Toolset: Operate, Effect: ChangesAirflow,
		Description: "Run tasks again with their setups and teardowns, in one run or a range of dates. Add include_downstream to release the tasks that they blocked.",
	}, (*Service).clearTasks}
}

func (s *Service) clearTasks(ctx context.Context, in ClearTasksInput) (Cleared, error) {
	if err := validateTaskIDs(in.TaskIDs); err != nil {
		return Cleared{}, err
	}
	client, link, err := s.openForWrite(ctx, in, needDAG, *in.DryRun)
	if err != nil {
		return Cleared{}, err
	}
	if in.StartDate+in.EndDate != "" {
		link.RunID, link.LogicalDate = in.RunID, airflow.Time{} // dates win over the link's run
	}
	if err := findRun(ctx, client, &link); err != nil {
		return Cleared{}, err
	}
	cl, err := in.selection(link)
	if err != nil {
		return Cleared{}, err
	}
	rows, err := client.Clear(ctx, cl)
	if !cl.DryRun {
		s.audit(ctx, "clear", err, "task_ids", cl.TaskIDs, "start_date", cl.Start, "end_date", cl.End, "task_instances", len(rows))
	}
	if err != nil {
		return Cleared{}, err
	}
	out := s.cleared(ctx, client, cl, rows, in.Rerun)
	switch {
	case len(rows) == 0 && cl.OnlyFailed:
		out.Notes = append(out.Notes, "Nothing matched. Check the task ids; to clear tasks that have not failed, set only_failed to false")
	case len(rows) == 0:
		out.Notes = append(out.Notes, "Nothing matched. Check the task ids and dates")
	case cl.DryRun && cl.AllHistory() && !in.AllRuns:
		out.Notes = append(out.Notes, "This covers every run of the DAG, so a real clear needs all_runs (--all-runs)")
	}
	return out, nil
}

// selection works out what to clear, refusing what would reach further than was meant.
func (in ClearTasksInput) selection(link airflow.Link) (airflow.Clear, error) {
	cl := in.clear(link.Ref, *in.DryRun)
	cl.TaskIDs, cl.OnlyFailed, cl.Past, cl.Future = in.TaskIDs, *in.OnlyFailed, in.Past, in.Future
	cl.Latest = in.Latest
	if in.TaskIDs == nil && link.TaskID != "" {
		cl.TaskIDs = []string{link.TaskID}
	}
	if len(cl.TaskIDs) != 1 || cl.TaskIDs[0] != link.TaskID || cl.RunID == "" {
		cl.MapIndex = nil
	}
	cl.MapIndex = cmp.Or((*int)(in.MapIndex), cl.MapIndex)
	var startErr, endErr error
	cl.Start, startErr = airflow.ParseTime("start_date", in.StartDate)
	cl.End, endErr = airflow.ParseTime("end_date", in.EndDate)
	if err := cmp.Or(startErr, endErr, cl.Validate()); err != nil {
		return cl, err
	}
	switch {
	case in.TaskIDs != nil && len(in.TaskIDs) == 0:
		return cl, Errorf(InvalidInput, "task_ids is empty: name the tasks, or leave it out for all of them").With("field", "task_ids")
	case cl.TaskIDs == nil && link.GroupID != "":
		return cl, Errorf(InvalidInput, "The link names the task group '%s': give its tasks as task_ids", link.GroupID).With("field", "task_ids")
	case in.MapIndex != nil && (len(cl.TaskIDs) != 1 || cl.RunID == ""):
		return cl, Errorf(InvalidInput, "map_index needs dag_run_id and exactly one task").With("field", "map_index")
	case cl.RunID != "" && in.StartDate+in.EndDate != "":
		return cl, Errorf(InvalidInput, "Give dag_run_id or dates, not both").With("fields", []string{"dag_run_id", "start_date", "end_date"})
	case !cl.DryRun && cl.AllHistory() && !in.AllRuns:
		return cl, Errorf(InvalidInput, "This would clear tasks in every run that DAG '%s' ever had. Give dag_run_id or dates, or set all_runs if that is meant", cl.DAGID).
			With("field", "all_runs")
	}
	return cl, nil
}

func (s *Service) cleared(ctx context.Context, client *airflow.Client, cl airflow.Clear, rows []airflow.Touched, rerun Rerun) Cleared {
	out := Cleared{DAGID: cl.DAGID, RunID: cl.RunID, DryRun: cl.DryRun, Cleared: ClearedTasks{Total: len(rows)}}
	out.Cleared.Tasks, out.Notes = someTouched(rows)
	if len(rows) == 0 {
		return out
	}
	if cl.RunID != "" {
		out.Notes = append(out.Notes, versionNote(ctx, client, cl)...)
	}
	paused := pausedNote(ctx, client, cl.DAGID)
	out.Notes = append(out.Notes, paused...)
	if cl.DryRun || rerun.Wait == 0 {
		return out
	}
	out.RunStates = map[string]string{}
	deadline := time.Now().Add(rerun.Wait)
	for _, row := range rows {
		if _, seen := out.RunStates[row.RunID]; seen || row.DAGID != cl.DAGID {
			continue
		}
		run := airflow.Run{DAGID: cl.DAGID, ID: row.RunID, State: "queued"}
		if len(paused) == 0 {
			if err := s.waitForRun(ctx, client, &run, time.Until(deadline)); err != nil {
				out.Notes = append(out.Notes, fmt.Sprintf("Run '%s' was cleared, but waiting for it stopped: %v", row.RunID, err))
			}
		}
		out.RunStates[row.RunID] = run.State
	}
	return out
}

// versionNote says which code a cleared run takes, where it and its DAG are at different bundle versions.
func versionNote(ctx context.Context, client *airflow.Client, cl airflow.Clear) []string {
	run, err := client.Run(ctx, cl.Ref)
	if err != nil || run.Commit == "" {
		return nil
	}
	d, err := client.DAG(ctx, cl.DAGID)
	if err != nil || d.Commit == "" || d.Commit == run.Commit {
		return nil
	}
	switch latest, err := client.RunsLatest(ctx, cl.DAGID, cl.Latest); {
	case err != nil:
		return []string{err.Error()}
	case !latest:
		return []string{fmt.Sprintf("The run stays on bundle version %.12s, though the DAG is now at %.12s; set run_on_latest_version to move it", run.Commit, d.Commit)}
	case !cl.DryRun || !run.Finished():
		return []string{fmt.Sprintf("Airflow can keep a run that has not ended on its bundle version, %.12s; to run %.12s, clear it once it has ended", run.Commit, d.Commit)}
	}
	return []string{fmt.Sprintf("The run used bundle version %.12s, and will run on the latest, %.12s", run.Commit, d.Commit)}
}

// ClearRunInput is the input of [ClearRun].
type ClearRunInput struct {
	RunTarget
	ClearReach
	Rerun
	Preview
}

// ClearRun is airflow_clear_dag_run.
func ClearRun() Op[ClearRunInput, Cleared] {
	return Op[ClearRunInput, Cleared]{About{
		Name: "airflow_clear_dag_run", Toolset: Operate, Effect: ChangesAirflow,
		Description: "Run every task of a run again, those that succeeded too. The include_ and reset_ switches are for Airflow 2 with extended clear parameters on.",
	}, (*Service).clearRun}
}

func (s *Service) clearRun(ctx context.Context, in ClearRunInput) (Cleared, error) {
	client, link, err := s.openForWrite(ctx, in, needRun, *in.DryRun)
	if err != nil {
		return Cleared{}, err
	}
	cl := in.clear(airflow.Ref{DAGID: link.DAGID, RunID: link.RunID}, *in.DryRun)
	cl.Latest = in.Latest
	switches := in.ClearReach != ClearReach{}
	var rows []airflow.Touched
	if switches && s.settings.ExtendedClear {
		rows, err = client.Clear(ctx, cl) // the route for a whole run takes none of the switches
	} else {
		rows, err = client.ClearRun(ctx, cl.Ref, cl.Latest, cl.DryRun)
	}
	if !cl.DryRun {
		s.audit(ctx, "clear_run", err, "task_instances", len(rows))
	}
	if err != nil {
		return Cleared{}, err
	}
	out := s.cleared(ctx, client, cl, rows, in.Rerun)
	if switches && !s.settings.ExtendedClear {
		out.Notes = append(out.Notes, "The include_ and reset_ switches had no effect: they need AIRFLOW_MCP_ENABLE_EXTENDED_CLEAR_PARAMS")
	}
	return out, nil
}
