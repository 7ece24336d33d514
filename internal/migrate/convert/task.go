package convert

import (
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/convert/support"
	"dagwright/internal/python/jinja"
	"dagwright/internal/python/syntax"
)

// argumentFindings returns what one of a task's arguments needs, and whether it blocks.
func (c *converter) argumentFindings(d *dag.DAG, t *dag.Task, step *support.Symbol, a dag.Argument) []finding {
	operator := c.result.Operator(t)
	var found []finding
	rendered, _ := operator.Templated(a.Name)
	endings := operator.TemplateExt
	if given := t.Arguments.Get("templates_exts"); given != nil {
		for _, ending := range given.Value.Items {
			endings = append(slices.Clip(endings), ending.Text)
		}
	}
	a.Value.Walk(func(v dag.Value) bool {
		if v.Kind == dag.KindString || v.Kind == dag.KindUnknown {
			found = append(found, c.scanTemplate(v.Text)...)
		}
		switch {
		case v.Kind != dag.KindString || !rendered || strings.Contains(a.Expr, "literal("):
		case slices.ContainsFunc(endings, func(e string) bool { return strings.HasSuffix(v.Text, e) }):
			found = append(found, c.useTemplate(d, v.Text, map[string]bool{})...)
		default:
			found = append(found, c.useRendered(d, a.Name, v.Text, map[string]bool{})...)
		}
		return true
	})
	// An argument that the user's constructor keeps for itself is theirs, and a mapped function's are the function's.
	common := catalog.BaseOperator().Accepts(a.Name)
	isUsers := len(operator.Own) > 0 && operator.Class != nil && (!operator.Class.Accepts(a.Name) || !operator.Received(a.Name)) && !common
	if step == nil && common { // the flow still queues, retries and limits a bridged task
		step = support.Find("steps.Step")
	}
	if step == nil || isUsers || a.Name == "**" || (t.Decorator != "" && a.Via == dag.ViaExpand) {
		return found
	}
	isRefused := operator.Class != nil && !operator.Class.Accepts(a.Name) && !operator.Class.Open() // by Airflow's class too
	for _, f := range c.checkArgument(step, a, common) {
		found = append(found, bridgeable(f, f.canBridge && !isRefused))
	}
	return found
}

// namedConnections returns the connections that a task's arguments, or its function's, name.
func namedConnections(t *dag.Task) (found []finding) {
	for _, a := range t.Arguments {
		for _, field := range append([]dag.Field{{Name: a.Name, Value: a.Value}}, a.Value.Fields...) {
			if id := field.Value; strings.HasSuffix(field.Name, "conn_id") && id.Kind == dag.KindString && !jinja.HasTags(id.Text) {
				found = append(found, needs(needConnection, id.Text))
			}
		}
	}
	return found
}

// checkArgument returns a blocker unless the class translates an argument, or can do without it.
func (c *converter) checkArgument(class *support.Symbol, a dag.Argument, common bool) []finding {
	treatment, only := class.Argument(a.Name)
	if (a.Name == "sla" || a.Name == "sla_miss_callback") && c.result.Airflow.MayHave(catalog.SLAs) && a.Value.Kind != dag.KindNone {
		return []finding{needs(needAutomation, "alerts when a run is late, in place of "+a.Name)}
	}
	if a.Name == "max_consecutive_failed_dag_runs" && !equalsLiteral(a.Value, "0") {
		return []finding{needs(needAutomation, "pauses the deployment after "+a.Value.String()+" failed runs, in place of "+a.Name)}
	}
	if a.Name == "**" { // the graph is incomplete
		return nil
	}
	if treatment == support.Translated || treatment == support.Ignored || (treatment == support.Fixed && equalsLiteral(a.Value, only)) {
		return nil
	}
	f := bridgeable(untranslatedArgument(oldName(class), a.Name), !common)
	if common {
		f.subject, f.reason = a.Name, "the argument "+a.Name+" has no translation"
	}
	switch a.Name {
	case "deadline":
		f.advice = "Use a Prefect automation that fires when the run has not completed in time."
	case "resources", "run_as_user":
		f.advice = "All steps run on the flow's worker. Set this for the whole flow, in its work pool's job variables."
	}
	return []finding{f}
}

// equalsLiteral reports whether a value is certainly a Python literal's, taking all that are false or empty as one.
func equalsLiteral(v dag.Value, literal string) bool {
	isEmpty := func(text string) bool {
		return slices.Contains([]string{"None", "False", "0", `""`, "[]", "{}", "()"}, text)
	}
	return v.Known() && (v.String() == literal || (isEmpty(v.String()) && isEmpty(literal)))
}

// stepFindings returns what follows from a task as a whole.
func (c *converter) stepFindings(t *dag.Task, step *support.Symbol) []finding {
	var found []finding
	for name, id := range step.Defaults() {
		if strings.HasSuffix(name, "conn_id") && t.Arguments.Get(name) == nil && id != "" && id != "fs_default" {
			found = append(found, needs(needConnection, id))
		}
	}
	if step.Module == "links" || step.Module == "dates" {
		found = append(found, needs(needDates, step.Name))
	}
	if command := t.Arguments.Get("bash_command"); command != nil && callsAirflow(command.Value.Text) {
		found = append(found, blocks(BlockAPI, "airflow command", "the command runs the airflow program", "Use the prefect program, or do without it."))
	}
	if callable := t.Arguments.Get("python_callable"); step.Module == "isolated" && callable != nil && callable.Value.Code != nil {
		if m, span := c.at(callable.Value.Code.Place); m != nil && (m.usesAirflow(span) || m.looksUpSecret(span)) {
			f := blocks(BlockAPI, "isolated function", "a function that runs in another environment uses Airflow or a literal secret", "Pass it the values that it needs as arguments.")
			found = append(found, bridgeable(f, !m.looksUpSecret(span)))
		}
	}
	return found
}

func alertFindings(file *dagFile, t *dag.Task) []finding {
	if !sendsAlerts(t) {
		return nil
	}
	file.supportModules = append(file.supportModules, support.AlertsModule)
	return []finding{needs(needConnection, "smtp_default")}
}

func isSet(t *dag.Task, name string) bool {
	a := t.Arguments.Get(name)
	return a != nil && !equalsLiteral(a.Value, "None")
}

func sendsAlerts(t *dag.Task) bool {
	enabled := func(name string) bool { return t.Arguments.Get(name) == nil || isSet(t, name) }
	return isSet(t, "email") && (enabled("email_on_failure") || (enabled("email_on_retry") && isSet(t, "retries")))
}

func callsAirflow(command string) bool {
	for part := range strings.FieldsFuncSeq(command, startsCommand) {
		if strings.HasPrefix(strings.TrimSpace(part), "airflow ") {
			return true
		}
	}
	return false
}

func (m *module) usesAirflow(span syntax.Span) bool {
	return slices.ContainsFunc(m.UsesIn(span), func(use *syntax.Name) bool { return m.binding(use) != nil && m.binding(use).fromAirflow })
}

func (m *module) looksUpSecret(span syntax.Span) bool {
	return slices.ContainsFunc(m.findings, func(f *finding) bool { return f.need == needSecret && span.Contains(f.span) })
}

// checkSkips blocks a branch or short circuit where releases of Airflow disagree. In 2.11 it does not
// skip copies that were made before the run began, and in 3.3 it skips nothing from inside a mapped group.
func (c *converter) checkSkips(d *dag.DAG, t *dag.Task, step *support.Symbol) []finding {
	if !step.Is("BaseBranchStep") && !step.Is("ShortCircuitStep") {
		return nil
	}
	own := mappedGroup(d, t)
	disputed := own != "" && c.result.Airflow.MayHave(catalog.MappedGroupsCannotSkip)
	for _, id := range t.Downstream {
		later := d.Task(id)
		disputed = disputed || (c.result.Airflow.MayHave(catalog.MappedCopiesEvadeSkips) && (expandsOverLiterals(later) || (own == "" && mappedGroup(d, later) != "")))
	}
	if !disputed {
		return nil
	}
	return []finding{blocks(BlockOperator, "branch over mapped tasks", "releases of Airflow differ on whether "+t.ID+" skips mapped tasks, and the flow always does",
		"Check that skipping them is what you want.")}
}

// mappedGroup returns the id of the mapped group around a task, or "".
func mappedGroup(d *dag.DAG, t *dag.Task) string {
	for id := t.Group; id != ""; {
		i := slices.IndexFunc(d.Groups, func(g *dag.Group) bool { return g.ID == id })
		if i < 0 {
			break
		} else if d.Groups[i].Mapped {
			return id
		}
		id = d.Groups[i].Parent
	}
	return ""
}

func expandsOverLiterals(t *dag.Task) bool {
	return t.Mapped && !slices.ContainsFunc(t.Arguments, func(a dag.Argument) bool {
		return a.Via == dag.ViaExpand && a.Value.Kind != dag.KindList && a.Value.Kind != dag.KindDict
	})
}

func startsCommand(r rune) bool { return strings.ContainsRune("\n;&|(`", r) }
