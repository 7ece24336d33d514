package check

import (
	"cmp"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
)

func sensorNeverMeets() *Rule {
	return &Rule{
		Name: "sensor-never-meets", Severity: Warning,
		Summary: "An ExternalTaskSensor waits for a logical date, its own less execution_delta, that the other DAG's schedule never has; or for its own run.",
		Why:     "It waits until it times out, in every scheduled run.",
		Fix:     "Set execution_delta to the distance between the two schedules, or schedule this DAG on an asset of the other.",
		find:    findSensorsOfTheirOwnRun,
		compare: findSensorsThatNeverMeet,
	}
}

func findSensorsOfTheirOwnRun(p *pass) {
	for l, sensor := range p.links() {
		if l.Kind != dag.LinkSensor || l.Assumed || l.Target().DAG != sensor.DAG.ID {
			continue
		}
		awaited := l.Target().Task
		if delta, known := p.deltaOf(sensor); known && delta == 0 && (awaited == "" || awaited == sensor.ID || sensor.DAG.Descendants(sensor.ID)[awaited]) {
			p.report(p.siteOf(sensor), "%q waits for its own run, which waits for it", sensor.ID)
		}
	}
}

func findSensorsThatNeverMeet(s *survey) {
	triggered := map[string]bool{} // a trigger can give any date
	for _, l := range s.links {
		triggered[l.To] = triggered[l.To] || l.Kind == dag.LinkTrigger
	}
	for _, l := range s.links {
		own, other := s.byID[l.Owner().DAG], s.byID[l.Target().DAG]
		if l.Kind != dag.LinkSensor || l.Assumed || !l.DeltaDecides || own == nil || other == nil || triggered[other.ID] {
			continue
		}
		ownTimes, otherTimes := s.cronTimetable(own), s.cronTimetable(other)
		if ownTimes == nil || otherTimes == nil {
			continue
		}
		if sought, meets := meeting(ownTimes, otherTimes, l.Delta, s.now); !meets {
			s.report(l.AtTask.site(), "%q waits for a run of %q at %s, which its schedule %q never has", l.Owner().Task, other.ID, sought.In(otherTimes.Zone).Format("15:04 MST"), other.Cron)
		}
	}
}

// deltaOf returns how far back a sensor looks, if that is all that decides its date.
func (p *pass) deltaOf(sensor task) (time.Duration, bool) {
	if len(p.Operator(sensor.Task).Own) > 0 || !p.lacks(sensor, "execution_date_fn") {
		return 0, false
	} else if p.lacks(sensor, "execution_delta") {
		return 0, true
	} else if a := sensor.Arguments.Get("execution_delta"); a != nil && a.Value.Kind == dag.KindDuration {
		return a.Value.Duration()
	}
	return 0, false
}

// cronTimetable returns nil unless the DAG's logical dates are certainly the times of a cron expression.
func (s *survey) cronTimetable(o *outline) *dag.Timetable {
	if o.Cron == "" {
		return nil
	}
	d := dag.DAG{Schedule: dag.Schedule{Kind: dag.ScheduleCron, Text: o.Cron, Timezone: o.Zone}, Settings: s.Settings}
	timetable, _ := d.Timetable(cmp.Or(s.Airflow, catalog.Newest)) // bad-schedule tells of the fault
	return timetable
}

// meeting reports whether some run in the next year finds its partner, and gives a date that one of them seeks.
func meeting(own, other *dag.Timetable, delta time.Duration, from time.Time) (sought time.Time, meets bool) {
	const mostRuns = 2000
	runs := 0
	for run := range own.Runs(from) {
		if runs++; runs > mostRuns || runs > 1 && run.LogicalDate.After(from.AddDate(1, 0, 0)) {
			break
		}
		date := run.LogicalDate.Add(-delta)
		for partner := range other.Runs(date) {
			meets = partner.LogicalDate.Equal(date)
			break
		}
		if sought = cmp.Or(sought, date); meets {
			break
		}
	}
	return sought, meets || runs == 0
}
