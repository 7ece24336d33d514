package check

import (
	"fmt"
	"slices"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
)

func badArgument() *Rule {
	return &Rule{
		Name: "bad-argument", Severity: Error,
		Summary: "An argument of a DAG or task has a type or value that Airflow cannot use, or excludes another that is given.",
		Why:     "Airflow cannot load or store the DAG. A callback that is no function is never called.",
		Fix:     "Give what the message names. A comma after a value makes a tuple, and parentheses after a function's name call it at once.",
		find:    findBadArguments,
	}
}

// A demand is what an argument must be. Only plain values are judged, as an object may pass for another type.
type demand struct {
	what  string
	kinds []dag.Kind
	among []string // the strings that it may be, if not all
}

func demands() (ofDAG, ofTask, ofSensor map[string]demand) {
	kind := func(what string, kinds ...dag.Kind) demand { return demand{what: what, kinds: kinds} }
	var (
		text     = kind("a string", dag.KindString)
		flag     = kind("True or False", dag.KindBool)
		integer  = kind("a whole number", dag.KindInt, dag.KindBool)
		duration = kind("a timedelta", dag.KindDuration)
		seconds  = kind("a timedelta or a number of seconds", dag.KindDuration, dag.KindInt, dag.KindFloat)
		moment   = kind("a datetime", dag.KindTime)
		mapping  = kind("a dict", dag.KindDict)
		function = kind("a function", dag.KindCallable)
		callback = kind("a function, or a list of them", dag.KindCallable, dag.KindList)
		schedule = kind("a cron string, a timedelta, a timetable or assets", dag.KindString, dag.KindDuration, dag.KindList)
	)
	ofDAG = map[string]demand{
		"start_date": moment, "end_date": moment, "dagrun_timeout": duration, "max_active_runs": integer, "max_active_tasks": integer,
		"catchup": flag, "description": text, "doc_md": text, "params": mapping, "default_args": mapping,
		"on_failure_callback": callback, "on_success_callback": callback, "schedule": schedule, "schedule_interval": schedule,
	}
	ofTask = map[string]demand{
		"owner": text, "pool": text, "queue": text, "doc_md": text, "retry_delay": seconds, "max_retry_delay": seconds, "execution_timeout": duration,
		"retries":         kind("a whole number", dag.KindInt, dag.KindFloat, dag.KindBool, dag.KindString),
		"priority_weight": integer, "pool_slots": integer, "max_active_tis_per_dag": integer, "params": mapping, "python_callable": function,
		"depends_on_past": flag, "email_on_failure": flag, "email_on_retry": flag, "do_xcom_push": flag,
		"on_failure_callback": callback, "on_success_callback": callback, "on_retry_callback": callback, "on_execute_callback": callback,
	}
	ofSensor = map[string]demand{
		"poke_interval": seconds, "timeout": seconds, "execution_delta": duration,
		"mode": {`"poke" or "reschedule"`, text.kinds, []string{"poke", "reschedule"}},
	}
	return ofDAG, ofTask, ofSensor
}

// unmetBy describes a value that the demand does not allow, or gives "".
func (d demand) unmetBy(name string, v dag.Value) string {
	found := map[dag.Kind]string{
		dag.KindBool: v.Text, dag.KindInt: "a number", dag.KindFloat: "a number", dag.KindString: "a string", dag.KindList: "a list or tuple",
		dag.KindDict: "a dict", dag.KindTime: "a date", dag.KindDuration: "a timedelta",
	}[v.Kind]
	switch isList := v.Kind == dag.KindList && len(v.Items) > 0; {
	case v.Kind == dag.KindNone && name == "python_callable":
		return "None"
	case !slices.Contains(d.kinds, v.Kind):
		return found
	case v.Kind == dag.KindTime && !strings.Contains(v.Text, "T"):
		return "a date with no time"
	case d.among != nil && !slices.Contains(d.among, v.Text), name == "retries" && v.Kind == dag.KindString && strings.Trim(v.Text, "0123456789 ") != "":
		return fmt.Sprintf("%.40q", v.Text)
	case isList && v.Items[0].Kind == dag.KindString:
		return "a list or tuple of strings"
	}
	return ""
}

func findBadArguments(p *pass) {
	ofDAG, ofTask, ofSensor := demands()
	judge := func(a *dag.Argument, table map[string]demand, at func() site) {
		demand, isJudged := table[a.Name]
		if !isJudged || a.Via == dag.ViaExpand || a.Value.Doubt != nil {
			return
		}
		if demand.unmetBy(a.Name, a.Value) != "" && !isOff(a) {
			shown := a.Value
			shown.Text = p.masker().Text(shown.Text)
			isNumberForFlag := demand.kinds[0] == dag.KindBool && a.Value.Kind == dag.KindInt
			p.report(at().probable(mayLoad(a) || isNumberForFlag || p.pinsOldAirflow()), "%s must be %s, and is %s", a.Name, demand.what, demand.unmetBy(a.Name, shown))
		}
	}
	for _, d := range p.DAGs {
		for i := range d.Arguments {
			judge(&d.Arguments[i], ofDAG, func() site { return within(d, d.Arguments[i].Written) })
		}
		p.checkStartDate(d)
		if given := givenAmong(d.Arguments, dag.ScheduleNames()...); len(given) > 1 {
			p.report(within(d, d.Place), "a DAG takes only one of %s", strings.Join(given, " and "))
		}
	}
	for t := range p.tasks() {
		operator := p.Operator(t.Task)
		for i := range t.Arguments {
			a := &t.Arguments[i]
			at := func() site { return reachedFrom(t, a.Written) }
			isAssignedRule := a.Name == "trigger_rule" && a.Via == "" && a.Place.Start > t.Place.End
			switch {
			case isAssignedRule && a.Value.Doubt == nil && !slices.Contains(dag.TriggerRules(), dag.TriggerRule(a.Value.Text)):
				p.report(at().atMost(Warning), "%.60s is no trigger rule, so the task is never started", a.Value)
			case a.Via == dag.ViaExpand && a.Value.Doubt == nil && slices.Contains([]dag.Kind{dag.KindString, dag.KindInt, dag.KindNone}, a.Value.Kind):
				p.report(at(), "expand() takes a list, a dict or a task's result, and %s is %.60s", a.Name, a.Value)
			}
			if operator.Class == nil || len(operator.Own) > 0 && !operator.Received(a.Name) {
				continue
			}
			if judge(a, ofTask, at); t.Sensor && (a.Name != "timeout" || t.Is("ExternalTaskSensor")) {
				judge(a, ofSensor, at)
			}
		}
		if t.Is("ExternalTaskSensor") && len(operator.Own) == 0 {
			p.checkExclusive(t, "execution_delta", "execution_date_fn")
			p.checkExclusive(t, "external_task_id", "external_task_ids", "external_task_group_id")
		}
	}
}

// isOff reports an empty value that stands for none, where Airflow tests only its truth.
func isOff(a *dag.Argument) bool {
	isEmpty := slices.Contains([]string{"", "False", "0"}, a.Value.Text) && len(a.Value.Items)+len(a.Value.Fields) == 0
	return isEmpty && (isCallback(a.Name) || a.Name == "params" || a.Name == "default_args" || a.Name == "pool")
}

// mayLoad reports the wrong values with which some releases load the file. They show later, if at all.
func mayLoad(a *dag.Argument) bool {
	return slices.Contains([]string{"owner", "execution_delta"}, a.Name) || isCallback(a.Name)
}

// pinsOldAirflow reports a release from before Airflow checked the types of most arguments.
func (p *pass) pinsOldAirflow() bool {
	release := p.Repo.Release("apache-airflow")
	return release != "" && !catalog.ChecksTypes.Includes(release)
}

func givenAmong(arguments dag.Arguments, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		a := arguments.Get(name)
		return a == nil || a.Value.Doubt != nil || a.Value.Kind == dag.KindNone || a.Value.Kind == dag.KindList && len(a.Value.Items) == 0
	})
}

func (p *pass) checkExclusive(t task, names ...string) {
	if given := givenAmong(t.Arguments, names...); len(given) > 1 {
		p.report(p.siteOf(t), "%s takes only one of %s", t.Operator, strings.Join(given, " and "))
	}
}

// checkStartDate is for a DAG with a schedule and no start. Airflow 3 needs one only to catch up.
func (p *pass) checkStartDate(d *dag.DAG) {
	start, defaults := settingOf(d, "start_date"), d.Arguments.Get("default_args")
	if start != nil && start.Kind == dag.KindTime && !strings.Contains(start.Text, "T") && d.Arguments.Get("start_date") == nil {
		p.report(within(d, p.keyIn(d, defaults.Written, "start_date")), "start_date must be a datetime, and is a date with no time")
	}
	mayBeGiven := start != nil || !p.finished(d) || d.Arguments.Get("**") != nil || defaults != nil && defaults.Value.Doubt != nil
	if mayBeGiven || d.ScheduleArgument() == nil || d.Schedule.Assumed || d.Schedule.Kind == dag.ScheduleUnknown || d.Schedule.Kind == dag.ScheduleAssets {
		return
	}
	catchup := d.Arguments.Get("catchup")
	asksToCatchUp := catchup != nil && catchup.Value.Text == "True" && catchup.Value.Doubt == nil
	tasksHaveOne := slices.ContainsFunc(d.Tasks, func(t *dag.Task) bool { return t.Arguments.Get("start_date") != nil })
	if asksToCatchUp || p.Airflow.Has(catalog.SchedulesNeedAStart) {
		p.report(within(d, d.Place).probable(tasksHaveOne || !asksToCatchUp && p.Given.Airflow == 0), "the DAG %q has a schedule and no start_date", d.ID)
	}
}
