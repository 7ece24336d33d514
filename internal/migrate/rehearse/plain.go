package rehearse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"dagwright/internal/catalog"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/prose"
	"dagwright/internal/taskcode/runcontext"
)

// plain is a flow in which Prefect schedules the tasks.
type plain struct {
	program *flow.Program
	flow    flow.Flow
	request Request
}

func findPlain(program *flow.Program, function string, request Request, dagID *string) (player, error) {
	i := slices.IndexFunc(program.Flows, func(f flow.Flow) bool { return f.Function == function })
	if i < 0 && program.Doubt != nil {
		return nil, fmt.Errorf("the flow %s was not found: line %d: %s", function, program.Doubt.Line, program.Doubt.Reason)
	} else if i < 0 {
		return nil, fmt.Errorf("the file has no flow %s", function)
	}
	*dagID = program.Flows[i].Name
	return &plain{program, program.Flows[i], request}, nil
}

func (*plain) secrets() []string { return nil }

// play goes through the flow in each way that its unknown conditions allow, and takes the one nearest to Airflow's run.
func (p *plain) play(ctx context.Context, r *record, parameters map[string]json.RawMessage, f *findings) {
	ids := map[string]bool{}
	for id := range r.copies {
		ids[id] = true
	}
	graph := p.program.Replay(ctx, p.flow, ids, flow.Replay{Due: r.due(), Env: p.request.Reading.Env, NewCast: func() flow.Cast {
		return &cast{plain: p, airflow: catalog.Newest, record: r, parameters: parameters, started: map[string]int{}}
	}})
	doubt := ""
	for _, d := range graph.Doubts {
		if d.Effect&flow.MayHideWork != 0 {
			doubt = "the flow was not followed in full"
			f.leave(Spot{Kind: Task}, "line %d was not followed: %s", d.Line, d.Reason)
		}
	}
	var nearest *cast
	for _, run := range graph.Runs {
		c := run.Cast.(*cast)
		if c.conclude(run, doubt); nearest == nil || c.distance() < nearest.distance() {
			nearest = c
		}
	}
	if nearest != nil {
		f.add(&nearest.findings)
	}
}

// A cast ends the flow's tasks as Airflow's ended, in one way through the flow.
type cast struct {
	findings
	plain *plain
	// airflow is the version that the task runner follows, and run has the dates that the flow is given.
	airflow catalog.Version
	run     runcontext.Run
	// isConverted is set if the file has the task runner that convert gives.
	isConverted bool
	// task is the one that is being performed, or nil.
	task       *performance
	record     *record
	parameters map[string]json.RawMessage
	// started counts the calls that were taken for each task, and strangers names the others.
	started   map[string]int
	strangers []string
	// surplus are the task instances that it starts, and Airflow did not.
	surplus []*TaskInstance
	// astray counts the tasks that run on one side only.
	astray     int
	sawFailure bool
	// isOutsideDates is set if the flow skips the whole run.
	isOutsideDates bool
}

func (c *cast) distance() int { return c.astray + len(c.Differences) }

// pair finds the task instance that a call stands for, or gives nil. The calls of one name are its copies, or f, f__1 and so on.
func (c *cast) pair(s *flow.Step) (id string, ti *TaskInstance) {
	ids := slices.Sorted(maps.Keys(c.record.copies))
	for _, name := range append(slices.Clone(s.Names), s.Function) {
		i := slices.Index(ids, name)
		if i < 0 {
			i = slices.IndexFunc(ids, func(id string) bool { return isSameName(id, name) })
		}
		if i < 0 {
			continue
		}
		id = ids[i]
		for n := 1; c.started[id] >= len(c.record.copies[id]) && c.record.copies[fmt.Sprint(ids[i], "__", n)] != nil; n++ {
			id = fmt.Sprint(ids[i], "__", n)
		}
		if c.started[id]++; c.started[id] <= len(c.record.copies[id]) {
			ti = c.record.copies[id][c.started[id]-1]
		}
		if s.Repeated {
			c.leave(Spot{Kind: Task, Task: id}, "how often it runs is not known")
			c.started[id] = len(c.record.copies[id])
		}
		return id, ti
	}
	return "", nil
}

// conclude compares which tasks ran. A task that does nothing, or only decides, may have become the flow's own code.
func (c *cast) conclude(run *flow.Run, doubt string) {
	for _, condition := range run.Conditions {
		c.leave(Spot{Kind: Branch}, "to follow Airflow's run, it was taken that %s", condition)
	}
	if crash := run.Crash; crash != nil {
		if crash.Effect&flow.MayHideWork != 0 {
			doubt = cmp.Or(doubt, "that rests on an assumption")
		}
		c.astray++
		c.differUnless(doubt, Spot{Kind: Failure}, "the flow would fail at line %d with %s", crash.Line, crash.Reason)
		return
	}
	kind := Task
	var missing []string
	for _, id := range slices.Sorted(maps.Keys(c.record.copies)) {
		copies, started := c.record.copies[id], c.started[id]
		switch first := copies[0]; {
		case roleOf(first.Operator) != ordinary:
			kind = Branch
		case first.isEmpty():
		case started == 0 && first.wasMarked():
			c.leave(Spot{Kind: Task, Task: id}, "someone marked it in Airflow")
		case started == 0 && slices.ContainsFunc(copies, (*TaskInstance).ran):
			missing = append(missing, id)
		case started == 0:
			c.Agreed++
		case started > len(copies) || started < len(copies) && copies[started].ran():
			c.astray++
			c.differUnless(doubt, Spot{Kind: Task, Task: id}, "it would run %s; Airflow has it %s", prose.Count(started, "time"), prose.Count(len(copies), "time"))
		}
	}
	for _, ti := range c.surplus {
		c.differUnless(doubt, Spot{Kind: kind, Task: ti.name()}, "it would run; Airflow %s", ti.fate())
	}
	if len(missing) > 0 && len(c.strangers) > 0 {
		doubt = cmp.Or(doubt, "it may have another name; pair the two with .with_options(name=TASK_ID)")
	}
	if c.isOutsideDates && missing != nil {
		c.differ(Spot{Kind: Date}, "no task would run, as the date is outside the flow's start and end dates")
		return
	}
	for _, id := range missing {
		c.differUnless(doubt, Spot{Kind: kind, Task: id}, "it would not run; Airflow ran it")
	}
	for _, name := range slices.Compact(c.strangers) {
		c.differUnless(doubt, Spot{Kind: Task, Task: name}, "Airflow's run has no such task")
	}
	if c.sawFailure && !run.Failed && c.record.State == "failed" {
		c.differUnless(doubt, Spot{Kind: Failure}, "the flow would end as Completed, though a task fails; Airflow's run failed")
	}
	c.astray += len(missing) + len(c.surplus) + len(c.strangers)
}
