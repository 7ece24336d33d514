"""The logical date and data interval of a run."""

from __future__ import annotations

from datetime import datetime, timedelta, tzinfo
from typing import Any

import pendulum
from dateutil.relativedelta import relativedelta
from flowruns import tick
from pendulum import DateTime

from flowsteps.outputs import MISSING


def aware(when: datetime | str, zone: Any = None) -> DateTime:
    """A date with no time zone is in the given one, or else in UTC."""
    zone = zone or pendulum.UTC
    return pendulum.instance(pendulum.parse(when, tz=zone) if isinstance(when, str) else when, tz=zone)


class Timetable:
    """No schedule: a run's interval is the instant of its logical date."""

    def scheduled(self, due: DateTime) -> tuple[DateTime, DateTime]:
        """Return the interval of the run that is due at this time. Its start is the logical date."""
        return due, due

    def interval(self, logical_date: DateTime) -> tuple[DateTime, DateTime]:
        """Return the interval of a run that was given its logical date."""
        return logical_date, logical_date

    def triggered(self, now: DateTime) -> tuple[DateTime, DateTime]:
        """Return the interval of a run that someone started, with no date."""
        return now, now

    def before(self, when: DateTime) -> DateTime | None:
        return None

    def after(self, when: DateTime) -> DateTime | None:
        return None


class Trigger(Timetable):
    """A run's logical date is the time at which it is due, less `interval`."""

    def __init__(self, interval: timedelta | relativedelta | None) -> None:
        self.length = interval or timedelta()

    def scheduled(self, due: DateTime) -> tuple[DateTime, DateTime]:
        return due - self.length, due

    def triggered(self, now: DateTime) -> tuple[DateTime, DateTime]:
        return self.scheduled(now)

    def interval(self, logical_date: DateTime) -> tuple[DateTime, DateTime]:
        return logical_date, logical_date + self.length


class CronTrigger(Trigger):
    def __init__(self, cron: str, *, timezone: str | tzinfo, interval: timedelta | relativedelta | None = None) -> None:
        super().__init__(interval)
        self.cron, self.timezone = cron, timezone

    def before(self, when: DateTime) -> DateTime:
        return tick(self.cron, self.timezone, when, before=True)

    def after(self, when: DateTime) -> DateTime:
        return tick(self.cron, self.timezone, when, before=False)


class CronIntervals(CronTrigger):
    """A run is due at the end of its interval, so its logical date is the tick before."""

    def __init__(self, cron: str, timezone: str | tzinfo) -> None:
        super().__init__(cron, timezone=timezone)

    def _on_tick(self, when: DateTime) -> bool:
        return bool(self.after(self.before(when)) == when)

    def scheduled(self, due: DateTime) -> tuple[DateTime, DateTime]:
        end = due if self._on_tick(due) else self.before(due)
        return self.before(end), end

    def interval(self, logical_date: DateTime) -> tuple[DateTime, DateTime]:
        if self._on_tick(logical_date):
            return logical_date, self.after(logical_date)
        return self.triggered(logical_date)


class DeltaTrigger(Trigger):
    def __init__(self, delta: timedelta | relativedelta, *, interval: timedelta | relativedelta | None = None) -> None:
        super().__init__(interval)
        self.delta = delta

    def before(self, when: DateTime) -> DateTime:
        return when - self.delta

    def after(self, when: DateTime) -> DateTime:
        return when + self.delta


class DeltaIntervals(DeltaTrigger):
    """Intervals of one length. A run is due at the end of its own."""

    def __init__(self, delta: timedelta | relativedelta) -> None:
        super().__init__(delta, interval=delta)


class Once(Timetable):
    """The one scheduled run has the start date as its logical date."""

    def __init__(self, start: DateTime | None) -> None:
        self.start = start

    def scheduled(self, due: DateTime) -> tuple[DateTime, DateTime]:
        return self.start or due, self.start or due


def timetable_of(dag: Any, airflow: int) -> Timetable:
    """Airflow 2 reads a cron string or a duration as intervals, and Airflow 3 as instants."""
    schedule = getattr(dag.schedule, "timetable", dag.schedule)
    if schedule is MISSING and airflow == 2:
        schedule = timedelta(days=1)
    if isinstance(schedule, Timetable):
        return schedule
    if isinstance(schedule, (timedelta, relativedelta)) and airflow == 2:
        return DeltaIntervals(schedule)
    if not isinstance(schedule, str) or schedule == "@continuous":
        return Timetable()
    if schedule == "@once":
        return Once(dag.start_date)
    return CronIntervals(schedule, dag.timezone) if airflow == 2 else CronTrigger(schedule, timezone=dag.timezone)


class RunDates:
    """The dates and the id of a flow run, which may have been given its logical date."""

    def __init__(self, flow_run: Any, timetable: Timetable, given: datetime | str | None, airflow: int) -> None:
        self.timetable, self.airflow, self.start_date = timetable, airflow, pendulum.now("UTC")
        scheduled = given is None and flow_run.auto_scheduled
        when = aware(given or flow_run.expected_start_time or self.start_date).in_timezone("UTC")
        if scheduled:
            start, end = timetable.scheduled(when)
        else:
            start, end = timetable.interval(when) if given else timetable.triggered(when)
        self.logical_date = self.execution_date = (start if scheduled else when).in_timezone("UTC")
        self.data_interval_start, self.data_interval_end = start.in_timezone("UTC"), end.in_timezone("UTC")
        self.run_after = end if scheduled else when
        self.run_type = "scheduled" if scheduled else "manual"
        named_after = self.logical_date if airflow == 2 else self.run_after
        self.run_id = f"{self.run_type}__{named_after.isoformat()}"
        # A run that stands for one of the schedule's has the schedule's neighbours.
        self.on_schedule = bool(scheduled or (given and start == when))
        before, after = timetable.before(start), timetable.after(start)
        self.neighbours = (before, after) if self.on_schedule and before else (when, when)
        self.external_trigger = not scheduled and not (self.on_schedule and before)

    def lies_between(self, first: datetime | None, last: datetime | None) -> bool:
        # A start date such as datetime.now() was earlier when Airflow's scheduler last read it.
        if first and self.start_date - timedelta(minutes=10) < first < self.start_date:
            first = None
        return bool((first or self.logical_date) <= self.logical_date <= (last or self.logical_date))
