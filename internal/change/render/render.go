// Package render says when a DAG would run, and what its tasks' template fields would hold in one run.
//
// Templates are rendered in the interpreter that read the DAG, so the user's own macros and filters work,
// and nothing is run. What depends on the run itself, such as XCom, stays as it was written and is listed.
package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/reader"
	"dagwright/internal/taskcode"
)

const upcomingRuns = 5

// A Request says which run and tasks to show.
type Request struct {
	// Tasks are all of them if nil.
	Tasks []*dag.Task
	// Date is the logical date; by default that of the next run. If WholeDay is set, only its day counts.
	Date     time.Time
	WholeDay bool
	// Conf is a JSON object. It makes the run a manual one.
	Conf string
	Now  time.Time
	// Secrets are masked, beside those that the files show.
	Secrets []string
}

// A Result is a DAG's next runs, and its tasks in one run.
type Result struct {
	DAGID    string         `json:"dag_id"`
	Schedule string         `json:"schedule"`
	NextRuns []dag.RunDates `json:"next_runs"`
	Run      Run            `json:"run"`
	Tasks    []Task         `json:"tasks"`
	// Complete says that every field is known, and none fails.
	Complete    bool     `json:"complete"`
	Assumptions []string `json:"assumptions,omitempty"`
	Notes       []string `json:"notes,omitempty"`
}

// A Run is the one that is shown.
type Run struct {
	Type string `json:"run_type"` // scheduled or manual
	dag.RunDates

	// previous and next are the logical dates of its neighbours. These are zero, as is its interval, if not known.
	previous, next time.Time
}

// A Task is its template fields that are set.
type Task struct {
	ID       string  `json:"task_id"`
	Operator string  `json:"operator"`
	Fields   []Field `json:"fields"`
}

// Fails reports whether Airflow would fail to render some field.
func (r *Result) Fails() bool {
	return slices.ContainsFunc(r.Tasks, func(t Task) bool {
		return slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Error != "" })
	})
}

// DAG renders one of the DAGs of a result that was read with [reader.Options.Keep].
func DAG(read *reader.Result, d *dag.DAG, request Request) (*Result, error) {
	r := &Result{DAGID: d.ID, Schedule: d.Schedule.Describe(), NextRuns: []dag.RunDates{}, Tasks: []Task{}, Complete: d.Complete}
	airflow := cmp.Or(read.Airflow, catalog.Newest)
	if read.Airflow == 0 {
		r.assume(fmt.Sprintf("Airflow is at version %d; the dates differ on another, so give --airflow", airflow))
	}
	for _, assumed := range d.Assumptions {
		r.assume(assumed.Reason)
	}
	if !d.Complete {
		r.Notes = append(r.Notes, "The graph is incomplete, so tasks may be missing; dagwright graph says why.")
	}
	r.chooseRun(d, airflow, request)
	templates, err := newTemplates(read, d, airflow, r, request)
	if err != nil {
		return nil, err
	}
	tasks, index := request.Tasks, taskcode.New(read)
	if tasks == nil {
		tasks = d.Ordered()
	}
	for _, t := range tasks {
		fields := templates.fields(index.Task(d, t))
		r.Tasks = append(r.Tasks, Task{t.ID, t.Kind(), fields})
		r.Complete = r.Complete && !slices.ContainsFunc(fields, func(f Field) bool { return f.Error != "" || f.NotKnown != nil })
	}
	return r, nil
}

func (r *Result) assume(reasons ...string) {
	for _, reason := range reasons {
		if !slices.Contains(r.Assumptions, reason) {
			r.Assumptions = append(r.Assumptions, reason)
		}
	}
}

func (r *Result) chooseRun(d *dag.DAG, airflow catalog.Version, request Request) {
	timetable, err := d.Timetable(airflow)
	isKnown := err == nil || errors.Is(err, dag.ErrNoClock)
	if !isKnown {
		r.Notes = append(r.Notes, fmt.Sprintf("The DAG's runs and their data intervals are not known: %v.", err))
	}
	if timetable != nil {
		if d.Schedule.Assumed {
			r.assume("the schedule is the default of a setting that is not given")
		}
		for run := range timetable.Upcoming(request.Now) {
			if r.NextRuns = append(r.NextRuns, run); len(r.NextRuns) == upcomingRuns {
				break
			}
		}
	}
	from, until := request.Date, request.Date.Add(time.Nanosecond)
	switch year, month, day := from.Date(); {
	case request.WholeDay:
		from = time.Date(year, month, day, 0, 0, 0, 0, time.UTC) // ds is the day in UTC
		until = from.AddDate(0, 0, 1)
	case from.IsZero() && len(r.NextRuns) == 0:
		from, until = request.Now.UTC().Truncate(time.Second), time.Time{}
	case from.IsZero():
		from, until = r.NextRuns[0].LogicalDate, r.NextRuns[0].LogicalDate.Add(time.Nanosecond)
	}
	r.Run = Run{"manual", timetable.Manual(from), from, from}
	if !isKnown {
		r.Run.IntervalStart, r.Run.IntervalEnd = time.Time{}, time.Time{}
	}
	if timetable == nil || request.Conf != "" {
		return
	}
	for run := range timetable.Runs(from) {
		if r.Run.Type == "scheduled" {
			r.Run.next = run.LogicalDate
			break
		} else if !run.LogicalDate.Before(until) {
			break
		}
		r.Run = Run{Type: "scheduled", RunDates: run}
		if timetable.ByInterval {
			r.Run.previous = timetable.Previous(run.LogicalDate)
		}
	}
	if r.Run.Type == "manual" {
		r.Notes = append(r.Notes, "No scheduled run has that logical date, so this is a run that is triggered with it.")
	}
}
