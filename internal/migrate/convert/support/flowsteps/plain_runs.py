"""What a plain flow and its tasks can know about their run."""

from __future__ import annotations

import functools
import inspect
import socket
from collections.abc import Callable
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

import flowruns
import jinja2
import pendulum
from prefect.context import FlowRunContext
from prefect.runtime import flow_run, task_run
from prefect.states import Completed

from flowsteps import macros, templates, variables
from flowsteps.context import Context, current, run_entries, task_entries
from flowsteps.rules import StepState
from flowsteps.schedules import CronIntervals, DeltaIntervals, RunDates, Timetable, aware

this_run: ContextVar[RunFacts] = ContextVar("flowsteps_run")


class Declared:
    """`dag` and `task` in the context. Of each of these classes, a flow's own code may read what is `offered`."""

    offered = ("dag_id", "task_id")

    def __init__(self, dag_id: str, task_id: str | None = None) -> None:
        self.dag_id, self.task_id = dag_id, task_id
        self.owner = self.email = None


class RunFacts(RunDates):
    """`dag_run` in the context."""

    offered = (
        "dag", "dag_id", "run_id", "run_type", "conf", "external_trigger", "start_date", "run_after",
        "logical_date", "execution_date", "data_interval_start", "data_interval_end",
    )  # fmt: skip

    def __init__(
        self, prefect: FlowRunContext, timetable: Timetable, given: datetime | None, parameters: dict[str, Any]
    ) -> None:
        super().__init__(prefect.flow_run, timetable, given, getattr(prefect.task_runner, "airflow", 3))
        self.dag_id, self.dag = prefect.flow.name, Declared(prefect.flow.name)
        declared = inspect.signature(prefect.flow.fn).parameters
        self.params, self.conf = parameters, {key: value for key, value in parameters.items() if key not in declared}
        self.jinja: jinja2.Environment = templates.Sandbox()
        self.jinja.filters.update(macros.FILTERS)


class TaskFacts:
    """`ti` in the context."""

    offered = (
        "dag_run", "task", "dag_id", "task_id", "run_id", "map_index", "logical_date", "execution_date", "hostname",
        "log_url", "try_number", "max_tries", "state", "start_date", "end_date", "duration",
    )  # fmt: skip

    def __init__(self, run: RunFacts, task_id: str, map_index: int) -> None:
        self.run = self.dag_run = run
        self.step = self.task = Declared(run.dag_id, task_id)
        self.dag_id, self.run_id, self.task_id, self.map_index = run.dag_id, run.run_id, task_id, map_index
        self.logical_date = self.execution_date = run.logical_date
        self.hostname, self.log_url = socket.gethostname(), str(flow_run.ui_url)
        self.try_number = self.max_tries = 0
        self.state = StepState.QUEUED
        self.start_date: datetime | None = None
        self.end_date: datetime | None = None
        self.pushed: dict[str, Any] = {}

    def xcom_push(self, key: str, value: Any) -> None:
        """Steps note things this way. No other task sees them."""
        self.pushed[key] = value

    @property
    def duration(self) -> float | None:
        return (self.end_date - self.start_date).total_seconds() if self.start_date and self.end_date else None


def begin_try(ti: TaskFacts) -> None:
    ti.try_number += 1
    ti.state, ti.start_date, ti.end_date = StepState.RUNNING, pendulum.now("UTC"), None


def context_of(run: RunFacts, ti: TaskFacts | None = None) -> Context:
    return {**run_entries(run), "params": run.params, "templates_dict": None, **(task_entries(ti) if ti else {})}


def task_context() -> Context:
    """Return the facts for the current task, also if it was called and not submitted."""
    if context := current.get(None):
        return context
    if (run := this_run.get(None)) is None:
        raise RuntimeError("This task needs the facts of a run. Call it from a flow that has @dated.")
    ti = TaskFacts(run, task_run.task_name or run.dag_id, -1)
    begin_try(ti)
    return context_of(run, ti)


def data_interval() -> tuple[pendulum.DateTime, pendulum.DateTime]:
    """Return the start and the end of the time that this run covers."""
    return this_run.get().data_interval_start, this_run.get().data_interval_end


def dated(
    *,
    cron: str | None = None,
    timezone: str = "UTC",
    start_date: datetime | str | None = None,
    end_date: datetime | str | None = None,
    catchup: bool = True,
    **length: int,
) -> Callable[..., Any]:
    """Give a flow its `logical_date`, name the run after it, and skip a run that Airflow would not have made.

    A scheduled run is dated when it was due. Airflow 2 dated it at the start of the interval that had just
    ended: for that, give `cron`, or the interval's length, such as `hours=6`. The schedule is in prefect.yaml.
    Prefect never makes up for runs that it missed. `catchup=False` also skips a late run if a later one is due.
    """
    by_length = DeltaIntervals(timedelta(**length)) if length else Timetable()
    timetable = CronIntervals(cron, timezone) if cron else by_length
    first, last = (aware(day) if day else None for day in (start_date, end_date))

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def run_if_due(logical_date: datetime | None = None, **parameters: Any) -> Any:
            prefect = FlowRunContext.get()
            run = RunFacts(prefect, timetable, logical_date, parameters)
            if not run.lies_between(first, last):
                return Completed(name="Skipped", message="The date is outside the flow's start and end dates.")
            if not catchup and flowruns.is_overtaken(prefect.client, prefect.flow_run):
                flowruns.label(prefect.client, prefect.flow_run, run.run_id)
                return Completed(name="Skipped", message="A later run is due, and this flow does not catch up.")
            flowruns.label(prefect.client, prefect.flow_run, run.run_id, flowruns.date_tag(run.logical_date))
            this_run.set(run)
            variables.check_none_missing()
            # Prefect would cancel the tasks that the flow has not waited for.
            wait_for_all = getattr(prefect.task_runner, "wait_for_all", lambda: None)
            try:
                result = function(run.logical_date, **parameters)
            except Exception:
                wait_for_all()
                raise
            wait_for_all()
            return result

        return run_if_due

    return decorate
