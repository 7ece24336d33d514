package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/syntax"
	"dagwright/internal/reader"
)

// Pipelines is a converted file whose flows declare their steps and then run them.
// The declarations are graphs, so they can be held against the DAGs directly.
type Pipelines struct {
	Tree *syntax.Module
	// Read has the declarations, as DAGs of Airflow's own classes.
	Read  *reader.Result
	Flows []PipelineFlow
	// ManualLines hold the calls that mark a step as not yet converted.
	ManualLines []int
	// BridgeLines hold those that bridge steps, or make stand-ins for what has no translation.
	BridgeLines []int
	// Marks are the calls of manual and bridge.
	Marks []*syntax.Call
	// NewName spells a dotted name of Airflow's and its counterpart alike, and gives "" for any other.
	NewName func(dotted string) string
	// Ignores reports whether an argument of one of Airflow's classes makes no difference to its counterpart.
	Ignores func(class, argument string) bool
}

// A PipelineFlow is a flow that runs one pipeline.
type PipelineFlow struct {
	Name     string
	Function *syntax.FunctionDef
	Run      *syntax.Call
	// Receiver is the pipeline as the call spells it.
	Receiver string
	// Pipeline is its id, and PipelineLine where it is declared, if the flow gives it by a variable.
	Pipeline     string
	PipelineLine int
}

// Compare holds each DAG against the pipeline of the same id, or against that of the named flow.
func (p *Pipelines) Compare(in Input) *Structure {
	s := newStructure()
	for _, u := range in.DAGs.Unknowns {
		s.unknown(0, "the DAG was not read in full (its line %d): %s", u.Line, u.Reason)
	}
	for _, u := range p.Read.Unknowns {
		s.unknown(u.Line, "%s", u.Reason)
	}
	for _, line := range p.ManualLines {
		s.unknown(line, "a manual step has not been converted yet")
	}
	for _, line := range p.BridgeLines {
		s.unknown(line, "what has no translation runs only from bridge/original, which was not compared")
	}
	if len(in.DAGs.DAGs) == 0 {
		s.unknown(0, "original_dag defines no DAG; are the two arguments swapped?")
	}
	for _, d := range in.DAGs.DAGs {
		i := slices.IndexFunc(p.Flows, func(f PipelineFlow) bool {
			if in.Flow != "" {
				return f.Name == in.Flow || f.Function.Name == in.Flow
			}
			return f.Pipeline == d.ID || len(p.Flows)+len(in.DAGs.DAGs) == 2
		})
		if i < 0 || len(p.Read.Find(p.Flows[i].Pipeline)) == 0 {
			s.unknown(0, "no flow was found that runs a pipeline for the DAG %s; choose with dag_id and flow", d.ID)
			continue
		}
		c := &pipelineComparison{
			Pipelines: p, model: newModel(d, in.Read), pipeline: p.Read.Find(p.Flows[i].Pipeline)[0], out: s,
			functions: map[[2]*dag.Code]bool{},
		}
		c.checkFlow(p.Flows[i])
		c.checkSteps(p.Flows[i])
	}
	return s.conclude()
}

// A pipelineComparison is of one DAG and one pipeline.
type pipelineComparison struct {
	*Pipelines
	*model
	pipeline *dag.DAG
	out      *Structure
	// functions says of each pair that has been looked at whether it is the same.
	functions map[[2]*dag.Code]bool
}

func (c *pipelineComparison) differ(kind, taskID, upstream string, line int, format string, args ...any) {
	if message := fmt.Sprintf(format, args...); c.Complete && c.pipeline.Complete {
		c.out.Differences = append(c.out.Differences, Difference{Kind: kind, DAG: c.ID, Task: taskID, Upstream: upstream, Line: line, Message: message})
	} else {
		c.out.unknown(line, "perhaps %s", message)
	}
}

func (c *pipelineComparison) checkSteps(f PipelineFlow) {
	compared := Compared{DAG: c.ID, Flow: f.Name, Tasks: []Pair{}}
	for _, step := range c.pipeline.Tasks {
		if c.Task(step.ID) == nil {
			c.out.ExtraTasks = append(c.out.ExtraTasks, step.ID)
			c.differ(ExtraTask, step.ID, "", step.Line, "the step %s is not in the DAG", step.ID)
		}
	}
	var rewritten []string
	for _, t := range c.Tasks {
		step := c.pipeline.Task(t.ID)
		if step == nil {
			c.out.MissingTasks = append(c.out.MissingTasks, t.ID)
			c.differ(MissingTask, t.ID, "", 0, "no step has the id %s", t.ID)
			continue
		}
		compared.Tasks = append(compared.Tasks, Pair{Task: t.ID, Call: step.ID, Line: step.Line})
		c.checkPlace(t, step)
		sameCode := c.checkArguments(t.ID, c.classOf(t), step.Line, t.Arguments, step.Arguments) && c.sameOwnClasses(t, step)
		if decides := c.byID[t.ID].role != ordinary || t.Sensor || t.Arguments.Get("pre_execute") != nil; decides && !sameCode {
			c.out.unknown(step.Line, "%s decides what runs, and its code is not the DAG's", t.ID)
		} else if !sameCode {
			rewritten = append(rewritten, t.ID)
		}
	}
	if !c.checkArguments("the pipeline", "airflow.DAG", c.pipeline.Line, c.Arguments, c.pipeline.Arguments) {
		rewritten = append(rewritten, "the pipeline's callbacks and macros")
	}
	// The user's own constructors take defaults too, and those are in no task's arguments.
	if len(c.out.Differences)+len(c.out.Unknowns) == 0 {
		c.checkArguments("default_args", "airflow.DAG", c.pipeline.Line, defaultArgs(c.DAG), defaultArgs(c.pipeline))
	}
	if len(rewritten) > 0 {
		c.out.Unchecked = append(c.out.Unchecked, "that the code of "+list(rewritten)+" does what it did in Airflow")
	}
	c.out.Compared = append(c.out.Compared, compared)
}

// checkPlace compares when a step runs.
func (c *pipelineComparison) checkPlace(t, step *dag.Task) {
	for _, upstream := range t.Upstream {
		if !slices.Contains(step.Upstream, upstream) {
			c.differ(LostOrder, t.ID, upstream, step.Line, "%s waits for %s in Airflow, and not here", t.ID, upstream)
		}
	}
	if t.TriggerRule != step.TriggerRule {
		c.differ(TriggerRule, t.ID, "", step.Line, "%s has the trigger rule %s here, and had %s", t.ID, step.TriggerRule, t.TriggerRule)
	} else if t.Setup != step.Setup || t.Teardown != step.Teardown {
		c.differ(TriggerRule, t.ID, "", step.Line, "%s is a setup or teardown on one side only", t.ID)
	}
	was, is := c.classOf(t), c.classOf(step)
	sameClass := cmp.Or(c.NewName(was), t.Operator) == cmp.Or(c.NewName(is), step.Operator)
	// A new edge can pass on a skip, and a new class may not branch as the old one did.
	if !sameClass || t.Mapped != step.Mapped || len(step.Upstream) > len(t.Upstream) || c.isInMappedGroup(c.DAG, t) != c.isInMappedGroup(c.pipeline, step) {
		c.out.unknown(step.Line, "%s has another kind of step, or waits for more than it did; check that it runs when it did", t.ID)
	}
}

func (*pipelineComparison) isInMappedGroup(d *dag.DAG, t *dag.Task) bool {
	return slices.ContainsFunc(d.Groups, func(g *dag.Group) bool { return g.Mapped && (t.Group == g.ID || strings.HasPrefix(t.Group, g.ID+".")) })
}

// classOf is the dotted name of a task's decorator, or of the nearest of its classes that is Airflow's.
func (*pipelineComparison) classOf(t *dag.Task) string {
	if t.Decorator != "" {
		return "airflow.decorators." + t.Decorator
	}
	i := slices.IndexFunc(t.Classes, func(class string) bool { return strings.HasPrefix(class, "airflow.") })
	if i < 0 {
		return ""
	}
	return t.Classes[i]
}

// checkFlow requires the flow to do nothing but hand its date and parameters to the pipeline.
func (c *pipelineComparison) checkFlow(f PipelineFlow) {
	line := c.Tree.File.Line(f.Function.NameSpan.Start)
	if c.pipeline.ID != c.ID {
		c.out.unknown(c.pipeline.Line, "the pipeline has another id than the DAG, which its templates and other flows may rely on")
	}
	signature := f.Function.Args
	for _, p := range slices.Concat(parametersOf(f.Function), []*syntax.Arg{signature.KwArg}) {
		if p != nil && !mentions(f.Run, p.Name) {
			c.out.unknown(line, "the flow does not hand its parameter %s to the pipeline", p.Name)
		}
	}
	if only, returns := flow.Statements(f.Function)[0].(*syntax.Return); !returns || only.Value != syntax.Expr(f.Run) || len(f.Function.Decorators) > 1 {
		c.out.unknown(line, "the flow does more than run its pipeline, and that part was not followed")
	}
	if decorator, ok := f.Function.Decorators[0].(*syntax.Call); ok {
		for _, k := range decorator.Keywords {
			if count, ok := k.Value.(*syntax.Constant); ok && k.Name == "retries" && count.Int > 0 {
				c.differ(ChangedRetries, "", "", line, flowRetries)
			} else if !isCosmetic(k.Name) {
				c.out.unknown(line, "the flow has the option %s, which was not compared", cmp.Or(k.Name, "**"))
			}
		}
	}
	if date := f.Run.Argument(0, "logical_date"); !isNone(defaultOf(f.Function, date)) {
		c.out.unknown(line, "the flow does not hand the pipeline a parameter that is None by default as its date")
	}
	if version, ok := f.Run.Argument(-1, "airflow").(*syntax.Constant); !ok || version.Int != 2 && version.Int != 3 {
		c.out.unknown(line, "it is not known which Airflow's dates and XComs the flow follows")
	} else if was := int64(c.read.Airflow); was != 0 && version.Int != was {
		c.differ(ChangedArgument, "", "", line, "the flow follows the dates and XComs of Airflow %d, and the DAG is for Airflow %d", version.Int, was)
	}
	for _, name := range []string{"params", "conf"} {
		c.checkOverrides(f, name, line)
	}
}

// checkOverrides requires each entry of params or conf to be the flow's parameter of that name, with the DAG's default.
func (c *pipelineComparison) checkOverrides(f PipelineFlow, name string, line int) {
	isRest := func(e syntax.Expr) bool {
		variable, ok := e.(*syntax.Name)
		return ok && name == "conf" && f.Function.Args.KwArg != nil && variable.ID == f.Function.Args.KwArg.Name
	}
	given := f.Run.Argument(-1, name)
	entries, isDict := given.(*syntax.Dict)
	if !isDict {
		if given != nil && !isRest(given) {
			c.out.unknown(line, "the %s that the flow hands to the pipeline was not compared", name)
		}
		return
	}
	for i, value := range entries.Values {
		key, _ := syntax.StringOf(entries.Keys[i])
		fallback := defaultOf(f.Function, value)
		want, _ := c.params(nil).Field(key)
		switch {
		case entries.Keys[i] == nil && isRest(value):
		case fallback == nil || syntax.LastName(value) != key:
			c.out.unknown(line, "the entry %s of %s is not the flow's parameter of that name", cmp.Or(key, "**"), name)
		case name == "conf" && (isNone(fallback) || syntax.LastName(fallback) == "NOT_GIVEN"):
		case agree(want, literal(fallback)) == different:
			c.differ(ChangedArgument, "", "", line, "the parameter %s has another default than the DAG's param", key)
		case agree(want, literal(fallback)) == unsure:
			c.out.unknown(line, "it is not known whether the parameter %s has the default of the DAG's param", key)
		}
	}
}

// defaultOf gives the default of the parameter that e names, or nil.
func defaultOf(function *syntax.FunctionDef, e syntax.Expr) syntax.Expr {
	for _, p := range parametersOf(function) {
		if name, ok := e.(*syntax.Name); ok && name.ID == p.Name {
			return p.Default
		}
	}
	return nil
}

func isNone(e syntax.Expr) bool {
	constant, ok := e.(*syntax.Constant)
	return ok && constant.Kind == syntax.None
}

// literal is the value of a constant, or of a list of them.
func literal(e syntax.Expr) dag.Value {
	switch e := e.(type) {
	case *syntax.List:
		list := dag.Value{Kind: dag.KindList}
		for _, item := range e.Elts {
			list.Items = append(list.Items, literal(item))
		}
		return list
	case *syntax.UnaryOp:
		if v := literal(e.Operand); e.Op == syntax.USub && (v.Kind == dag.KindInt || v.Kind == dag.KindFloat) {
			v.Text = "-" + v.Text
			return v
		}
	case *syntax.Constant:
		switch e.Kind {
		case syntax.None:
			return dag.Value{Kind: dag.KindNone}
		case syntax.True, syntax.False:
			return truth(e.Kind == syntax.True)
		case syntax.Str:
			return text(e.Str)
		case syntax.Int:
			return dag.Value{Kind: dag.KindInt, Text: fmt.Sprint(e.Int)}
		case syntax.Float:
			return dag.Value{Kind: dag.KindFloat, Text: fmt.Sprint(e.Float)}
		}
	}
	return flow.Unknown()
}
