package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/migrate/prefect/lint"
	"dagwright/internal/prose"
)

// A comparison is of one DAG and one flow.
type comparison struct {
	*model
	*pairing
	graph   *flow.Graph
	program *flow.Program
	out     *Structure

	// runs are those that reach the end of the flow when no task fails.
	runs          []*flow.Run
	orders        map[edge]*tally
	differences   []Difference
	faults        []lint.Issue
	extra         []string
	unguarded     map[*task]bool // reported as running after a failure
	withResources []*task        // given a client or a block
	mappedSteps   map[*task][]*flow.Step
	paths         map[*task][]path
}

func (c *comparison) compare(ctx context.Context) {
	c.pairing, c.orders, c.unguarded = pairUp(c.model, c.graph), map[edge]*tally{}, map[*task]bool{}
	c.mappedSteps, c.paths = map[*task][]*flow.Step{}, map[*task][]path{}
	if c.isConverted = c.graph.Isolated; c.isConverted {
		c.leaveSkipsToRunner()
	}
	if c.selectRuns() {
		c.findFailureHandlers(ctx)
		c.checkTasks()
		for _, run := range c.runs {
			c.tallyOrder(run, nil)
		}
		c.checkResults()
		c.checkArguments()
		c.checkOptions()
		c.checkConditions()
		c.checkFailures(ctx)
		c.reportOrder()
	}
	c.publish()
}

// selectRuns reports whether any run gets through the flow.
func (c *comparison) selectRuns() bool {
	var crashes []*flow.Doubt
	for _, run := range c.graph.Runs {
		switch {
		case run.Crash != nil:
			crashes = append(crashes, run.Crash)
		case !run.Raised:
			c.runs = append(c.runs, run)
		}
	}
	for _, crash := range crashes {
		// With more than one condition, the way to a crash may be one that cannot happen.
		if crash.Effect&flow.MayHideWork == 0 && (len(c.runs) == 0 || len(c.graph.Runs) == 2) {
			c.differ(Crash, nil, nil, crash.Line, "the flow stops with %s", crash.Reason)
			break
		}
		c.out.unknown(crash.Line, "the flow may stop with %s", crash.Reason)
	}
	if len(c.runs) == 0 && len(crashes) == 0 && len(c.graph.Doubts) == 0 {
		c.out.unknown(c.graph.Flow.Line, "every way through the flow ends in a raise statement")
	}
	return len(c.runs) > 0
}

func (c *comparison) differ(kind string, t, upstream *task, line int, format string, args ...any) {
	d := Difference{Kind: kind, DAG: c.ID, Line: line, Message: fmt.Sprintf(format, args...)}
	if t != nil {
		d.Task = t.ID
	}
	if upstream != nil {
		d.Upstream = upstream.ID
	}
	if !slices.ContainsFunc(c.differences, func(o Difference) bool {
		return d.Task != "" && o.Kind == kind && o.Task == d.Task && o.Upstream == d.Upstream
	}) {
		c.differences = append(c.differences, d)
	}
}

func (c *comparison) note(format string, args ...any) {
	c.out.Notes = append(c.out.Notes, fmt.Sprintf(format, args...))
}

// publish hands over the differences, as mere suspicions if either side was not followed in full.
func (c *comparison) publish() {
	sure := c.Complete && c.program.Doubt == nil
	for _, d := range c.graph.Doubts {
		sure = sure && d.Effect&flow.MayHideWork == 0
	}
	for _, d := range c.graph.Doubts {
		if d.Effect&flow.MayHideFaults != 0 || len(c.differences) > 0 {
			c.out.unknown(d.Line, "%s", d.Reason)
		}
	}
	for _, a := range c.Assumptions {
		c.note("The DAG's graph assumes: %s", a.Reason)
	}
	for _, d := range c.differences {
		if !sure || len(c.guessed) > 0 && d.Kind != MissingTask && d.Kind != ExtraTask {
			c.out.unknown(d.Line, "it seems that %s", d.Message)
			continue
		}
		c.out.Differences = append(c.out.Differences, d)
		if d.Kind == MissingTask {
			c.out.MissingTasks = append(c.out.MissingTasks, d.Task)
		}
	}
	if sure {
		c.out.ExtraTasks, c.out.Issues = append(c.out.ExtraTasks, c.extra...), append(c.out.Issues, c.faults...)
	}
	compared := Compared{DAG: c.ID, Flow: c.graph.Flow.Name, Tasks: []Pair{}}
	for _, t := range c.tasks {
		if steps := c.steps[t]; len(steps) > 0 {
			compared.Tasks = append(compared.Tasks, Pair{t.ID, steps[0].Label(), steps[0].Line})
		}
	}
	slices.SortStableFunc(compared.Tasks, func(a, b Pair) int { return cmp.Compare(a.Line, b.Line) })
	rewritten := slices.DeleteFunc(slices.Clone(c.tasks), func(t *task) bool {
		return len(c.steps[t]) == 0 || t.isEmpty() || sameCode(t.function.code(), c.steps[t][0].Code)
	})
	if len(rewritten) > 0 {
		c.out.Unchecked = slices.Insert(c.out.Unchecked, 0, "that the code of "+ids(rewritten)+" does what it did in Airflow")
	}
	c.out.Compared = append(c.out.Compared, compared)
}

// list joins names for a message, and cuts a long list short.
func list(names []string) string { return prose.Some(names, 8) }

func ids(tasks []*task) string { return list(taskIDs(tasks)) }
