package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/syntax"
	"dagwright/internal/taskcode"
)

func removedContext() *Rule {
	return &Rule{
		Name: "removed-context", Severity: Error, Upgrade: true,
		Summary: "Task code, a callback or a template asks for a key of the context, or an attribute of dag, dag_run or ti, that Airflow 3 has removed.",
		Why:     "The task fails, or quietly gets a default. An error in a callback is only logged, so the alert is never sent.",
		Fix:     "Work it out from logical_date and the data interval. What came from Airflow's database needs its REST API.",
		find: across(func(c *crossing) {
			c.judgeContext(c.judgeRemoved)
			c.findOperatorXComs()
			c.findSkips()
			c.findDAGAttributes()
		}),
	}
}

func (c *crossing) judgeRemoved(use contextUse) (verdict, bool) {
	if of, member, isMember := strings.Cut(use.path, "."); isMember {
		if !isGone(catalog.Member(of, member), use.old) {
			return verdict{}, false
		}
		return c.replaceMember(use), true
	}
	if lifetime, _ := catalog.ContextKey(use.path); !isGone(lifetime, false) {
		return verdict{}, false
	}
	v := verdict{formula: c.replaceKey(use), message: "Airflow 3 has no " + use.path + " in the context"}
	switch {
	case v.key() != "":
		v.message += "; use " + v.key()
	case v.text == "" && use.path == "triggering_dataset_events":
		v.message += "; use triggering_asset_events, whose keys are assets and not URIs"
	case v.text == "" && use.path == "expanded_ti_count":
		v.message += "; count them with ti.get_ti_count()"
	case v.text == "":
		v.message += "; work it out from logical_date and the DAG's schedule"
	}
	return v, true
}

func (c *crossing) replaceKey(use contextUse) formula {
	switch use.path {
	case "execution_date":
		return formula{text: "{logical_date}"}
	case "test_mode": // which was true only under "airflow tasks test"
		return formula{text: "False"}
	case "conf":
		return formula{text: "{+conf}"}
	case "prev_execution_date_success":
		return formula{text: "({prev_data_interval_start_success} or None)"}
	case "triggering_dataset_events":
		if use.next == "values" {
			return formula{text: "{triggering_asset_events}"}
		} else if !use.inTemplate {
			return formula{text: `dict((asset.uri, events) for asset, events in {triggering_asset_events}.items() if hasattr(asset, "uri"))`}
		}
		return formula{}
	}
	which, format, _ := strings.Cut(use.path, "_")
	date := ""
	switch which {
	case "yesterday":
		date = "{logical_date}.subtract(days=1)"
	case "tomorrow":
		date = "{logical_date}.add(days=1)"
	case "next", "prev":
		date = c.neighbourDate(use, which == "next")
	}
	if format == "execution_date" || date == "None" || date == "" {
		format = ""
	}
	return formula{date, format}
}

// A pace is how a DAG's timetable dated its runs on Airflow 2.
type pace int

const (
	byHand pace = 1 << iota
	byInterval
	byTrigger
	noNeighbours // assets or @once
	otherPace
)

func (c *crossing) paceOf(d *dag.DAG) pace {
	switch s := d.Schedule; {
	case s.Kind == dag.ScheduleAssets || s.Text == "@once":
		return noNeighbours
	case s.Assumed || s.Kind == dag.ScheduleUnknown:
		return byHand | byInterval
	case s.Kind == dag.ScheduleNone:
		return byHand
	case strings.HasPrefix(s.Text, "CronTriggerTimetable("):
		return byTrigger
	case s.Kind == dag.ScheduleCron && s.Text != "@continuous" && !c.Settings.DatesByInterval(catalog.Previous):
		return otherPace
	case s.Kind == dag.ScheduleTimetable && !strings.Contains(s.Text, "DataIntervalTimetable(") && !strings.HasPrefix(s.Text, "relativedelta("):
		return otherPace
	}
	return byInterval
}

// neighbourDate returns a formula's text for the logical date of the next run or the last, or "".
func (c *crossing) neighbourDate(use contextUse, isNext bool) string {
	var paces pace
	for _, d := range use.dags {
		paces |= c.paceOf(d)
	}
	step := commonStep(use.dags)
	// Only the timetables that are spelled out as Airflow's core has them can work out dates in a task.
	canAsk := !c.Settings.DatesByInterval(c.Airflow)
	const previous = "{dag}.timetable.infer_manual_data_interval(run_after={logical_date}).start"
	switch hasIntervals := paces&^(byHand|byInterval) == 0; {
	case !use.old:
		return ""
	case paces == byHand:
		return "{logical_date}"
	case paces == noNeighbours, paces == byTrigger && !isNext:
		return "None"
	case hasIntervals && isNext:
		return "{data_interval_end}"
	case paces == byTrigger && step != "":
		return "{logical_date}.add(" + step + ")"
	case paces == byTrigger:
		return "{+next_run_date}({dag}, {logical_date})"
	case paces == byInterval && step != "":
		return "{logical_date}.subtract(" + step + ")"
	case paces == byInterval && canAsk:
		return previous
	case hasIntervals && canAsk:
		return "(" + previous + ` if {dag_run}.run_type in ("scheduled", "backfill") else {logical_date})`
	}
	return ""
}

// commonStep returns the time between any two runs of some DAGs, as an argument such as days=1, or "" if it varies.
func commonStep(dags []*dag.DAG) string {
	steps := map[time.Duration]bool{}
	for _, d := range dags {
		timetable, err := d.Timetable(catalog.Previous)
		if err != nil || d.Schedule.Assumed {
			return ""
		}
		timetable.Start, timetable.End = time.Time{}, time.Time{}
		// A stride that shares no factor with an hour, a day or a week meets every kind of gap within the year.
		const stride = 7*time.Hour + 13*time.Minute
		for at := time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() == 2023 && len(steps) < 2; at = at.Add(stride) {
			last := timetable.Previous(at)
			steps[last.Sub(timetable.Previous(last))] = true
		}
	}
	for step := range steps {
		for _, unit := range []struct {
			name   string
			length time.Duration
		}{{"days", 24 * time.Hour}, {"hours", time.Hour}, {"minutes", time.Minute}} {
			if len(steps) == 1 && step%unit.length == 0 {
				return fmt.Sprintf("%s=%d", unit.name, step/unit.length)
			}
		}
	}
	return ""
}

func (c *crossing) replaceMember(use contextUse) verdict {
	v := verdict{message: "on Airflow 3, " + strings.Replace(use.path, ".", " has no ", 1)}
	v.text = map[string]string{
		"dag_run.execution_date":   "{.}.logical_date",
		"dag_run.external_trigger": `({.}.run_type in ("manual", "operator_triggered"))`,
		"dag_run.is_backfill":      `({.}.run_type == "backfill")`,
		"dag_run.dag":              "{dag}",
		"ti.execution_date":        "{logical_date}",
		"ti.logical_date":          "{logical_date}",
		"ti.test_mode":             "False",
		"ti.dag_run":               "{dag_run}",
		"ti.prev_attempted_tries":  "{.}.try_number",
		"ti.operator":              "{.}.task.task_type",
		"ti.duration":              "(({.}.end_date - {.}.start_date).total_seconds() if {.}.end_date else None)",
		"dag.concurrency":          "{.}.max_active_tasks",
		"dag.fail_stop":            "{.}.fail_fast",
		"dag.full_filepath":        "{.}.fileloc",
		"dag.filepath":             "{.}.relative_fileloc",
		"dag.safe_dag_id":          `{.}.dag_id.replace(".", "__dot__")`,
		"dag.is_subdag":            "False",
		"dag.parent_dag":           "None",
	}[use.path]
	switch member, ofTask := strings.CutPrefix(use.path, "ti."); {
	case v.text != "":
	case ofTask && slices.Contains([]string{"executor_config", "log", "operator_name", "pool", "pool_slots", "run_as_user", "task_display_name"}, member):
		v.text = "{.}.task." + member
	case use.path == "ti.current_state" || use.path == "dag_run.get_state":
		v.text, v.isCall = "{.}.state", true
	case use.path == "ti.get_dagrun":
		v.text, v.isCall = "{dag_run}", true
	case use.path == "dag_run.get_dag":
		v.text, v.isCall = "{dag}", true
	case use.path == "dag.schedule_interval":
		v.text = c.scheduleText(use.dags)
		v.message += "; dag.schedule holds what the DAG was given, which may now be a timetable"
	case use.path == "dag.following_schedule" || use.path == "dag.previous_schedule":
		v.text, v.isCall = c.stepFrom(use, strings.TrimPrefix(use.path, "dag.")), true
	default:
		v.message += "; for dates ask dag.timetable, and for what Airflow's database holds ti.get_task_states(), ti.get_previous_dagrun() or the REST API"
	}
	return v
}

// stepFrom returns a formula's text for the call of a DAG's following_schedule or previous_schedule, or "".
func (c *crossing) stepFrom(use contextUse, method string) string {
	isOwnDate := regexp.MustCompile(`^(\w+\[["']|dag_run\.|ti\.)?(execution|logical)_date(["']\])?$`).MatchString(use.argument)
	switch {
	case slices.ContainsFunc(use.dags, func(d *dag.DAG) bool { return c.paceOf(d) != byInterval }):
		return ""
	case isOwnDate:
		return c.neighbourDate(use, method == "following_schedule")
	case use.dags == nil || use.argument == "" || strings.Contains(use.argument, "{") || c.Settings.DatesByInterval(c.Airflow):
		return ""
	}
	return "{+" + method + "}({.}, " + use.argument + ")"
}

// scheduleText returns a formula's text for what some DAGs had as their schedule_interval, or "".
func (c *crossing) scheduleText(dags []*dag.DAG) string {
	texts := map[string]bool{}
	for _, d := range dags {
		given := d.ScheduleArgument()
		if given != nil && strings.HasSuffix(given.Value.Text, "DataIntervalTimetable") && len(given.Value.Items) > 0 {
			given = &dag.Argument{Value: given.Value.Items[0]}
		}
		switch {
		case given == nil && d.Schedule.Kind == dag.ScheduleNone || c.Settings.DatesByInterval(c.Airflow):
			texts["{.}.schedule"] = true
		case given == nil || given.Value.Kind == dag.KindDuration:
			texts["{+schedule_delta}({.})"] = true
		case given.Value.Kind != dag.KindString:
			return ""
		case strings.HasPrefix(given.Value.Text, "@"): // a timetable keeps only the expression that a preset stands for
			texts[strconv.Quote(given.Value.Text)] = true
		default:
			texts["{.}.timetable.summary"] = true
		}
	}
	for text := range texts {
		if len(texts) == 1 {
			return text
		}
	}
	return ""
}

// findOperatorXComs finds self.xcom_push(context, ...) and its like, which only the task instance still has.
func (c *crossing) findOperatorXComs() {
	for _, u := range c.flow().Uses {
		f := c.byName[u.File]
		if _, old := c.dagsOf(u.Owners, f); u.Path != "" || !old {
			continue
		}
		item := u.Node
		if k, ok := f.names().Parent(item).(*syntax.Keyword); ok && k.Name == "context" {
			item = k
		}
		call, ok := f.names().Parent(item).(*syntax.Call)
		if !ok || call.Argument(0, "context") != u.Node || !strings.HasPrefix(taskcode.Method(call), "xcom_pu") {
			continue
		}
		found := c.report(f.at(call.Func), "on Airflow 3, an operator has no %s; use the task instance's", taskcode.Method(call))
		found.affects(f.dags...).fix("Use the task instance", func(e *editor) {
			quote := quoteAt(f.names(), call)
			e.replace(f.File, call.Func.(*syntax.Attribute).Value.Range(), f.text(u.Node)+"["+quote+"ti"+quote+"]")
			e.python(f.File).RemoveItem(item.Range())
		})
	}
}

// findSkips finds self.skip(dag_run, execution_date, tasks), which now takes the task instance for the first two.
func (c *crossing) findSkips() {
	for _, u := range c.flow().Uses {
		if u.Path != "dag_run" {
			continue
		}
		f := c.byName[u.File]
		call, ok := f.names().Parent(u.Node).(*syntax.Call)
		if !ok || taskcode.Method(call) != "skip" || call.Argument(1, "") == nil || call.Args[0] != u.Node || call.Argument(2, "tasks") == nil {
			continue
		}
		found := c.report(f.at(call.Func), "on Airflow 3, skip takes the task instance and the tasks").affects(f.dags...)
		if ti := c.flow().Spell(u, "ti", quoteAt(f.names(), call)); ti != "" && len(call.Args) > 1 {
			found.fix("Give the task instance", func(e *editor) {
				e.replace(f.File, syntax.Span{Start: call.Args[0].Range().Start, End: call.Args[1].Range().End}, ti)
			})
		}
	}
}

// findDAGAttributes judges what is read from the variable that a DAG is assigned to.
func (c *crossing) findDAGAttributes() {
	for _, call := range c.dagCalls() {
		f := call.file
		var target syntax.Node
		switch parent := f.names().Parent(call.node).(type) {
		case *syntax.Assign:
			target = parent.Targets[0]
		case *syntax.WithItem:
			target = parent.Target
		}
		variable := f.names().Binding(target)
		if variable == nil {
			continue
		}
		for _, use := range variable.Uses {
			member, ok := f.names().Parent(use).(*syntax.Attribute)
			if !ok || member.Ctx != syntax.Load || !isGone(catalog.Member("dag", member.Attr), call.old) {
				continue
			}
			v := c.replaceMember(contextUse{path: "dag." + member.Attr, dags: call.dags, old: call.old})
			if found := c.report(f.at(member), "%s", v.message).affects(call.dags...); v.keys() == nil {
				c.fixExpression(found, f, &taskcode.Use{Tree: f.tree, Node: member, Holder: use}, member, v.formula)
			}
		}
	}
}
