package check

import (
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
)

const groupResults = "group_results"

// findGroupResults finds the tasks that are given the results of a mapped group from outside it. Airflow 2 always passed a
// list. Airflow 3 pulls them by the task's id, and so passes the one value of a group that ran once.
func (c *crossing) findGroupResults() {
	for t := range c.tasks() {
		if !c.isOld(t.DAG) || !slices.ContainsFunc(t.DAG.Groups, func(g *dag.Group) bool { return g.Mapped }) {
			continue
		}
		for _, a := range t.Arguments {
			a.Value.Walk(func(v dag.Value) bool {
				if v.Kind == dag.KindOutput && c.mayGatherOne(t, t.DAG.Task(v.Text)) {
					c.reportGroupResults(t, a, v)
				}
				return true
			})
		}
	}
}

func isInGroup(t *dag.Task, g *dag.Group) bool { return strings.HasPrefix(t.Group+".", g.ID+".") }

// mayGatherOne reports whether a task gathers the results of another from a mapped group, and there may be only one.
func (c *crossing) mayGatherOne(t task, source *dag.Task) bool {
	if source == nil || source.Mapped { // the results of a task that is mapped itself are still a sequence
		return false
	}
	return slices.ContainsFunc(t.DAG.Groups, func(g *dag.Group) bool {
		isGathered := g.Mapped && isInGroup(source, g) && !isInGroup(t.Task, g)
		return isGathered && (!c.runsSeveralTimes(g) || pushesResult(c.code.Task(t.DAG, source)) != surelyPushes)
	})
}

// runsSeveralTimes reports whether a group is expanded over a list that is written out, and has more than one item.
func (c *crossing) runsSeveralTimes(g *dag.Group) bool {
	f, node := c.nodeAt(g.Place)
	expand, ok := node.(*syntax.Call)
	if !ok || !strings.HasPrefix(syntax.LastName(expand.Func), "expand") {
		return false
	}
	inputs := slices.Clone(expand.Args)
	for _, k := range expand.Keywords {
		inputs = append(inputs, k.Value)
	}
	return slices.ContainsFunc(inputs, func(input syntax.Expr) bool {
		if constant := f.names().Binding(input).Value(); constant != nil {
			input = constant
		}
		list, isList := input.(*syntax.List)
		return isList && len(list.Elts) > 1
	})
}

func (c *crossing) reportGroupResults(t task, a dag.Argument, output dag.Value) {
	const message = "if the mapped group of %s runs once, Airflow 3 passes its one result here, and not a list of one"
	param := receiverOf(t, a, output)
	if param == nil || !c.alwaysReceives(t, param, output) {
		c.report(callOf(t), message+"; gather them in a task that pulls with task_ids in a list", output.Text).affects(t.DAG)
		return
	}
	function := t.Callable().Node
	f := c.byName[t.Callable().Place(function).File]
	if f == nil || f.names().Binding(param).Uses == nil || strings.Contains(f.text(function), param.Name+" = "+groupResults+"(") {
		return
	}
	found := c.report(f.at(param), message, output.Text).affects(t.DAG)
	arguments := strconv.Quote(output.Text)
	if key, ok := output.Field("key"); ok {
		arguments += ", " + strconv.Quote(key.Text)
	}
	if indent, start, hasBlock := bodyStart(f, function); hasBlock && !strings.Contains(output.Text, "<") {
		found.fix("Pull them as a list", func(e *editor) {
			edited := e.python(f.File)
			edited.Insert(start, indent+param.Name+" = "+spellExtra(edited, groupResults)+"("+arguments+")\n")
		})
	}
}

func isOutput(v, output dag.Value) bool {
	return v.Kind == dag.KindOutput && v.String() == output.String() && slices.EqualFunc(v.Fields, output.Fields, func(a, b dag.Field) bool {
		return a.Value.Text == b.Value.Text
	})
}

// receiverOf returns the parameter of a task's function that an argument gives an output to, whole, or nil.
func receiverOf(t task, a dag.Argument, output dag.Value) *syntax.Arg {
	if t.Callable() == nil || a.Via == dag.ViaExpand || strings.Contains(t.Operator, "Virtualenv") || strings.Contains(t.Operator, "External") {
		return nil
	}
	def, ok := t.Callable().Node.(*syntax.FunctionDef)
	if !ok {
		return nil
	}
	positional := slices.Concat(def.Args.PosOnly, def.Args.Args)
	for i, param := range slices.Concat(positional, def.Args.KwOnly) {
		given, _ := a.Value.Field(param.Name)
		if a.Name == "op_args" && i < min(len(positional), len(a.Value.Items)) {
			given = a.Value.Items[i]
		}
		if (a.Name == "op_args" || a.Name == "op_kwargs") && isOutput(given, output) {
			return param
		}
	}
	return nil
}

// alwaysReceives reports whether every task of the DAG's file that runs the same function gives the parameter the same output.
func (c *crossing) alwaysReceives(t task, param *syntax.Arg, output dag.Value) bool {
	if t.Callable().Place(param).File != t.DAG.File { // other files may use it too
		return false
	}
	for other := range c.tasks() {
		isSibling := other.DAG.File == t.DAG.File && other.Callable() != nil && other.Callable().Node == t.Callable().Node
		if isSibling && !slices.ContainsFunc(other.Arguments, func(a dag.Argument) bool { return receiverOf(other, a, output) == param }) {
			return false
		}
	}
	return true
}
