package rehearse

import (
	"fmt"
	"slices"
	"time"
)

// A Result is the rehearsal of a project.
type Result struct {
	Flows []Flow `json:"flows"`
}

// A Status sums up a flow or a run.
type Status string

// The statuses.
const (
	// Same means that all that was compared agrees.
	Same        Status = "same"
	Differs     Status = "differs"
	NotCompared Status = "not_compared"
)

// A Flow is the rehearsal of one deployment.
type Flow struct {
	DAGID      string `json:"dag_id"`
	Deployment string `json:"deployment"`
	Entrypoint string `json:"entrypoint"`
	Form       string `json:"form,omitempty"` // plain or steps
	Status     Status `json:"status"`
	// Reason says why it has no runs: it would not load, or there is nothing to compare.
	Reason string      `json:"reason,omitempty"`
	Runs   []Rehearsal `json:"runs"`
}

// A Rehearsal is what the flow would do differently in one of Airflow's runs.
type Rehearsal struct {
	RunID       string    `json:"dag_run_id"`
	Type        string    `json:"run_type"`
	LogicalDate time.Time `json:"logical_date,omitzero"`
	Status      Status    `json:"status"`
	findings
}

type findings struct {
	// Agreed counts the dates, tasks and values that are the same.
	Agreed      int          `json:"agreed"`
	Differences []Difference `json:"differences"`
	Gaps        []Gap        `json:"not_compared"`
}

// A Kind says what differs, or was not compared.
type Kind string

// The kinds.
const (
	Date    Kind = "date"    // the run's dates, or the schedule
	Task    Kind = "task"    // whether a task runs, and how often
	Branch  Kind = "branch"  // whether it runs, where a branch or a skip decides that
	Field   Kind = "field"   // a rendered field, or an argument
	Value   Kind = "result"  // what a task returns or pushes
	Failure Kind = "failure" // the flow or a task would fail
)

// A Spot is what a finding is about.
type Spot struct {
	Kind  Kind   `json:"kind"`
	Task  string `json:"task_id,omitempty"` // with its map index
	Field string `json:"field,omitempty"`   // such as parameters.day
}

// A Difference is something that the flow would surely do otherwise.
type Difference struct {
	Spot
	Message string `json:"message"`
	Airflow string `json:"airflow,omitempty"`
	Flow    string `json:"flow,omitempty"`
}

// A Gap is something that was not compared. Airflow's record stands in for it.
type Gap struct {
	Spot
	Reason string `json:"reason"`
}

func (f *findings) differ(at Spot, format string, args ...any) {
	f.Differences = append(f.Differences, Difference{Spot: at, Message: fmt.Sprintf(format, args...)})
}

func (f *findings) leave(at Spot, format string, args ...any) {
	if gap := (Gap{at, fmt.Sprintf(format, args...)}); !slices.Contains(f.Gaps, gap) {
		f.Gaps = append(f.Gaps, gap)
	}
}

// differUnless is differ, unless there is a doubt.
func (f *findings) differUnless(doubt string, at Spot, format string, args ...any) {
	if doubt == "" {
		f.differ(at, format, args...)
	} else {
		f.leave(at, "perhaps %s, but %s", fmt.Sprintf(format, args...), doubt)
	}
}

func (f *findings) add(more *findings) {
	f.Agreed, f.Differences = f.Agreed+more.Agreed, append(f.Differences, more.Differences...)
	for _, gap := range more.Gaps {
		f.leave(gap.Spot, "%s", gap.Reason)
	}
}

func (f *findings) status() Status {
	switch {
	case len(f.Differences) > 0:
		return Differs
	case f.Agreed > 0:
		return Same
	}
	return NotCompared
}

// Count counts the flows that have a status.
func (r *Result) Count(status Status) (n int) {
	for _, f := range r.Flows {
		if f.Status == status {
			n++
		}
	}
	return n
}
