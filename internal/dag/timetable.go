package dag

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the machine may have no zone database

	"dagwright/internal/catalog"
	"dagwright/internal/dag/cron"
)

// RunDates are the dates of one run.
type RunDates struct {
	StartsAt      time.Time `json:"starts_at"`
	LogicalDate   time.Time `json:"logical_date"`
	IntervalStart time.Time `json:"data_interval_start,omitzero"`
	IntervalEnd   time.Time `json:"data_interval_end,omitzero"`
}

// A Timetable says when a DAG runs by the clock, as Airflow's cron and delta timetables do.
type Timetable struct {
	Zone *time.Location
	// ByInterval is set if a run covers the time from one tick to the next, and starts at its end.
	// Otherwise it starts at its tick, and covers the span before that.
	ByInterval bool
	span       time.Duration

	// The ticks are those of crons, or else they are a period apart, with one at anchor.
	crons  []*cron.Schedule
	period time.Duration
	anchor time.Time

	// Start and End are zero if they are not given or not known.
	Start, End time.Time
}

// ErrNoClock is the error for a DAG that only assets or people start.
var ErrNoClock = errors.New("it has no times of its own")

// Timetable returns the DAG's timetable under a known version of Airflow. The error says why there is none to give.
func (d *DAG) Timetable(airflow catalog.Version) (*Timetable, error) {
	t, err := d.Intervals(airflow)
	if err == nil && t.crons == nil {
		err = t.findAnchor(d.CatchesUp(airflow))
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Intervals is Timetable for dating a given run, with Manual or Given. That needs no tick from which a period counts.
func (d *DAG) Intervals(airflow catalog.Version) (*Timetable, error) {
	t := &Timetable{Zone: d.Zone(), ByInterval: d.Settings.DatesByInterval(airflow)}
	t.Start, _ = d.Date("start_date")
	t.End, _ = d.Date("end_date")
	var err error
	switch s := d.Schedule; {
	case s.Kind == ScheduleDefault && airflow.RunsDaily():
		t.period, t.ByInterval = 24*time.Hour, true
	case s.Kind == ScheduleInterval:
		t.period, err = time.ParseDuration(s.Text)
		t.ByInterval = t.ByInterval || airflow.DatesByInterval() // Airflow 2 applies the setting to cron alone
	case s.Kind == ScheduleCron && s.Text != "@once" && s.Text != "@continuous":
		err = t.addCron(s.Text)
	case s.Kind == ScheduleTimetable:
		err = t.readObject(d.ScheduleArgument().Value)
	case s.Kind == ScheduleUnknown:
		err = errors.New("its schedule is not known")
	default:
		err = ErrNoClock
	}
	if err == nil && t.crons == nil && t.period <= 0 {
		err = errors.New("its period is not positive")
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ScheduleArgument finds the schedule under any of its names, or gives nil.
func (d *DAG) ScheduleArgument() *Argument {
	for _, name := range ScheduleNames() {
		if a := d.Arguments.Get(name); a != nil && a.Value.Kind != KindNone {
			return a
		}
	}
	return nil
}

// ScheduleNames are the arguments that give a schedule, the one that wins first.
func ScheduleNames() []string { return []string{"timetable", "schedule_interval", "schedule"} }

// Zone returns the DAG's time zone, taking Airflow's own to be UTC.
func (d *DAG) Zone() *time.Location { return zoneNamed(d.Schedule.Timezone) }

func zoneNamed(name string) *time.Location {
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds)
	}
	zone, _ := time.LoadLocation(name) // the reader has loaded it before
	return cmp.Or(zone, time.UTC)
}

// Date returns start_date or end_date, from the DAG's arguments or its default_args. One that is not given is known, and zero.
func (d *DAG) Date(name string) (date time.Time, known bool) {
	value := Value{Kind: KindNone}
	if a := d.Arguments.Get(name); a != nil && a.Value.Kind != KindNone {
		value = a.Value
	} else if defaults := d.Arguments.Get("default_args"); defaults != nil {
		if v, given := defaults.Value.Field(name); given {
			value = v
		}
	}
	if value.Doubt != nil || value.Kind == KindNone {
		return date, value.Doubt == nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if date, err := time.Parse(layout, value.Text); err == nil {
			return date, true
		}
	}
	return date, false
}

func (t *Timetable) addCron(expression string) error {
	schedule, err := cron.Parse(expression)
	switch {
	case err != nil:
		return fmt.Errorf("its cron expression is not valid: %w", err)
	case schedule.Random:
		return errors.New("its cron expression picks times by chance")
	}
	t.crons = append(t.crons, schedule)
	return nil
}

// readObject reads one of Airflow's timetable classes from the arguments that it was given.
func (t *Timetable) readObject(v Value) error {
	class := v.Text[strings.LastIndexByte(v.Text, '.')+1:]
	notKnown := fmt.Errorf("the times of its %s are not known", class)
	if inner, ok := v.Field("timetable"); ok && strings.HasSuffix(class, "OrTimeSchedule") {
		return t.readObject(inner)
	}
	isSure := v.Walk(func(part Value) bool { return part.Doubt == nil || part.Doubt.Kind == DoubtAssumed })
	if !strings.HasPrefix(v.Text, "airflow.") || !isSure {
		return notKnown
	}
	arguments := v.Items
	for _, name := range []string{"cron", "delta", "timezone"} {
		if given, ok := v.Field(name); ok {
			arguments = append(slices.Clip(arguments), given)
		}
	}
	var err error
	if span, ok := v.Field("interval"); ok {
		t.span, err = time.ParseDuration(span.Text)
	}
	if err != nil || len(arguments) == 0 {
		return notKnown
	}
	t.ByInterval = strings.HasSuffix(class, "DataIntervalTimetable")
	switch class {
	case "DeltaDataIntervalTimetable", "DeltaTriggerTimetable":
		if t.period, err = time.ParseDuration(arguments[0].Text); err != nil {
			return notKnown
		}
		return nil
	case "CronDataIntervalTimetable", "CronTriggerTimetable", "MultipleCronTriggerTimetable":
		expressions, zone := arguments[:len(arguments)-1], arguments[len(arguments)-1]
		if len(zone.Items) == 1 { // an object that holds the name
			zone = zone.Items[0]
		}
		if zone.Kind != KindString || len(expressions) == 0 {
			return notKnown
		}
		t.Zone = zoneNamed(zone.Text)
		for _, expression := range expressions {
			err = cmp.Or(err, t.addCron(expression.Text))
		}
		return err
	}
	return notKnown
}

// findAnchor finds a tick of a schedule that is only a period.
func (t *Timetable) findAnchor(catchesUp bool) error {
	switch {
	case catchesUp && t.Start.IsZero():
		return errors.New("its times count from a start_date that is not known")
	case catchesUp:
		t.anchor = t.Start
	case t.ByInterval:
		t.anchor = time.Unix(0, 0)
	default:
		return errors.New("without catchup, its times count from when it was first unpaused")
	}
	return nil
}

// next returns the first tick after a time, or the zero time.
func (t *Timetable) next(after time.Time) (first time.Time) {
	if t.crons == nil {
		past := (after.Sub(t.anchor)%t.period + t.period) % t.period
		return after.Add(t.period - past).In(t.Zone)
	}
	for _, schedule := range t.crons {
		if tick, ok := schedule.Next(after.In(t.Zone)); ok && (first.IsZero() || tick.Before(first)) {
			first = tick
		}
	}
	return first
}

// Previous returns the last tick before a time, or the zero time.
func (t *Timetable) Previous(before time.Time) (last time.Time) {
	const farthest = 32 * 365 * 24 * time.Hour
	for back := time.Second; last.IsZero() && back < farthest; back *= 2 {
		for tick := t.next(before.Add(-back)); !tick.IsZero() && tick.Before(before); tick = t.next(tick) {
			last = tick
		}
	}
	return last
}

// Runs yields the scheduled runs whose logical date is from or later, within the DAG's start and end dates.
func (t *Timetable) Runs(from time.Time) iter.Seq[RunDates] {
	from = from.Add(t.span)
	if from.Before(t.Start) {
		from = t.Start
	}
	return func(yield func(RunDates) bool) {
		for tick := t.next(from.Add(-time.Nanosecond)); !tick.IsZero() && (t.End.IsZero() || !tick.After(t.End)); tick = t.next(tick) {
			start, end := tick.Add(-t.span), tick
			if t.ByInterval {
				end = t.next(tick)
			}
			if end.IsZero() || !yield(RunDates{StartsAt: end, LogicalDate: start, IntervalStart: start, IntervalEnd: end}) {
				return
			}
		}
	}
}

// Upcoming yields the scheduled runs that start after a time.
func (t *Timetable) Upcoming(after time.Time) iter.Seq[RunDates] {
	from := after.Add(time.Nanosecond)
	if t.ByInterval {
		from = cmp.Or(t.Previous(from), from)
	}
	return t.Runs(from.Add(-t.span))
}

// wasSkipped reports whether a tick is late because the clocks skipped its time. Looking back from one, Airflow finds it again.
func (t *Timetable) wasSkipped(tick time.Time) bool {
	_, offset := tick.Zone()
	onTheClock := tick.UTC().Add(time.Duration(offset) * time.Second)
	next, _ := t.crons[0].Next(onTheClock.Add(-time.Second))
	return !next.Equal(onTheClock)
}

// Manual returns the dates of a run that is triggered with a logical date. A nil timetable is that of a DAG with no times.
func (t *Timetable) Manual(date time.Time) RunDates {
	run := RunDates{date, date, date, date}
	switch {
	case t == nil:
	case !t.ByInterval:
		run.IntervalStart = date.Add(-t.span)
	case t.crons == nil:
		run.IntervalStart = date.Add(-t.period)
	default:
		run.IntervalEnd = t.Previous(date.Add(time.Nanosecond))
		if run.IntervalStart = run.IntervalEnd; !t.wasSkipped(run.IntervalEnd) {
			run.IntervalStart = t.Previous(run.IntervalEnd)
		}
	}
	return run
}

// Given returns the dates of the run that a backfill makes for a logical date, or those of a manual run if that is no tick.
func (t *Timetable) Given(date time.Time) RunDates {
	end := date
	switch {
	case t == nil:
	case !t.ByInterval:
		end = date.Add(t.span)
	case t.crons == nil:
		end = date.Add(t.period)
	case t.next(date.Add(-time.Nanosecond)).Equal(date):
		end = t.next(date)
	default:
		return t.Manual(date)
	}
	return RunDates{end, date, date, end}
}
