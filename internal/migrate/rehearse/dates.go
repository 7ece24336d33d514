package rehearse

import (
	"cmp"
	"time"

	"dagwright/internal/catalog"
	"dagwright/internal/dag"
	"dagwright/internal/migrate/prefect/deploy"
	"dagwright/internal/taskcode/runcontext"
)

func (r *Run) isScheduled() bool { return r.Type == "scheduled" }

func (r *Run) isBackfill() bool { return r.Type == "backfill" }

// isByAssets reports whether events started the run. Prefect has no counterpart of its dates.
func (r *Run) isByAssets() bool { return r.Type == "asset_triggered" || r.Type == "dataset_triggered" }

// due is when the flow's run is taken to be due. One that a person started is taken to start at its logical date.
func (r *Run) due() time.Time {
	if r.isScheduled() {
		return r.StartsAt
	}
	return cmp.Or(r.LogicalDate, r.StartsAt)
}

// setDates follows RunDates in flowsteps. The timetable is nil for no schedule, and given is zero unless the flow is given its date.
func setDates(run *runcontext.Run, recorded *Run, timetable *dag.Timetable, given time.Time, airflow catalog.Version) {
	run.ID, run.RunDates = recorded.ID, timetable.Manual(recorded.due())
	if !given.IsZero() {
		run.RunDates = timetable.Given(given)
	} else if recorded.isScheduled() {
		run.LogicalDate = run.IntervalStart
		run.ID = runcontext.ScheduledID(run.RunDates, airflow)
	}
	switch isOnSchedule := recorded.isScheduled() || recorded.isBackfill(); {
	case !isOnSchedule || timetable == nil:
		run.Previous, run.Next = run.LogicalDate, run.LogicalDate
	case timetable.ByInterval:
		run.Previous, run.Next = timetable.Manual(run.IntervalStart).IntervalStart, run.IntervalEnd
	}
}

// covers reports whether a date is within each start_date and end_date among some arguments. One that is not known is taken to hold.
func (f *findings) covers(arguments []dag.Field, date time.Time) bool {
	for _, a := range arguments {
		if a.Name != "start_date" && a.Name != "end_date" {
			continue
		}
		bound, isKnown := (&dag.DAG{Arguments: dag.Arguments{{Name: a.Name, Value: a.Value}}}).Date(a.Name)
		if followsClock := a.Value.Doubt != nil && a.Value.Doubt.Kind == dag.DoubtVolatile; !isKnown && !followsClock {
			f.leave(Spot{Kind: Date, Field: a.Name}, "it is no date that is known")
		} else if !bound.IsZero() && (a.Name == "start_date" && date.Before(bound) || a.Name == "end_date" && date.After(bound)) {
			return false
		}
	}
	return true
}

func (f *findings) interval(recorded *Run, run runcontext.Run) {
	f.date(recorded, "data_interval_start", run.IntervalStart, recorded.IntervalStart)
	f.date(recorded, "data_interval_end", run.IntervalEnd, recorded.IntervalEnd)
}

// date compares one of a run's dates, if Airflow has it.
func (f *findings) date(run *Run, name string, ours, theirs time.Time) {
	switch at := (Spot{Kind: Date, Field: name}); {
	case theirs.IsZero():
	case ours.Equal(theirs):
		f.Agreed++
	case run.isByAssets():
		f.leave(at, "Airflow took it from the events that started the run")
	default:
		f.Differences = append(f.Differences, Difference{at, name + " differs", runcontext.ISOFormat(theirs), runcontext.ISOFormat(ours)})
	}
}

// cronTimetable has the ticks of an expression, or is nil.
func cronTimetable(expression, zone string) *dag.Timetable {
	timetable, _ := (&dag.DAG{Schedule: dag.Schedule{Kind: dag.ScheduleCron, Text: expression, Timezone: zone}}).Intervals(catalog.Airflow2)
	return timetable
}

// schedule checks that the deployment would have started a scheduled run when Airflow did.
// If the run covers the time since the tick before, no other run may start within that.
func (f *findings) schedule(run *Run, schedules []deploy.StatedSchedule) {
	at := Spot{Kind: Date, Field: "schedule"}
	if !run.isScheduled() {
		return
	}
	coversGap := run.LogicalDate.Before(run.StartsAt) && run.LogicalDate.Equal(run.IntervalStart)
	var latest time.Time
	for _, s := range schedules {
		tick, before, ok := lastTicks(s, run.StartsAt)
		switch {
		case !ok:
			f.leave(at, "the times of the schedule in prefect.yaml are not known")
			return
		case tick.Equal(run.StartsAt) && coversGap && before.After(run.IntervalStart):
			f.leave(at, "prefect.yaml also starts a run at %s, within this run's interval", runcontext.ISOFormat(before))
			return
		case tick.Equal(run.StartsAt):
			f.Agreed++
			return
		case s.Cron == "" && !coversGap:
			f.leave(at, "Airflow counts the period from when the DAG was unpaused, and Prefect from anchor_date")
			return
		case tick.After(latest):
			latest = tick
		}
	}
	if latest.IsZero() {
		f.leave(at, "prefect.yaml gives the flow no schedule")
		return
	}
	f.Differences = append(f.Differences, Difference{at, "prefect.yaml starts no run at that time", runcontext.ISOFormat(run.StartsAt), runcontext.ISOFormat(latest)})
}

// lastTicks returns a schedule's last two ticks up to a time.
func lastTicks(s deploy.StatedSchedule, until time.Time) (last, before time.Time, ok bool) {
	if timetable := cronTimetable(s.Cron, s.Timezone); timetable != nil {
		last = timetable.Previous(until.Add(time.Nanosecond))
		return last, timetable.Previous(last), true
	}
	anchor, err := time.Parse(time.RFC3339, s.AnchorDate)
	period := time.Duration(s.Interval * float64(time.Second))
	if err != nil || period <= 0 || cmp.Or(s.Timezone, "UTC") != "UTC" {
		return last, before, false
	}
	last = until.Add(-(until.Sub(anchor)%period + period) % period)
	return last, last.Add(-period), true
}
