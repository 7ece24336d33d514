package cron

import (
	"iter"
	"slices"
	"time"
)

// horizon is how many years croniter searches before it gives up.
const horizon = 50

// Next returns the first run after a time, in that time's zone. It returns
// false if there is none, as for 30 February, or if the schedule is Random.
//
// When clocks change it does as Airflow does. A schedule for every hour keeps
// its distances. Any other runs in the second pass of a repeated hour, and an
// hour late by the clock for a time that is skipped.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	from := wallClock(after)
	next, ok := s.nextByClock(from)
	switch {
	case !ok || s.Random:
		return time.Time{}, false
	case s.values[hour] == nil:
		return after.Add(next.Sub(from)), true
	}
	inOffsetAt := func(shift time.Duration) time.Time {
		_, offset := next.Add(shift).In(after.Location()).Zone()
		return next.Add(-time.Duration(offset) * time.Second).In(after.Location())
	}
	if late := inOffsetAt(24 * time.Hour); wallClock(late).Equal(next) {
		return late, true
	}
	return inOffsetAt(-24 * time.Hour), true
}

// Runs yields the runs after a time, without end for most schedules.
func (s *Schedule) Runs(after time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for run, ok := s.Next(after); ok && yield(run); {
			run, ok = s.Next(run)
		}
	}
}

// wallClock returns what a clock shows at t, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func (s *Schedule) allows(field, value int) bool {
	return s.values[field] == nil || slices.Contains(s.values[field], value)
}

func (s *Schedule) nextByClock(after time.Time) (time.Time, bool) {
	t := after.Truncate(time.Second).Add(time.Second)
	for last := t.Year() + horizon; t.Year() <= last; {
		y, m, d := t.Date()
		if !s.allows(year, y) || !s.allows(month, int(m)) {
			t = time.Date(y, m+1, 1, 0, 0, 0, 0, time.UTC)
			continue
		}
		midnight := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
		if at, ok := s.timeOfDay(int(t.Sub(midnight) / time.Second)); ok && s.runsOn(t) {
			return midnight.Add(time.Duration(at) * time.Second), true
		}
		t = midnight.Add(24 * time.Hour)
	}
	return time.Time{}, false
}

// timeOfDay returns the first second of a day, from this one on, that the schedule allows.
func (s *Schedule) timeOfDay(at int) (int, bool) {
	for at < 24*3600 {
		switch {
		case !s.allows(hour, at/3600):
			at = s.firstAbove(hour, at/3600, 24) * 3600
		case !s.allows(minute, at/60%60) || s.values[second] != nil && at%60 > slices.Max(s.values[second]):
			at += s.firstAbove(minute, at/60%60, 60)*60 - at%3600
		case !s.allows(second, at%60):
			at++
		default:
			return at, true
		}
	}
	return 0, false
}

// firstAbove returns the least value of a field that is above n, or end.
func (s *Schedule) firstAbove(field, n, end int) int {
	if s.values[field] == nil {
		return n + 1
	}
	for _, value := range s.values[field] {
		if value > n {
			end = min(end, value)
		}
	}
	return end
}

func (s *Schedule) runsOn(t time.Time) bool {
	last := time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
	byDay := s.allows(day, t.Day()) || s.lastDay && t.Day() == last
	if s.nearestWeekday {
		byDay = t.Day() == nearestWeekday(t, min(s.values[day][0], last), last)
	}
	byWeekday := s.allows(weekday, int(t.Weekday()))
	if s.weeks != [7]uint8{} {
		weeks := s.weeks[t.Weekday()]
		return byDay && (weeks&(1<<((t.Day()+6)/7)) != 0 || weeks&(1<<lastWeek) != 0 && t.Day()+7 > last)
	}
	if s.values[day] != nil && s.values[weekday] != nil && !s.nearestWeekday {
		return byDay || byWeekday
	}
	return byDay && byWeekday
}

// nearestWeekday returns the Monday to Friday nearest to a day, within t's month.
func nearestWeekday(t time.Time, day, last int) int {
	switch weekday := t.AddDate(0, 0, day-t.Day()).Weekday(); {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == last:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}
