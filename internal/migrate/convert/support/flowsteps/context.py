"""What a running step can know about itself and its run."""

from __future__ import annotations

import socket
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pendulum
from prefect.runtime import flow_run

from flowsteps import macros
from flowsteps.connections import get_connection
from flowsteps.errors import ManualStep, NotFound, StepError
from flowsteps.outputs import MISSING
from flowsteps.params import settle
from flowsteps.rules import StepState
from flowsteps.steps import Logs
from flowsteps.variables import Variable
from flowsteps.xcom import RETURN_VALUE

if TYPE_CHECKING:
    from flowsteps.processes import Process
    from flowsteps.runner import Run
    from flowsteps.steps import Step

Context = dict[str, Any]

current: ContextVar[Context] = ContextVar("flowsteps_context")


def get_current_context() -> Context:
    try:
        return current.get()
    except LookupError:
        raise StepError("there is no context outside a running step") from None


class StepRun(Logs):
    """One step, or one copy of a mapped step, in one run: `ti` in the context."""

    def __init__(self, run: Run, step: Step, map_index: int = -1) -> None:
        self.run = self.dag_run = run
        self.step = self.task = step  # `task` becomes the copy whose templates are rendered.
        self.task_id, self.dag_id, self.run_id, self.map_index = step.task_id, run.dag_id, run.run_id, map_index
        self.logical_date = self.execution_date = run.logical_date
        self.state: StepState | None = None
        self.try_number, self.max_tries = 0, step.retries
        self.start_date: datetime | None = None
        self.end_date: datetime | None = None
        self.skips: set[str] = set()
        # The runner's records: how many steps lie behind this outcome, and the Prefect task run.
        self.turn = 0
        self.settled = False
        self.future: Any = None
        self.process: Process | None = None
        self.round = 0  # The latest round of the journal that its outcome rests on.
        self.message, self.is_manual = "", False

    def __repr__(self) -> str:
        return f"{self.task_id}[{self.map_index}]" if self.map_index >= 0 else self.task_id

    @property
    def duration(self) -> float | None:
        return (self.end_date - self.start_date).total_seconds() if self.start_date and self.end_date else None

    @property
    def hostname(self) -> str:
        return socket.gethostname()

    @property
    def log_url(self) -> str:
        return str(flow_run.ui_url)

    def end_try(self, state: StepState, message: str, skips: set[str], is_manual: bool) -> bool:
        """Take the outcome that a try's process reports, unless the run has given the step up."""
        if not self.settled:
            self.state, self.end_date = state, pendulum.now("UTC")
            self.message, self.skips, self.is_manual = message, skips, is_manual
        return not self.settled

    def give_slot_back(self) -> None:
        self.run.slots.give_back(self)

    def take_slot(self) -> None:
        self.run.slots.take(self)

    def current_state(self) -> StepState | None:
        return self.state

    def get_dagrun(self) -> Run:
        return self.run

    def xcom_push(self, key: str, value: Any) -> None:
        self.run.xcom.write(self.task_id, self.map_index, key, value)

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str = RETURN_VALUE,
        *,
        map_indexes: Any = MISSING,
        default: Any = None,
    ) -> Any:
        """Return one step's value, or a list for several steps or a mapped one."""
        if dag_id not in (None, self.dag_id):
            raise ManualStep(f"the values of {dag_id} cannot be pulled: they last only as long as its run")
        pull = self._pull_as_airflow_2 if self.run.airflow == 2 else self._pull_as_airflow_3
        return pull(task_ids, key, map_indexes, default)

    def _pull_as_airflow_2(self, task_ids: Any, key: str, indexes: Any, default: Any) -> Any:
        """With no step named, the latest writer counts. What is missing is left out of a list."""
        single, any_index = task_ids is None or isinstance(task_ids, str), indexes in (MISSING, None)
        names = self.run.xcom.shelf.writers(key) if task_ids is None else [task_ids] if single else task_ids
        found = []
        for name in names:
            values = self.run.xcom.read(name, key)
            wanted = values if any_index else indexes if isinstance(indexes, Iterable) else [indexes]
            found += [(index, values[index]) for index in wanted if index in values]
        if single and not isinstance(indexes, Iterable):
            if not found:
                return default
            if not any_index or found[0][0] < 0:
                return found[0][1]
        return [value for _, value in found]

    def _pull_as_airflow_3(self, task_ids: Any, key: str, indexes: Any, default: Any) -> Any:
        """With no step named, only this one counts. What is missing is None in a list."""
        single = task_ids is None or isinstance(task_ids, str)
        found: list[Any] = []
        for name in [task_ids or self.task_id] if single else task_ids:
            values = self.run.xcom.read(name, key)
            if indexes is MISSING:
                found += values.values() or [None]
            else:
                wanted = indexes if isinstance(indexes, Iterable) else [-1 if indexes is None else indexes]
                found += [default if values.get(index) is None else values[index] for index in wanted]
        return found[0] if single and len(found) == 1 and not isinstance(indexes, Iterable) else found


class Variables:
    """`var.value` and `var.json` in templates."""

    def __init__(self, *, deserialize_json: bool) -> None:
        self._json = deserialize_json

    def __getattr__(self, key: str) -> Any:
        if key.startswith("__"):
            raise AttributeError(key)
        return self.get(key)

    def get(self, key: str, default: Any = MISSING) -> Any:
        return Variable.get(key, default, deserialize_json=self._json)


class Connections:
    """`conn` in templates."""

    def __getattr__(self, conn_id: str) -> Any:
        if conn_id.startswith("__"):
            raise AttributeError(conn_id)
        return get_connection(conn_id)

    def get(self, conn_id: str, default_conn: Any = None) -> Any:
        try:
            return get_connection(conn_id)
        except NotFound:
            return default_conn


def context_variables(context: Context) -> dict[str, str]:
    ti, email = context["ti"], context["task"].email
    values = {
        "DAG_ID": ti.dag_id,
        "TASK_ID": ti.task_id,
        "DAG_RUN_ID": ti.run_id,
        "TRY_NUMBER": ti.try_number,
        "DAG_OWNER": context["task"].owner,
        "DAG_EMAIL": ",".join(email) if isinstance(email, list) else email,
        "EXECUTION_DATE" if ti.run.airflow == 2 else "LOGICAL_DATE": ti.logical_date.isoformat(),
    }
    return {f"AIRFLOW_CTX_{name}": str(value) for name, value in values.items() if value}


def make_context(ti: StepRun) -> Context:
    run, step = ti.run, ti.step
    return {
        **run_entries(run),
        **task_entries(ti),
        "params": settle(step.params, run.overrides),
        "inlets": step.inlets,
        "outlets": step.outlets,
        "map_index_template": step.map_index_template,
        "expanded_ti_count": len(run.copies[step.task_id]) if ti.map_index >= 0 else None,
        **run.last_success,
    }


def task_entries(ti: Any) -> Context:
    key = f"{ti.dag_id}__{ti.task_id}__{macros.ds_nodash(ti.logical_date)}"
    return {"task": ti.step, "ti": ti, "task_instance": ti, "task_instance_key_str": key}


def run_entries(run: Any) -> Context:
    when = run.logical_date
    context = {
        "dag": run.dag,
        "dag_run": run,
        "run_id": run.run_id,
        "logical_date": when,
        "data_interval_start": run.data_interval_start,
        "data_interval_end": run.data_interval_end,
        "macros": macros,
        "var": {"value": Variables(deserialize_json=False), "json": Variables(deserialize_json=True)},
        "conn": Connections(),
        **{name: spell(when) for name, spell in macros.FILTERS.items()},
    }
    if run.airflow == 2:
        before, after = run.neighbours
        context |= {"execution_date": when, "prev_execution_date": before, "next_execution_date": after}
        context["test_mode"] = False
        days = {"prev": before, "next": after, "yesterday": when.subtract(days=1), "tomorrow": when.add(days=1)}
        for name, day in days.items():
            context |= {f"{name}_ds": macros.ds(day), f"{name}_ds_nodash": macros.ds_nodash(day)}
    return context
