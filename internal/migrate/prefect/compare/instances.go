package compare

import (
	"slices"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/flow"
	"dagwright/internal/python/syntax"
)

// maxInstances is Airflow's default for max_map_length.
const maxInstances = 1024

// An instance is what Airflow gives to a task, or to one index of a mapped task.
type instance struct {
	// arguments are those of the task's callable, or of its operator if it has none. Some have no name.
	arguments []dag.Field
	// settings are the other arguments of an operator that has a callable.
	settings []dag.Field
}

// instances lists one for a task that is not mapped, and one for all the items of a list whose length is not known.
func (c *comparison) instances(t *task) (all []instance, known bool) {
	var fixed []dag.Field
	for _, a := range t.Arguments {
		if a.Via != dag.ViaExpand && (catalog.BaseOperator().Accepts(a.Name) || a.Name == "python_callable") {
			continue
		}
		if a.Via == dag.ViaExpand {
			fixed = append(fixed, dag.Field{Name: a.Name, Value: flow.EachOf(c.received(t, a.Value, false))})
			continue
		}
		rendered := false
		if operator := c.read.Operator(t.Task); operator != nil {
			rendered, _ = operator.Templated(a.Name)
		}
		fixed = append(fixed, dag.Field{Name: a.Name, Value: c.received(t, a.Value, rendered)})
	}
	combinations, known := expand(t.spread(fixed))
	for _, fields := range combinations {
		all = append(all, t.sorted(t.spread(fields)))
	}
	return all, known
}

// spread opens op_args, op_kwargs and the mapping of expand_kwargs, where they are known.
func (t *task) spread(fields []dag.Field) (spread []dag.Field) {
	for _, f := range fields {
		switch isMapping := f.Name == "**" || f.Name == "op_kwargs"; {
		case f.Value.Doubt != nil && f.Value.Doubt.Kind != dag.DoubtAssumed:
			spread = append(spread, f)
		case isMapping && f.Value.Kind == dag.KindDict:
			spread = append(spread, t.spread(f.Value.Fields)...)
		case f.Name == "op_args" && f.Value.Kind == dag.KindList:
			names := t.parameters()
			for i, item := range f.Value.Items {
				if spread = append(spread, dag.Field{Value: item}); i < len(names) {
					spread[len(spread)-1].Name = names[i]
				}
			}
		case f.Value.Kind != dag.KindNone || f.Name != "op_args" && f.Name != "op_kwargs":
			spread = append(spread, f)
		}
	}
	return spread
}

// sorted tells the arguments of a callable from those of its operator.
func (t *task) sorted(fields []dag.Field) (in instance) {
	for _, f := range fields {
		a := t.Arguments.Get(f.Name)
		isOperators := a != nil && (a.Via != dag.ViaExpand || t.Decorator == "") && !slices.Contains([]string{"op_args", "op_kwargs", "**"}, f.Name)
		if t.hasCallable() && isOperators && !slices.Contains(t.parameters(), f.Name) {
			in.settings = append(in.settings, f)
		} else {
			in.arguments = append(in.arguments, f)
		}
	}
	return in
}

// expand makes the cross product of the lists that are mapped over, as Airflow does.
func expand(fields []dag.Field) (combinations [][]dag.Field, known bool) {
	combinations, uncounted := [][]dag.Field{nil}, 0
	for _, f := range fields {
		values := []dag.Value{f.Value}
		if isEach(f.Value) {
			if over := f.Value.Items[0]; over.Kind == dag.KindList && (over.Doubt == nil || over.Doubt.Kind == dag.DoubtAssumed) {
				values = over.Items
			} else {
				uncounted++
			}
		}
		if len(combinations)*len(values) > maxInstances {
			return nil, false
		}
		var next [][]dag.Field
		for _, before := range combinations {
			for _, v := range values {
				next = append(next, append(slices.Clip(before), dag.Field{Name: f.Name, Value: v}))
			}
		}
		combinations = next
	}
	return combinations, uncounted <= 1
}

func isEach(v dag.Value) bool { return v.Kind == dag.KindObject && v.Text == flow.Each }

func (t *task) hasCallable() bool { return t.Arguments.Get("python_callable") != nil }

// parameters are the names of the callable's, in order.
func (t *task) parameters() (names []string) {
	if t.function == nil {
		return nil
	}
	for _, p := range parametersOf(t.function.Node) {
		names = append(names, p.Name)
	}
	return names
}

func signatureOf(function syntax.Node) *syntax.Arguments {
	if lambda, ok := function.(*syntax.Lambda); ok {
		return lambda.Args
	}
	return function.(*syntax.FunctionDef).Args
}

func parametersOf(function syntax.Node) []*syntax.Arg {
	signature := signatureOf(function)
	all := slices.Concat(signature.PosOnly, signature.Args, signature.KwOnly)
	return slices.DeleteFunc(all, func(p *syntax.Arg) bool { return p.Name == "self" || p.Name == "cls" })
}

// instanceSteps are a mapped task's steps in the run that has most of them.
func (c *comparison) instanceSteps(t *task) []*flow.Step {
	if steps, done := c.mappedSteps[t]; done {
		return steps
	}
	var most []*flow.Step
	for _, run := range c.runs {
		var steps []*flow.Step
		for _, call := range run.Calls {
			if c.owner[call.Step] == t {
				steps = append(steps, call.Step)
			}
		}
		if len(steps) > len(most) && (run.Defaults || most == nil) {
			most = steps
		}
	}
	if most == nil {
		most = c.steps[t]
	}
	c.mappedSteps[t] = most
	return most
}
