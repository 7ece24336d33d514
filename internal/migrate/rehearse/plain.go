package rehearse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/prose"
	"dagwright/internal/python/eval"
)

// plain is a flow in which Prefect schedules the tasks.
type plain struct {
	program *flow.Program
	flow    flow.Flow
	env     map[string]string
}

func findPlain(program *flow.Program, function string, env map[string]string, dagID *string) (player, error) {
	i := slices.IndexFunc(program.Flows, func(f flow.Flow) bool { return f.Function == function })
	if i < 0 && program.Doubt != nil {
		return nil, fmt.Errorf("the flow %s was not found: line %d: %s", function, program.Doubt.Line, program.Doubt.Reason)
	} else if i < 0 {
		return nil, fmt.Errorf("the file has no flow %s", function)
	}
	*dagID = program.Flows[i].Name
	return &plain{program, program.Flows[i], env}, nil
}

func (*plain) secrets() []string { return nil }

// play goes through the flow in each way that its unknown conditions allow, and takes the one nearest to Airflow's run.
func (p *plain) play(ctx context.Context, r *record, parameters map[string]json.RawMessage, f *findings) {
	ids := map[string]bool{}
	for id := range r.copies {
		ids[id] = true
	}
	graph := p.program.Replay(ctx, p.flow, ids, flow.Replay{Due: r.due(), Env: p.env, NewCast: func() flow.Cast {
		return &cast{record: r, parameters: parameters, started: map[string]int{}}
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
		f.Agreed, f.Differences, f.Gaps = f.Agreed+nearest.Agreed, append(f.Differences, nearest.Differences...), append(f.Gaps, nearest.Gaps...)
	}
}

// A cast ends the flow's tasks as Airflow's ended, in one way through the flow.
type cast struct {
	findings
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
}

func (c *cast) distance() int { return c.astray + len(c.Differences) }

// Start follows flowruns.dated.
func (c *cast) Start(in *eval.Interp, function *eval.Function, dated dag.Value) *eval.Args {
	a, run := &eval.Args{Keywords: keywordsFor(in, function, c.parameters)}, c.record.Run
	date := run.due()
	switch isDated := dated.Kind == dag.KindDict; {
	case isDated && !dated.Known():
		c.leave(Spot{Kind: Date}, "the arguments of dated are not known")
		date = cmp.Or(run.LogicalDate, date)
	case isDated:
		if run.isScheduled() {
			date = dateOf(dated, date)
		}
		c.date(run, "logical_date", date, run.LogicalDate)
		first, _ := dated.Field("start_date")
		if start, _ := (&dag.DAG{Arguments: dag.Arguments{{Name: "start_date", Value: first}}}).Date("start_date"); first.Text != "" && date.Before(start) {
			return nil
		}
	case run.isScheduled() || !declares(function, "logical_date"):
		return a
	}
	a.Keywords = append(a.Keywords, eval.Keyword{Name: "logical_date", Value: pendulumAt(in, date)})
	return a
}

// dateOf gives the logical date of the run that is due at a time.
func dateOf(dated dag.Value, due time.Time) time.Time {
	expression, _ := dated.Field("cron")
	zone, _ := dated.Field("timezone")
	if timetable := cronTimetable(expression.Text, zone.Text); timetable != nil {
		return timetable.Previous(due)
	}
	units := map[string]time.Duration{"weeks": 7 * 24 * time.Hour, "days": 24 * time.Hour, "hours": time.Hour, "minutes": time.Minute, "seconds": time.Second}
	for _, f := range dated.Fields {
		count, _ := strconv.ParseFloat(f.Value.Text, 64) // only those of a unit are numbers
		due = due.Add(-time.Duration(count * float64(units[f.Name])))
	}
	return due
}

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

// Perform compares a task's arguments and result. The flow goes on with its own result if that is known, and else with Airflow's.
func (c *cast) Perform(in *eval.Interp, call flow.Invocation) (result eval.Value, state flow.State) {
	id, ti := c.pair(call.Step)
	if id == "" {
		c.strangers = append(c.strangers, call.Label())
	} else if ti != nil && !ti.ran() {
		c.surplus = append(c.surplus, ti)
	}
	hasRecord := ti != nil && ti.ran() && !call.Repeated
	v, err := in.Apart(func() eval.Value {
		var o outcome
		if call.Body != nil {
			o = evaluate(in, call.Body, call.Args, nil)
		}
		if isCertain(o.value) {
			result = in.Call(in.Attr(in.Import("copy"), "deepcopy"), o.value)
		}
		if !hasRecord {
			return nil
		}
		c.Agreed++
		compared := comparison{findings: &c.findings, in: in}
		compared.arguments(c.record, ti, call, o)
		if roleOf(ti.Operator) == ordinary && strings.Contains(ti.Operator, "Python") && call.Body != nil {
			if compared.ending(ti, o); o.value != nil && ti.State == dag.Success {
				compared.pushed(c.record, ti, returnValue, o.value)
			}
		}
		if result == nil && roleOf(ti.Operator) == ordinary {
			result = cmp.Or[eval.Value](c.record.xcom(in, ti, returnValue), eval.None)
		}
		return nil
	})
	if unknown, ok := v.(*eval.Unknown); ok && hasRecord {
		c.leave(Spot{Kind: Field, Task: ti.name()}, "it depends on %s", unknown.Origin.Reason)
	} else if err != nil && hasRecord {
		c.leave(Spot{Kind: Field, Task: ti.name()}, "it stops at %s", err.Message)
	}
	switch {
	case ti != nil && ti.State == dag.Failed:
		c.sawFailure = true
		return nil, flow.Failed
	case ti != nil && ti.skippedItself():
		return nil, flow.NotReady // nothing that waits for it starts
	}
	return result, flow.Completed
}

func isCertain(v eval.Value) bool {
	certain := v != nil && eval.OriginOf(v) == nil
	eval.Reach(v, func(part eval.Value) bool {
		_, isUnknown := part.(*eval.Unknown)
		certain = certain && !isUnknown
		return certain
	})
	return certain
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
