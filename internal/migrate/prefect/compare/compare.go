// Package compare tells whether a Prefect flow has the structure of an Airflow DAG.
//
// It pairs the DAG's tasks with the flow's steps, then holds each way through the
// flow against what Airflow would do: when all goes well, for each choice of each
// branch, and when each task fails. Order that the flow adds is no difference.
// Every argument, option and condition on either side must then be found on the
// other. The code of a task is compared only if it decides what runs.
//
// Both verdicts are claims. Whatever was not followed turns Match into Unknown,
// and also Differs if the missing part could be there.
//
// # What is compared
//
//   - Arguments, by name, or by position if the parameters were only renamed. One that the call does not pass counts as the
//     task's code.
//   - Dates and params, by the values that the flow works out from its defaults and from a sample date in a parameter named
//     logical_date, execution_date or ds.
//   - Mapping, as one call for each item of the cross product, or a map or loop over the very result.
//   - A branch's callable, as the same code or the same conditions.
//
// An EmptyOperator may be left out if the order around it survives, a branch may become a plain if, and a trigger a call of
// run_deployment.
//
// These are Unknown: an incomplete graph or a SubDAG; tasks on the flow's own threads or handed to a library; a task done by a
// plain function; a finally or except that covers other failures than the trigger rule did; one flow for DAGs with different
// tasks; a dropped exit status; a change to os.environ or a module's variable; a result that the flow alters before passing it
// on; a check that the flow adds; and any other option that can change a run. Pools, outlets, how a sensor polls and blocks are
// listed as not compared. A skip raised outside the DAG's file is not seen.
package compare

import (
	"context"
	"fmt"
	"slices"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/migrate/prefect/lint"
	"dagwright/internal/reader"
)

// A Status is a verdict.
type Status string

// The verdicts.
const (
	Match   Status = "match"
	Differs Status = "differs"
	Unknown Status = "unknown"
)

// The kinds of Difference.
const (
	MissingTask     = "missing_task"
	ExtraTask       = "extra_task"
	LostOrder       = "lost_order"
	ReversedOrder   = "reversed_order"
	LostValue       = "lost_value"
	ChangedRetries  = "changed_retries"
	ChangedArgument = "changed_argument"
	ChangedItems    = "changed_items"
	ChangedTimeout  = "changed_timeout"
	Cached          = "cached"
	FailureHandling = "failure_handling"
	TriggerRule     = "trigger_rule"
	Branch          = "branch"
	Skip            = "skip"
	Crash           = "crash"
)

// Structure is the result of a comparison. Lines are those of the flow's file.
type Structure struct {
	Status       Status       `json:"status"`
	Compared     []Compared   `json:"compared"`
	MissingTasks []string     `json:"missing_tasks"`
	ExtraTasks   []string     `json:"extra_tasks"`
	Differences  []Difference `json:"differences"`
	// Unknowns say why the status is not match, or what else may differ.
	Unknowns []Reason `json:"unknowns"`
	Notes    []string `json:"notes,omitempty"`

	// Issues are faults of the flow that leave its structure as it is.
	Issues []lint.Issue `json:"-"`
	// Unchecked is what a person still has to compare.
	Unchecked []string `json:"-"`
}

// Compared is a DAG and the flow that it was held against.
type Compared struct {
	DAG  string `json:"dag_id"`
	Flow string `json:"flow"`
	// Tasks gives the line of each paired task's call.
	Tasks []Pair `json:"tasks"`
}

// A Pair is a task and the call that stands for it.
type Pair struct {
	Task string `json:"task_id"`
	Call string `json:"call"`
	Line int    `json:"line"`
}

// A Difference is something that the flow surely does otherwise.
type Difference struct {
	// Kind is missing_task, extra_task, lost_order, reversed_order, lost_value, changed_argument, changed_items,
	// changed_retries, changed_timeout, cached, failure_handling, trigger_rule, branch, skip or crash.
	Kind     string `json:"kind"`
	DAG      string `json:"dag_id"`
	Task     string `json:"task_id,omitempty"`
	Upstream string `json:"upstream,omitempty"`
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message"`
}

// A Reason is something that could not be settled.
type Reason struct {
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason"`
}

// Input is the two sides.
type Input struct {
	// DAGs are those of Read that are to be compared.
	DAGs    *dag.Collection
	Read    *reader.Result
	Program *flow.Program
	// Flow, if set, is the name or function of the one flow to use.
	Flow string
}

// NotCompared is the result for sides that could not be read.
func NotCompared(format string, args ...any) *Structure {
	s := newStructure()
	s.unknown(0, format, args...)
	return s.conclude()
}

func newStructure() *Structure {
	return &Structure{Compared: []Compared{}, MissingTasks: []string{}, ExtraTasks: []string{}, Differences: []Difference{}, Unknowns: []Reason{}}
}

func (s *Structure) unknown(line int, format string, args ...any) {
	if r := (Reason{line, fmt.Sprintf(format, args...)}); !slices.Contains(s.Unknowns, r) {
		s.Unknowns = append(s.Unknowns, r)
	}
}

func (s *Structure) conclude() *Structure {
	switch s.Status = Match; {
	case len(s.Differences) > 0:
		s.Status = Differs
	case len(s.Unknowns) > 0:
		s.Status = Unknown
	}
	return s
}

// maxTasks bounds pairing, which holds every task against every step.
const maxTasks = 2000

// Compare holds each DAG against the flow that fits it best.
func Compare(ctx context.Context, in Input) *Structure {
	s := newStructure()
	for _, u := range in.DAGs.Unknowns {
		s.unknown(0, "the DAG was not read in full (its line %d): %s", u.Line, u.Reason)
	}
	dags := slices.DeleteFunc(slices.Clone(in.DAGs.DAGs), func(d *dag.DAG) bool { return d.Parent != "" })
	if len(dags) < len(in.DAGs.DAGs) {
		s.unknown(0, "the tasks inside a SubDAG are not compared")
	}
	if len(dags) == 0 && len(in.DAGs.Unknowns) == 0 {
		s.unknown(0, "original_dag defines no DAG; are the two arguments swapped?")
	}
	if doubt := in.Program.Doubt; doubt != nil {
		s.unknown(doubt.Line, "%s", doubt.Reason)
	}
	models, ids := make([]*model, len(dags)), map[string]bool{}
	for i, d := range dags {
		models[i] = newModel(d, in.Read)
		for _, t := range d.Tasks {
			ids[t.ID], ids[leaf(t.ID)] = true, true
		}
	}
	flows := &flowSet{Input: in, ids: ids, graphs: map[flow.Flow]*flow.Graph{}}
	for _, m := range models {
		if len(m.tasks) > maxTasks {
			s.unknown(0, "the DAG %s has more than %d tasks, which is too many to compare", m.ID, maxTasks)
			continue
		}
		g := flows.choose(ctx, m, len(models) > 1)
		switch {
		case g != nil:
			c := &comparison{model: m, graph: g, program: in.Program, out: s}
			c.compare(ctx)
		case len(in.Program.Flows) > 0:
			s.unknown(0, "no one flow stands out as the counterpart of the DAG %s; choose with dag_id and flow", m.ID)
		case in.Program.Doubt == nil:
			s.Differences = append(s.Differences, Difference{Kind: MissingTask, DAG: m.ID, Message: "converted_flow defines no @flow, so none of the DAG's tasks would run"})
			for _, t := range m.Tasks {
				s.MissingTasks = append(s.MissingTasks, t.ID)
			}
		}
	}
	return s.conclude()
}
