package check

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/python/rewrite"
	"dagwright/internal/python/syntax"
)

func changedSchedule() *Rule {
	return &Rule{
		Name: "changed-schedule", Severity: Warning, Upgrade: true,
		Summary: "A DAG that was written for Airflow 2 leaves its schedule, its catchup or the dates of its runs to a default that Airflow 3 changed.",
		Why:     "It loads, and then never runs, skips the runs that it missed, or works on the interval after the one that it used to.",
		Fix: "Spell out what Airflow 2 did. Or set catchup_by_default and create_cron_data_intervals in Airflow, " +
			"and say so under airflow_config in .dagwright.yaml.",
		find: across(func(c *crossing) {
			if !slices.ContainsFunc(c.files, func(f *pyFile) bool { return f.old }) {
				return
			}
			c.findGeneratedSchedules()
			for _, call := range c.dagCalls() {
				// The third positional argument may be the schedule, until removed-argument has named it.
				if call.old && (call.call == nil || len(call.call.Args) < 3) {
					c.keepDates(call)
					c.keepDefaults(call)
				}
			}
		}),
	}
}

const intervalTimetables = "airflow.timetables.interval"

// A scheduleForm is what an expression gives as a schedule, as far as the dates of runs depend on it.
type scheduleForm int

const (
	unchangedForm scheduleForm = iota
	cronForm
	deltaForm
	anyForm
)

func formOfCron(text string) scheduleForm {
	if text == "@once" || text == "@continuous" {
		return unchangedForm
	}
	return cronForm
}

// writtenForm goes by the text alone.
func writtenForm(f *pyFile, e syntax.Expr) scheduleForm {
	switch e := e.(type) {
	case *syntax.Constant:
		if e.Kind == syntax.Str {
			return formOfCron(e.Str)
		}
		return unchangedForm
	case *syntax.JoinedStr:
		return cronForm
	case *syntax.List, *syntax.Tuple, *syntax.ListComp:
		return unchangedForm
	case *syntax.Call:
		switch name := syntax.LastName(e.Func); {
		case name == "timedelta" || name == "relativedelta" || name == "duration":
			return deltaForm
		case name == keepsIntervals || strings.HasSuffix(name, "Timetable") || calleeOf(f, e.Func) != "" && name != "get":
			return unchangedForm
		}
	}
	return anyForm
}

// readForm goes by the values that some DAGs got.
func readForm(dags []*dag.DAG) scheduleForm {
	forms := map[scheduleForm]bool{}
	for _, d := range dags {
		switch s := d.Schedule; {
		case s.Kind == dag.ScheduleAssets:
			forms[unchangedForm] = true
		case s.Assumed || s.Kind == dag.ScheduleUnknown:
			return anyForm
		case s.Kind == dag.ScheduleCron:
			forms[formOfCron(s.Text)] = true
		case s.Kind == dag.ScheduleInterval || strings.HasPrefix(s.Text, "relativedelta("):
			forms[deltaForm] = true
		case s.Kind != dag.ScheduleDefault:
			forms[unchangedForm] = true
		}
	}
	for form := range forms {
		if len(forms) == 1 {
			return form
		}
	}
	return anyForm
}

// keepDates finds where a call's schedule is written: in it, or in the mappings that it unpacks.
func (c *crossing) keepDates(call *dagCall) {
	if c.Settings.DatesByInterval(c.Airflow) {
		return
	}
	if written := call.keyword(dag.ScheduleNames()...); written != nil {
		c.wrapSchedule(call, call.file, written, call.dags)
		return
	}
	for _, d := range call.dags {
		a := d.ScheduleArgument()
		if a == nil || a.Name != "schedule" || readForm([]*dag.DAG{d}) == unchangedForm { // removed-argument renames it first
			continue
		}
		sites := c.keySites(d, *a)
		if len(sites) == 0 || slices.ContainsFunc(sites, func(s keySite) bool { return s.value == nil }) {
			c.wrapUnpacked(call)
			return
		}
		for _, s := range sites {
			c.wrapSchedule(call, s.file, s.value, slices.DeleteFunc(slices.Clone(call.dags), func(other *dag.DAG) bool {
				given := other.Arguments.Get("schedule")
				return given == nil || !slices.Contains(c.keySites(other, *given), s)
			}))
		}
	}
}

const datesMove = "on Airflow 3 a run of this schedule is dated when it starts and covers no interval; on 2 it was dated an interval earlier"

func (c *crossing) wrapSchedule(call *dagCall, f *pyFile, e syntax.Expr, dags []*dag.DAG) {
	form := writtenForm(f, e)
	if choice, ok := e.(*syntax.IfExp); ok && max(writtenForm(f, choice.Body), writtenForm(f, choice.Else)) < anyForm {
		c.wrapSchedule(call, f, choice.Body, dags)
		c.wrapSchedule(call, f, choice.Else, dags)
		return
	}
	if constant := f.names().Binding(e).Value(); form == anyForm && constant != nil {
		form = writtenForm(f, constant)
	}
	if form == anyForm {
		form = readForm(dags)
	}
	if form == unchangedForm || form == cronForm && !c.Settings.DatesByInterval(catalog.Previous) {
		return
	}
	found := c.report(f.at(e), datesMove).affects(dags...)
	if zone := c.zoneOf(call, dags, f == call.file && call.node.Range().Contains(e.Range())); zone != nil || form == deltaForm {
		found.fix("Keep the data intervals", func(edit *editor) {
			before, after := timetableAround(edit.python(f.File), form, zone)
			edit.python(f.File).Wrap(e, before, after)
		})
	}
}

// wrapUnpacked replaces the schedule as a mapping is unpacked, where that comes from data or other code reads it too.
func (c *crossing) wrapUnpacked(call *dagCall) {
	if call.spells("schedule") {
		return
	}
	unpacked, zone := call.keyword(""), c.zoneOf(call, call.dags, true)
	found := c.report(call.file.at(call.node), datesMove).affects(call.dags...)
	allHaveIt := !slices.ContainsFunc(call.dags, func(d *dag.DAG) bool { return d.Arguments.Get("schedule") == nil })
	if first, _ := syntax.Dotted(unpacked); first != nil && zone != nil && allHaveIt {
		found.fix("Keep the data intervals", func(e *editor) {
			f := e.python(call.file.File)
			before, after := timetableAround(f, anyForm, zone)
			f.Wrap(unpacked, "{**", `, "schedule": `+before+f.Source(unpacked)+`["schedule"]`+after+"}")
		})
	}
}

const keepsIntervals = "with_data_intervals"

// timetableAround returns the text that makes a timetable of a schedule.
func timetableAround(f *rewrite.File, form scheduleForm, zone func(*rewrite.File) string) (before, after string) {
	switch form {
	case deltaForm:
		return f.Spell(intervalTimetables, "DeltaDataIntervalTimetable") + "(", ")"
	case cronForm:
		return f.Spell(intervalTimetables, "CronDataIntervalTimetable") + "(", ", timezone=" + zone(f) + ")"
	}
	f.Define(keepsIntervals, func() string {
		return `def ` + keepsIntervals + `(schedule, timezone):
    """Date each run at the start of the interval that has just ended, as Airflow 2 did."""
    if isinstance(schedule, str) and schedule not in ("@once", "@continuous"):
        return ` + f.Spell(intervalTimetables, "CronDataIntervalTimetable") + `(schedule, timezone)
    if isinstance(schedule, (` + f.Spell("datetime", "timedelta") + `, ` + f.Spell("dateutil.relativedelta", "relativedelta") + `)):
        return ` + f.Spell(intervalTimetables, "DeltaDataIntervalTimetable") + `(schedule)
    return schedule
`
	})
	return keepsIntervals + "(", ", timezone=" + zone(f) + ")"
}

// zoneOf returns how to write the time zone that some DAGs take from their start_date, or nil. inCall allows the call's own expressions.
func (c *crossing) zoneOf(call *dagCall, dags []*dag.DAG, inCall bool) func(*rewrite.File) string {
	names := map[string]bool{}
	for _, d := range dags {
		names[c.zoneName(d)] = true
	}
	start, defaults := call.keyword("start_date"), call.keyword("default_args")
	if len(dags) == 0 && start != nil {
		names[c.zoneSpelled(call.file.text(start))] = true
	}
	for name := range names {
		if len(names) == 1 && name != "" {
			return func(f *rewrite.File) string {
				return strings.ReplaceAll(strconv.Quote(name), `"`, quoteAt(f.Module, f.Tree.Body[0]))
			}
		}
	}
	date := ""
	if made, ok := start.(*syntax.Call); ok && inCall && made.Argument(-1, "tz") != nil {
		return func(f *rewrite.File) string { return f.Source(made.Argument(-1, "tz")) }
	} else if start != nil {
		date = call.file.text(start)
	} else {
		date = startIn(call.file, defaults)
	}
	if date == "" || !inCall {
		return nil
	}
	return func(f *rewrite.File) string { return f.SpellModule("pendulum") + ".instance(" + date + ").timezone" }
}

// startIn returns how to write the start_date of some default_args without building them again, or "".
func startIn(f *pyFile, defaults syntax.Expr) string {
	var parts []syntax.Expr
	switch e := defaults.(type) {
	case *syntax.BinOp:
		parts = []syntax.Expr{e.Left, e.Right}
	case *syntax.Dict:
		for i, key := range e.Keys {
			if name, _ := syntax.StringOf(key); name == "start_date" {
				return f.text(e.Values[i])
			} else if key == nil {
				parts = append(parts, e.Values[i])
			}
		}
	default:
		if first, _ := syntax.Dotted(defaults); first != nil {
			return f.text(defaults) + `["start_date"]`
		}
	}
	var dates []string
	for _, part := range parts {
		if date := startIn(f, part); date != "" {
			dates = append(dates, date)
		}
	}
	if len(dates) != 1 { // of several mappings, any may have it
		return ""
	}
	return dates[0]
}

// zoneName returns "" if a DAG's zone is not certain, or has no name.
func (c *crossing) zoneName(d *dag.DAG) string {
	start := startOf(d)
	switch zone := d.Schedule.Timezone; {
	case zone != "" && (start.Doubt == nil || start.Doubt.Kind == dag.DoubtVolatile):
		if strings.Contains(zone, ":") {
			return ""
		}
		return zone
	case start.Doubt == nil:
		return c.defaultZone()
	case start.Doubt.Kind == dag.DoubtVolatile:
		return c.zoneSpelled(start.Doubt.Expr)
	}
	return ""
}

func (c *crossing) defaultZone() string {
	if zone := c.Settings["core.default_timezone"]; !strings.EqualFold(zone, "utc") && zone != "system" {
		return cmp.Or(zone, "UTC")
	}
	return "UTC"
}

// zoneSpelled reads the zone off a call that makes a date, or gives "".
func (c *crossing) zoneSpelled(call string) string {
	if regexp.MustCompile(`(?i)days_ago\(|\butc\b`).MatchString(call) {
		return "UTC"
	} else if regexp.MustCompile(`^[\w.]*\b(datetime|now|utcnow|today)\([\d, ]*\)$`).MatchString(call) {
		return c.defaultZone()
	}
	return ""
}

// startOf returns a DAG's start_date, which is None if it has none.
func startOf(d *dag.DAG) dag.Value {
	if a := d.Arguments.Get("start_date"); a != nil && a.Value.Kind != dag.KindNone {
		return a.Value
	}
	for _, name := range []string{"default_args", "**"} {
		if a := d.Arguments.Get(name); a != nil {
			if start, ok := a.Value.Field("start_date"); ok {
				return start
			} else if a.Value.Doubt != nil && a.Value.Doubt.Kind == dag.DoubtUnknown {
				return dag.Value{Doubt: a.Value.Doubt}
			}
		}
	}
	return dag.Value{Kind: dag.KindNone}
}

// keepDefaults spells out a schedule and a catchup that were left to Airflow 2's defaults.
func (c *crossing) keepDefaults(call *dagCall) {
	schedule := call.keyword(dag.ScheduleNames()...)
	isUnread := call.dags == nil && (call.keyword("start_date", "default_args") != nil || call.keyword("") != nil)
	needsSchedule := isUnread && schedule == nil && call.keyword("") == nil
	_, isAssets := schedule.(*syntax.List)
	needsCatchup := isUnread && !isAssets && (schedule == nil || call.file.text(schedule) != "None")
	var undated *dag.DAG
	for _, d := range call.dags {
		hasTimes := d.Schedule.Assumed || d.Schedule.Kind != dag.ScheduleNone && d.Schedule.Kind != dag.ScheduleAssets
		catchesUp := hasTimes && d.Arguments.Get("catchup") == nil
		if startOf(d).Kind == dag.KindNone && catchesUp {
			if taskStart(d) == nil {
				continue // Airflow 2 had no date to start from, and so started no run
			}
			undated = d
		}
		needsSchedule, needsCatchup = needsSchedule || d.Schedule.Kind == dag.ScheduleDefault, needsCatchup || catchesUp
	}
	_, isSet := c.Settings.Flag("scheduler.catchup_by_default")
	needsCatchup = needsCatchup && !isSet && !call.spells("catchup")
	at := call.file.at(call.node)
	switch {
	case needsSchedule && !call.spells("schedule"):
		c.report(at, "with no schedule, Airflow 2 runs this DAG daily, and 3 never").affects(call.dags...).fix("Give a daily schedule", func(e *editor) {
			f := e.python(call.file.File)
			daily := f.Spell("datetime", "timedelta") + "(days=1)"
			if !c.Settings.DatesByInterval(c.Airflow) {
				daily = f.Spell(intervalTimetables, "DeltaDataIntervalTimetable") + "(" + daily + ")"
			}
			call.add(f, "schedule", daily)
		})
	case needsCatchup && undated != nil:
		found := c.report(at, "Airflow 2 catches up from the start_date of this DAG's tasks; 3 needs start_date and catchup=True on the DAG").affects(call.dags...)
		if start := taskStart(undated); len(call.dags) == 1 && start.Written.File == call.file.File && start.Written.Start > 0 {
			_, written := c.nodeAt(start.Written)
			found.fix("Give the DAG a start_date", func(e *editor) { call.add(e.python(call.file.File), "start_date", call.file.text(written)) })
		}
	case needsCatchup:
		c.report(at, "with no catchup, Airflow 2 makes up the runs that this DAG missed, and 3 does not").affects(call.dags...).
			fix("Give catchup=True", func(e *editor) { call.add(e.python(call.file.File), "catchup", "True") })
	}
}

// taskStart returns the earliest start_date that a task of the DAG is given, or nil.
func taskStart(d *dag.DAG) (earliest *dag.Argument) {
	for _, t := range d.Tasks {
		if a := t.Arguments.Get("start_date"); a != nil && (earliest == nil || a.Value.Text < earliest.Value.Text) {
			earliest = a
		}
	}
	return earliest
}
