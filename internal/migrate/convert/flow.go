package convert

import (
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

// addFlows appends to a file the flows that run its pipelines.
func (c *converter) addFlows(file *dagFile, notPlain []string) {
	for _, flow := range file.flows {
		flow.function, flow.NotPlain = file.Fresh(identifier(flow.DAGID), "_flow"), notPlain
		file.Append("\n\n" + c.supportFlow(file, flow))
	}
	for _, statement := range file.Tree.Body {
		if guard, ok := statement.(*syntax.If); ok && file.isMainGuard(guard) && runsDAG(guard) {
			file.Remove(guard)
			file.Append(mainGuard(file.flows[0]))
		}
	}
}

func mainGuard(flow *Flow) string {
	return "\n\nif __name__ == \"__main__\":\n    " + flow.function + "()\n"
}

func runsDAG(guard *syntax.If) (found bool) {
	syntax.Inspect(guard, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.Call); ok {
			found = found || slices.Contains([]string{"test", "cli", "run", "clear"}, syntax.LastName(call.Func))
		}
		return !found
	})
	return found
}

func (c *converter) supportFlow(file *dagFile, flow *Flow) string {
	pipeline := c.pipelineOf(file, flow.DAG)
	var text strings.Builder
	if len(flow.Manual) > 0 {
		text.WriteString("# TODO(migration): remove each of these calls once its step is converted. MIGRATION.md has advice.\n")
		for _, same := range groupBy(flow.Manual, func(step ManualStep) [2]any { return [2]any{step.Reason, step.TaskID == ""} }) {
			var ids []string
			for _, step := range same {
				ids = append(ids, taskLiteral(step.TaskID))
			}
			if ids = slices.Compact(ids); len(ids) > 1 {
				ids = []string{listOf(ids)}
			}
			text.WriteString(wrapped("", pipeline+".manual", []string{ids[0], quote(same[0].Reason)}, ""))
		}
		text.WriteString("\n\n")
	}
	if text.WriteString(bridgeCalls(pipeline, flow)); len(flow.Bridged) > 0 {
		file.supportModules = append(file.supportModules, support.BridgeModule)
	}

	options := []string{"name=" + quote(flowName(flow.DAGID)), "log_prints=True"}
	signature := []string{"logical_date: " + file.Spell("datetime", "datetime") + " | None = None"}
	var params, conf []string
	declared := c.parameters(flow)
	open := has(flow.reached, needConf) || has(flow.reached, needParams)
	for _, p := range declared {
		if identifier(p.name) != p.name || slices.Contains([]string{"logical_date", "conf", "return_state", "wait_for", strings.Split(pipeline, ".")[0]}, p.name) {
			open = true
			continue
		}
		if len(signature) == 1 {
			// Prefect would turn 2 into 2.0 for a float. The pipeline checks values as Airflow did.
			options, signature = append(options, "validate_parameters=False"), append(signature, "*")
		}
		entry := quote(p.name) + ": " + p.name
		if p.literal == "" {
			signature, conf = append(signature, p.name+": "+p.annotation+" = "+file.spellSupport("params.NOT_GIVEN")), append(conf, entry)
		} else {
			signature, params = append(signature, p.name+": "+p.annotation+" = "+p.literal), append(params, entry)
		}
	}
	arguments := []string{"logical_date", "airflow=" + strconv.Itoa(int(flow.airflow))}
	if params != nil {
		arguments = append(arguments, "params="+dictionary(params))
	}
	if open {
		signature = append(signature, "**conf: object")
	}
	if open && conf == nil {
		arguments = append(arguments, "conf=conf")
	} else if open {
		arguments = append(arguments, "conf="+dictionary(append(conf, "**conf")))
	} else if conf != nil {
		arguments = append(arguments, "conf="+dictionary(conf))
	}
	text.WriteString(wrapped("", "@"+file.Spell("prefect", "flow"), options, ""))
	text.WriteString(wrapped("", "def "+flow.function, signature, ":"))
	text.WriteString(wrapped("    ", "return "+pipeline+".run", arguments, ""))
	return text.String()
}

// taskLiteral spells a task's id, or None for the whole DAG.
func taskLiteral(id string) string {
	if id == "" {
		return "None"
	}
	return quote(id)
}

// listOf spells a list that is an argument of a call at the top level.
func listOf(items []string) string {
	if line := strings.Join(items, ", "); len(line) < rewrite.LineWidth-20 {
		return "[" + line + "]"
	}
	return "[\n    " + strings.Join(items, ",\n    ") + ",\n]"
}

func dictionary(entries []string) string {
	if line := strings.Join(entries, ", "); len(line) < rewrite.LineWidth-20 {
		return "{" + line + "}"
	}
	return "{\n    " + strings.Join(entries, ",\n    ") + ",\n}"
}

// pipelineOf returns an expression for a DAG's pipeline, at the end of its file.
func (c *converter) pipelineOf(file *dagFile, d *dag.DAG) string {
	if m, span := c.at(d.Place); m == file.module {
		made := m.NodeAt(span)
		if function, ok := m.Parent(made).(*syntax.FunctionDef); ok && len(file.flows) == 1 && len(m.binding(function).Uses) == 1 {
			if call, ok := m.Parent(m.binding(function).Uses[0]).(*syntax.Call); ok { // the call of a @dag function
				made = call
			}
		}
		holder := m.Parent(made)
		var target syntax.Node
		switch n := holder.(type) {
		case *syntax.ExprStmt:
			if m.Parent(n) == syntax.Node(m.Tree) {
				name := m.Fresh("dag", "_declared")
				m.Insert(n.Start, name+" = ")
				return name
			}
		case *syntax.Assign:
			target = n.Targets[0]
		case *syntax.WithItem:
			if target, holder = n.Target, m.Parent(n); n.Target == nil && m.Parent(holder) == syntax.Node(m.Tree) {
				name := m.Fresh("dag", "_declared")
				m.Insert(n.End, " as "+name)
				return name
			}
		}
		if b := m.binding(target); b != nil && len(b.Binders) == 1 && m.Parent(holder) == syntax.Node(m.Tree) {
			return b.Name
		}
	}
	return file.spellSupport("pipelines.Pipeline") + ".named(" + quote(d.ID) + ")"
}

// A parameter is one of a DAG's params.
type parameter struct {
	name, annotation string
	// literal is its default. It is empty where the flow has to know whether a value was given.
	literal string
}

func (c *converter) parameters(flow *Flow) []parameter {
	fields := setting(flow.DAG, "params").Fields
	if inherited, ok := setting(flow.DAG, "default_args").Field("params"); ok {
		fields = slices.DeleteFunc(slices.Clone(fields), func(f dag.Field) bool { _, again := inherited.Field(f.Name); return again })
		fields = append(fields, inherited.Fields...)
	}
	var all []parameter
	for _, field := range fields {
		value, kind := field.Value, dag.Value{}
		if value.Kind == dag.KindObject && bare(value.Text) == "Param" {
			kind, _ = value.Field("type")
			if len(value.Items) > 0 {
				value = value.Items[0]
			} else {
				value, _ = value.Field("default")
			}
		}
		p := parameter{name: field.Name, annotation: annotation(value, kind)}
		overridden := slices.ContainsFunc(flow.DAG.Tasks, func(t *dag.Task) bool {
			own := t.Arguments.Get("params")
			if own == nil {
				return false
			}
			_, repeats := own.Value.Field(field.Name)
			return repeats || !own.Value.Known()
		})
		if !overridden && !has(flow.reached, needConf) {
			p.literal = c.publicScalar(field.Name, value)
		}
		all = append(all, p)
	}
	return all
}

// annotation gives a parameter's type from its JSON Schema type, or else from its default.
func annotation(value, schemaType dag.Value) string {
	var names []string
	schemaType.Walk(func(v dag.Value) bool {
		name := map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict", "null": "None"}[v.Text]
		if name != "" {
			names = append(names, name)
		}
		return true
	})
	if names == nil {
		byKind := map[dag.Kind]string{dag.KindString: "str", dag.KindInt: "int", dag.KindFloat: "float", dag.KindBool: "bool", dag.KindList: "list", dag.KindDict: "dict"}
		if byKind[value.Kind] == "" {
			return "object"
		}
		return byKind[value.Kind]
	}
	if i := slices.Index(names, "None"); i >= 0 {
		names = append(slices.Delete(names, i, i+1), "None")
	}
	return strings.Join(names, " | ")
}

// scalar returns the literal for a certain, immutable value, or "".
func scalar(v dag.Value) string {
	switch {
	case v.Doubt != nil:
	case v.Kind == dag.KindString:
		return quote(v.Text)
	case v.Kind == dag.KindInt || v.Kind == dag.KindBool || v.Kind == dag.KindNone:
		return v.String()
	case v.Kind == dag.KindFloat && strings.Trim(v.Text, "-0123456789") == "":
		return v.Text + ".0"
	case v.Kind == dag.KindFloat && strings.Trim(v.Text, "+-.e0123456789") == "":
		return v.Text
	}
	return ""
}
