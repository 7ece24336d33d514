package diagnose

import (
	"fmt"
	"strings"
	"time"

	"dagwright/internal/operate/airflow"
)

// Diagnosis is the answer about one run, or about a DAG that has none to speak of.
type Diagnosis struct {
	Summary    string  `json:"summary"`
	Instance   string  `json:"instance,omitempty"`
	DAGID      string  `json:"dag_id,omitempty"`
	RunID      string  `json:"dag_run_id,omitempty"`
	RunState   string  `json:"run_state,omitempty"`
	RootCauses []Cause `json:"root_causes"`
	// MoreCauses counts those left out for size.
	MoreCauses int `json:"more_causes,omitempty"`
	// Unusual are tasks that did not fail, but stand out from their own history.
	Unusual []Unusual `json:"unusual,omitempty"`
	// Recovery clears the failed tasks of all causes at once, where there are several.
	Recovery *Call `json:"recovery,omitempty"`
	// Notes say what else bears on the answer, and what could not be checked.
	Notes []string `json:"notes,omitempty"`
}

// Cause is one reason why a run failed or does not go on.
type Cause struct {
	// DAGID and RunID are set in an upstream cause.
	DAGID string `json:"dag_id,omitempty"`
	RunID string `json:"dag_run_id,omitempty"`

	TaskID      string   `json:"task_id,omitempty"` // empty for a cause outside any task
	MapIndex    *int     `json:"map_index,omitempty"`
	MapIndexes  []int    `json:"map_indexes,omitempty"`      // all that failed alike; the rest describes MapIndex
	MoreIndexes int      `json:"more_map_indexes,omitempty"` // left out of MapIndexes for size
	Try         int      `json:"try_number,omitempty"`
	State       string   `json:"state,omitempty"` // unless it is "failed"
	Category    Category `json:"category"`
	// SameAs names the task of an earlier cause that failed alike, and has the details.
	SameAs string `json:"same_as,omitempty"`
	// Error is the cause in one line.
	Error string `json:"error,omitempty"`
	// Uncertain means that Error is only the likeliest of the lines in Evidence.
	Uncertain bool `json:"uncertain,omitempty"`
	// LogIncomplete means that Airflow could not give the end of the log.
	LogIncomplete bool `json:"log_incomplete,omitempty"`
	// Variants are the errors of other map indexes, where they differ by a value.
	Variants     []string     `json:"variants,omitempty"`
	Exception    *Exception   `json:"exception,omitempty"`
	Location     *Location    `json:"location,omitempty"`
	Evidence     []string     `json:"evidence,omitempty"`
	EarlierTries []EarlierTry `json:"earlier_tries,omitempty"`
	// Upstream are the true causes, in other runs or DAGs, of which this one is only the result.
	Upstream []Cause `json:"upstream_causes,omitempty"`
	// Way leads from an upstream cause to the DAG that was asked about.
	Way []Step `json:"way,omitempty"`
	// Awaited is the state of what a failed trigger or sensor waited for, where that has no fault.
	Awaited  string       `json:"awaited,omitempty"`
	FailedAt airflow.Time `json:"failed_at,omitzero"`
	Owner    string       `json:"owner,omitempty"`
	// After names failed tasks upstream of this one, whose failure may have led to it.
	After    []string  `json:"after_failure_of,omitempty"`
	Blocked  int       `json:"blocked_tasks,omitempty"`
	History  *History  `json:"recent_runs,omitempty"`
	URL      string    `json:"ui_url,omitempty"`
	Recovery *Recovery `json:"recovery,omitempty"`

	// Fingerprint is equal for failures that differ only in numbers, ids and paths,
	// in any DAG and on either version of Airflow. It may change between releases.
	Fingerprint string `json:"-"`

	instance    airflow.TaskInstance
	runState    string   // of an upstream cause
	wait        *wait    // of a failed trigger or sensor
	frames      []frame  // the user's, innermost last
	lastWords   []string // the end of the task's output
	judged      bool     // Error was picked from the output, or might have been
	mixed       bool     // Error names an exception and the swallowed error before it
	precedent   precedent
	failsAlways bool   // the task failed in all of several recent runs
	saved       bool   // the log came from a file, and not from Airflow
	exitCode    string // set when Error is from the output of a child process
}

// Kinds of cause that lie between runs or DAGs.
const (
	Upstream      Category = "upstream"
	NoSuchRun     Category = "no_such_run"
	Deadlock      Category = "deadlock"
	TriggererDown Category = "triggerer_down"
)

// A Step is one that waits, on the way from a cause to its result.
type Step struct {
	DAGID  string `json:"dag_id"`
	RunID  string `json:"dag_run_id,omitempty"`
	TaskID string `json:"task_id,omitempty"` // with the index of a mapped task
	Link   Link   `json:"link"`
	Asset  string `json:"asset,omitempty"`
	Pool   string `json:"pool,omitempty"`
}

// A Link is the reason why a Step waits for what comes before it.
type Link string

// The links.
const (
	ByChild    Link = "triggered_run" // it waits for the run that it triggered
	BySensor   Link = "sensor"
	ByAsset    Link = "asset"
	ByTrigger  Link = "trigger" // it waits to be triggered
	ByPast     Link = "depends_on_past"
	ByPool     Link = "pool"
	ByRunLimit Link = "max_active_runs"
)

func (s Step) waiter() string { return strings.TrimSuffix(s.DAGID+"."+s.TaskID, ".") }

func (s Step) String() string {
	switch s.Link {
	case ByChild:
		return s.waiter() + " (which triggered that run)"
	case BySensor:
		return s.waiter() + " (a sensor)"
	case ByAsset:
		return s.waiter() + " (scheduled on " + s.Asset + ")"
	case ByTrigger:
		return s.waiter() + " (triggered from there)"
	case ByPool:
		return s.waiter() + " (pool '" + s.Pool + "')"
	}
	if s.RunID == "" {
		return fmt.Sprintf("%s (%s)", s.waiter(), s.Link)
	}
	return fmt.Sprintf("%s in run '%s' (%s)", s.waiter(), s.RunID, s.Link)
}

// Unusual is a task that is slow in one run, or flaky in several.
type Unusual struct {
	TaskID string `json:"task_id"`
	RunID  string `json:"dag_run_id,omitempty"`
	// Kind is slow (twice its usual time, the upper quartile of at least three runs) or flaky (retried in two of ten runs).
	Kind   string `json:"kind"`
	Detail string `json:"detail"`

	excess time.Duration
}

const (
	slow  = "slow"
	flaky = "flaky"
)

// RefersTo reports whether c leaves its details to first, which failed alike.
func (c Cause) RefersTo(first Cause) bool {
	return c.SameAs != "" && c.SameAs == first.TaskID && c.Fingerprint == first.Fingerprint
}

// Exception is an error and what led to it.
type Exception struct {
	Type    string `json:"type"`
	Message string `json:"message,omitempty"`
	// CausedBy is "raise from", "Caused by", or the error of the child process whose exit this reports.
	CausedBy *Exception `json:"caused_by,omitempty"`
	// WhileHandling was being handled when this one was raised.
	WhileHandling *Exception   `json:"while_handling,omitempty"`
	Members       []*Exception `json:"members,omitempty"` // of an exception group
}

// Location is a place in the user's own code.
type Location struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"`
	// Source is a few numbered lines, with ">" after the number of Line.
	Source []string `json:"source,omitempty"`
	// SourceIs says which text Source is from, unless it is known to be the text that ran.
	SourceIs string `json:"source_is,omitempty"`
	// CalledFrom is the place in the DAG's file, when File is another.
	CalledFrom string `json:"called_from,omitempty"`
}

// EarlierTry is how a try before the one described ended.
type EarlierTry struct {
	Try   int    `json:"try_number"`
	Same  bool   `json:"same,omitempty"`
	Error string `json:"error,omitempty"`
}

// History is how a task did in the DAG's other recent runs.
type History struct {
	Checked int `json:"checked"`
	Failed  int `json:"failed"`
	Retried int `json:"retried,omitempty"` // succeeded, but not at the first try

	LastGood *RunMark `json:"last_good,omitempty"`
	FirstBad *RunMark `json:"first_bad,omitempty"`
	// Changes and SourceDiff are how FirstBad differs from LastGood.
	Changes     []string `json:"changes,omitempty"`
	SourceDiff  []string `json:"source_diff,omitempty"`
	NotCompared string   `json:"not_compared,omitempty"`
}

// RunMark names a run, and its time.
type RunMark struct {
	RunID   string       `json:"dag_run_id"`
	Started airflow.Time `json:"started,omitzero"`
}

// Recovery is the smallest step that gets the run going again.
type Recovery struct {
	RetryHelps Outlook `json:"retry_helps"`
	// RetryBasis is the evidence for RetryHelps, unless that is unknown.
	RetryBasis string `json:"retry_basis,omitempty"`
	Advice     string `json:"advice"`
	*Call             // nil where no tool can do it
}

// Outlook says whether running the task again, with nothing changed, is likely to work.
type Outlook string

// The outlooks.
const (
	Likely   Outlook = "likely"
	Unlikely Outlook = "unlikely"
	Unsure   Outlook = "unknown"
)

// Call is a tool call that is ready to send.
type Call struct {
	Tool      string    `json:"tool"`
	Arguments Arguments `json:"arguments"`
}

// Arguments are those of a Call.
type Arguments struct {
	Instance          string   `json:"instance"`
	DAGID             string   `json:"dag_id,omitempty"`
	Since             string   `json:"since,omitempty"`
	WaitSeconds       int      `json:"wait_seconds,omitempty"`
	RunID             string   `json:"dag_run_id,omitempty"`
	TaskIDs           []string `json:"task_ids,omitempty"`
	MapIndex          *int     `json:"map_index,omitempty"`
	IncludeDownstream bool     `json:"include_downstream,omitempty"`
	OnlyFailed        *bool    `json:"only_failed,omitempty"`
	DryRun            *bool    `json:"dry_run,omitempty"`
}

// The tools that a recovery calls.
const (
	ClearTool   = "airflow_clear_task_instances"
	RecoverTool = "airflow_recover"
	UnpauseTool = "airflow_unpause_dag"
)
