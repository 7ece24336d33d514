package airflow

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
)

// Run is a run of a DAG.
type Run struct {
	DAGID         string          `json:"dag_id"`
	ID            string          `json:"dag_run_id"`
	State         string          `json:"state"`
	Type          string          `json:"run_type"`
	LogicalDate   Time            `json:"logical_date"` // may be zero on Airflow 3
	RunAfter      Time            `json:"run_after"`    // on Airflow 2, the logical date
	IntervalStart Time            `json:"data_interval_start"`
	IntervalEnd   Time            `json:"data_interval_end"`
	QueuedAt      Time            `json:"queued_at"` // Airflow 3
	Start         Time            `json:"start_date"`
	End           Time            `json:"end_date"`
	Note          string          `json:"note"`
	Conf          json.RawMessage `json:"conf"`
	Commit        string          `json:"bundle_version"` // Airflow 3, where the bundle has versions

	Version       int    `json:"-"` // of the DAG, the newest that this run used; 0 on Airflow 2
	VersionCommit string `json:"-"` // the commit whose text Airflow now keeps for Version
	Raw           Object `json:"-"` // not from listings
}

// UnmarshalJSON reads either API's spelling.
func (r *Run) UnmarshalJSON(data []byte) error {
	type plain Run
	wire := struct {
		*plain
		ExecutionDate Time `json:"execution_date"`
		Versions      []struct {
			Number int    `json:"version_number"`
			Commit string `json:"bundle_version"`
		} `json:"dag_versions"`
	}{plain: (*plain)(r)}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	r.LogicalDate = cmp.Or(r.LogicalDate, wire.ExecutionDate)
	r.RunAfter = cmp.Or(r.RunAfter, r.LogicalDate)
	for _, version := range wire.Versions {
		if version.Number > r.Version {
			r.Version, r.VersionCommit = version.Number, version.Commit
		}
	}
	return nil
}

// SourceKept reports whether the source of the run's Version is known to be the text that ran.
// After an edit that leaves the serialised DAG as it was, such as one inside a function,
// Airflow 3 overwrites that version's text. Only the commit shows whether it has.
func (r Run) SourceKept() bool { return r.Commit != "" && r.Commit == r.VersionCommit }

// SourceReplaced reports whether the source of the run's Version is known to be of another commit.
func (r Run) SourceReplaced() bool { return r.Commit != "" && r.Commit != r.VersionCommit }

// Ref names the run.
func (r Run) Ref() Ref { return Ref{DAGID: r.DAGID, RunID: r.ID} }

// Finished reports whether the run has ended.
func (r Run) Finished() bool { return r.State == "success" || r.State == "failed" }

// RunFilter selects and orders runs. The zero value gives all of them, newest first.
type RunFilter struct {
	States       []string
	LogicalDate  Time
	NotAfter     Time // the latest logical date
	NotBefore    Time
	StartedAfter Time
	EndedAfter   Time
	OrderBy      string // start_date, end_date or logical_date; empty for when the run was due
	Ascending    bool
}

// Runs lists the runs of a DAG, or of [All].
func (c *Client) Runs(ctx context.Context, dagID string, f RunFilter, w Window) (Page[Run], error) {
	api, err := c.API(ctx)
	if err != nil {
		return Page[Run]{}, err
	}
	// Airflow 3's logical date can be null, which databases sort to either end.
	logical, due := "logical_date", "run_after"
	if api == V1 {
		logical, due = "execution_date", "execution_date"
	}
	order := cmp.Or(f.OrderBy, due)
	if order == "logical_date" {
		order = logical
	}
	if !f.Ascending {
		order = "-" + order
	}
	query := url.Values{"order_by": {order}, "state": f.States}
	for key, bound := range map[string]Time{
		logical + "_gte": cmp.Or(f.LogicalDate, f.NotBefore), logical + "_lte": cmp.Or(f.LogicalDate, f.NotAfter),
		"start_date_gte": f.StartedAfter, "end_date_gte": f.EndedAfter,
	} {
		if !bound.IsZero() {
			query.Set(key, bound.String())
		}
	}
	return list[Run](ctx, c, dagPath(dagID)+"/dagRuns", "dag_runs", query, w)
}

// Run reads the run that ref names.
func (c *Client) Run(ctx context.Context, ref Ref) (Run, error) {
	var r Run
	err := c.get(ctx, ref.runPath(), nil, &both{&r, &r.Raw})
	return r, err
}

// FindRun finds the run of a DAG that has the given logical date.
func (c *Client) FindRun(ctx context.Context, dagID string, logicalDate Time) (Run, error) {
	page, err := c.Runs(ctx, dagID, RunFilter{LogicalDate: logicalDate}, Window{Limit: pageSize})
	if err != nil {
		return Run{}, err
	}
	for _, run := range page.Rows {
		if run.LogicalDate.Equal(logicalDate.Time) {
			return run, nil
		}
	}
	return Run{}, errorf(NotFound, "DAG '%s' has no run with the logical date %s on instance '%s'", dagID, logicalDate, c.instance.Name)
}

// RunIDs lists the ids of runs.
func RunIDs(runs []Run) []string {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	return ids
}
