package check

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
)

func parseTimeValue() *Rule {
	return &Rule{
		Name: "parse-time-value", Severity: Warning, strictly: Warning,
		Summary: "The clock, a random number or a random UUID reaches an argument of a DAG or task. The default of a DAG's param, or a start date that leaves room for a run, is only a note, as are more than three in one file.",
		Why:     "It differs at every parse: tasks of one run see different values, a moving start_date can keep runs from being due, and Airflow 3 stores a new DAG version each time.",
		Fix:     "Use a fixed start_date. For the run's date use a template such as {{ ds }}; make random values inside a task.",
		find:    findParseTimeValues,
	}
}

func findParseTimeValues(p *pass) {
	report := func(name, whose string, value *dag.Value, matters bool, reached func(dag.Place) site) {
		value.Walk(func(v dag.Value) bool {
			if v.Doubt != nil && v.Doubt.Kind == dag.DoubtVolatile {
				at := reached(v.Doubt.Place)
				if !matters {
					at = at.atMost(Note)
				}
				p.report(at, "this changes at every parse, and reaches %s of the %s", name, whose)
			}
			return true
		})
	}
	for _, d := range p.DAGs {
		reached := func(place dag.Place) site { return within(d, place) }
		if start := settingOf(d, "start_date"); start != nil {
			report("start_date", "DAG", start, p.runsByClock(d) && !p.isFarEnoughBack(d, start), reached)
		}
		for i, a := range d.Arguments {
			report(a.Name, "DAG", &d.Arguments[i].Value, !slices.Contains([]string{"start_date", "default_args", "params", "doc_md"}, a.Name), reached)
		}
	}
	ofDAGs := len(p.found)
	for t := range p.tasks() {
		reached := func(place dag.Place) site { return reachedFrom(t, place) }
		for i := range t.Arguments {
			a := &t.Arguments[i]
			report(a.Name, "task", &a.Value, a.Name != "start_date" || a.Via != dag.ViaDefaultArgs, reached)
		}
	}
	for _, f := range p.found[ofDAGs:] {
		f.mayBeHabit = !p.rule.severityIsSet
	}
}

var daysBack = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`days_ago\((?:n=)?(\d+)|- *(?:\w+\.)?(?:timedelta|duration)\((?:days=)?(\d+)\)|subtract\(days=(\d+)|add\(days=-(\d+)`)
})

// isFarEnoughBack reports a moving start that is written as so many days ago that a whole interval of the schedule fits in.
func (p *pass) isFarEnoughBack(d *dag.DAG, start *dag.Value) bool {
	timetable, err := d.Timetable(cmp.Or(p.Airflow, catalog.Newest))
	if err != nil || start.Doubt == nil || p.Module(start.Doubt.Place.File) == nil {
		return false
	}
	line := p.Module(start.Doubt.Place.File).File.LineText(start.Doubt.Place.Line)
	match := daysBack().FindStringSubmatch(strings.ReplaceAll(line, "yesterday(", "days_ago(1"))
	if match == nil {
		return false
	}
	days, _ := strconv.Atoi(strings.Join(match[1:], "")) // one group has matched
	const samples = 8
	timetable.End = time.Time{}
	var dates []time.Time
	// Any year's gaps will do, and a fixed one keeps the answer from depending on the day.
	for run := range timetable.Runs(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)) {
		if len(dates) > 0 && run.LogicalDate.After(dates[len(dates)-1].AddDate(0, 0, days)) {
			return false
		} else if dates = append(dates, run.LogicalDate); len(dates) == samples {
			break
		}
	}
	return true
}

// settingOf returns what a DAG is given under a name, itself or else in default_args, or nil.
func settingOf(d *dag.DAG, name string) *dag.Value {
	if a := d.Arguments.Get(name); a != nil && a.Value.Kind != dag.KindNone {
		return &a.Value
	} else if defaults := d.Arguments.Get("default_args"); defaults != nil {
		if v, given := defaults.Value.Field(name); given && v.Kind != dag.KindNone {
			return &v
		}
	}
	return nil
}

// runsByClock reports whether a DAG may have a schedule that repeats.
func (p *pass) runsByClock(d *dag.DAG) bool {
	switch s := d.Schedule; s.Kind {
	case dag.ScheduleNone, dag.ScheduleAssets:
		return s.Assumed
	case dag.ScheduleDefault:
		return p.Airflow.RunsDaily()
	}
	return d.Schedule.Text != "@once"
}
