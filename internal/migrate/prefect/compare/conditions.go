package compare

import (
	"cmp"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
)

// A runSet has a byte for each task: whether it runs, or that it is not looked at.
type runSet string

// setOf covers the paired tasks that do work, and of those only the ones in within, if it is given.
func (c *comparison) setOf(ran func(*task) bool, within map[string]bool) runSet {
	set := make([]byte, len(c.tasks))
	for i, t := range c.tasks {
		switch {
		case len(c.steps[t]) == 0 || t.isEmpty() || within != nil && !within[t.ID]:
			set[i] = '-'
		case ran(t):
			set[i] = '1'
		default:
			set[i] = '0'
		}
	}
	return runSet(set)
}

func (c *comparison) inFlow(run *flow.Run, within map[string]bool) runSet {
	calls := c.started(run)
	return c.setOf(func(t *task) bool { return len(calls[t]) > 0 }, within)
}

func (c *comparison) inAirflow(o outcome, within map[string]bool) runSet {
	return c.setOf(func(t *task) bool { return o.ran[t.index] }, within)
}

// only lists the tasks that run in a and not in b.
func (c *comparison) only(a, b runSet) (tasks []*task) {
	for i, t := range c.tasks {
		if a[i] == '1' && b[i] == '0' {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// nearest returns the set that is most like want.
func (c *comparison) nearest(want runSet, sets []runSet) runSet {
	distance := func(s runSet) int { return len(c.only(s, want)) + len(c.only(want, s)) }
	return slices.MinFunc(sets, func(a, b runSet) int { return distance(a) - distance(b) })
}

// varies reports whether the flow runs different tasks downstream of t from one run to another.
func (c *comparison) varies(t *task) bool {
	within := c.below(t)
	first := c.inFlow(c.runs[0], within)
	return slices.ContainsFunc(c.runs, func(run *flow.Run) bool { return c.inFlow(run, within) != first })
}

// checkConditions requires that the flow can do what each branch and skip can, and nothing else.
func (c *comparison) checkConditions() {
	likely, _ := c.outcomes(false)
	possible, complete := c.outcomes(true)
	if !complete {
		c.out.unknown(0, "the DAG's branches and skips can go more than %d ways", maxOutcomes)
		return
	}
	before := len(c.differences)
	for _, t := range c.tasks {
		if t.role != ordinary && (len(c.steps[t]) > 0 || !t.Is("LatestOnlyOperator")) {
			c.checkCounterpart(t, likely)
		}
		if t.Sensor && len(t.down) > 0 {
			c.checkPolling(t)
		}
	}
	sets := make([]runSet, len(possible))
	for i, o := range possible {
		sets[i] = c.inAirflow(o, nil)
	}
	if len(c.differences) == before {
		c.checkDecisions(possible, sets)
	}
	if len(c.differences) == before {
		c.checkNothingElse(sets)
	}
	if !c.isConverted && strings.Count(c.source(), "AirflowSkipException") > 1 && !slices.ContainsFunc(c.tasks, func(t *task) bool { return strings.Contains(t.source(), "AirflowSkipException") }) {
		c.out.unknown(0, "the DAG raises AirflowSkipException outside a task's callable; check that the flow holds back the same tasks")
	}
}

func (c *comparison) checkCounterpart(t *task, likely []outcome) {
	within := c.below(t)
	var have []runSet
	for _, run := range c.runs {
		if len(c.steps[t]) == 0 || len(c.started(run)[t]) > 0 {
			have = append(have, c.inFlow(run, within))
		}
	}
	for _, p := range t.picks(false) {
		var want []runSet
		for _, o := range likely {
			if picked, ok := o.picks[t]; ok && picked.equals(p) {
				want = append(want, c.inAirflow(o, within))
			}
		}
		if len(want) == 0 || len(have) == 0 || slices.ContainsFunc(want, func(set runSet) bool { return slices.Contains(have, set) }) {
			continue
		}
		message := "when " + t.event(p) + ", " + c.contrast(want[0], c.nearest(want[0], have))
		if t.role == brancher && !t.choicesKnown && c.varies(t) || c.handsOn(t) {
			c.out.unknown(c.line(t), "it seems that %s", message)
		} else {
			c.differ(t.differenceKind(), t, nil, c.line(t), "%s", message)
		}
		return
	}
}

func (t *task) differenceKind() string {
	if t.role == brancher {
		return Branch
	}
	return Skip
}

// event puts a pick into words.
func (t *task) event(p pick) string {
	switch {
	case t.role == brancher:
		return t.ID + " follows " + cmp.Or(ids(p.follow), "nothing")
	case p.stop:
		return t.ID + " skips what follows it"
	}
	return t.ID + " lets the run go on"
}

// handsOn reports whether every child of t is given its result, and so may hold itself back.
func (c *comparison) handsOn(t *task) bool {
	calls := c.started(c.runs[0])
	return !c.varies(t) && !slices.ContainsFunc(t.down, func(child *task) bool {
		return len(calls[child]) == 0 || !c.takes(calls[child][0], t)
	})
}

func (c *comparison) contrast(airflow, prefect runSet) string {
	var parts []string
	if tasks := c.only(prefect, airflow); len(tasks) > 0 {
		parts = append(parts, "Airflow skips "+ids(tasks)+" and the flow does not")
	}
	if tasks := c.only(airflow, prefect); len(tasks) > 0 {
		parts = append(parts, "Airflow runs "+ids(tasks)+" and the flow does not")
	}
	return strings.Join(parts, "; ")
}

// checkNothingElse looks for runs of the flow that no run of the DAG is like.
func (c *comparison) checkNothingElse(sets []runSet) {
	for _, run := range c.runs {
		got := c.inFlow(run, nil)
		if !run.Defaults || slices.Contains(sets, got) {
			continue
		}
		want := c.nearest(got, sets)
		odd := slices.Concat(c.only(got, want), c.only(want, got))[0]
		switch {
		case len(run.Conditions) > 0:
			c.out.unknown(c.line(odd), "if %s, %s", when(run.Conditions), c.contrast(want, got))
		case odd.TriggerRule != "all_success" && got[odd.index] == '1':
			c.differ(TriggerRule, odd, nil, c.line(odd), "%s has the trigger rule %s, but here it runs when nothing failed", odd.ID, odd.TriggerRule)
		default:
			c.differ(Skip, odd, nil, c.line(odd), "when nothing fails and parameters have their defaults, %s", c.contrast(want, got))
		}
		return
	}
}

// leaveSkipsToRunner holds each task's trigger rule against allow_skip. The task runner then spreads a skip as Airflow does.
func (c *comparison) leaveSkipsToRunner() {
	for _, run := range c.graph.Runs {
		started := c.started(run)
		for _, t := range c.tasks {
			calls := started[t]
			if len(calls) == 0 {
				continue
			} else if t.role == skipper {
				t.role = ordinary
			}
			joinsBranch := t.TriggerRule == dag.NoneFailedMinOneSuccess
			if len(t.up) > 0 && !joinsBranch && calls[0].DespiteSkips != (t.TriggerRule == dag.NoneFailed) {
				c.differ(Skip, t, nil, calls[0].Line, "%s has the trigger rule %s in Airflow; allow_skip stands for none_failed", t.ID, t.TriggerRule)
			}
		}
	}
}
