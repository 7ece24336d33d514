"""One try of a task, on its original DAG file: the work, and then the callbacks that the flow asks for."""

from __future__ import annotations

import asyncio
import contextlib
import faulthandler
import functools
import importlib
import logging
import os
import pickle
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from flowbridge import ORIGINAL, PICKLE_PROTOCOL, connect, triggers

GRACE_SECONDS = 5  # For native code to notice that its time is up.

logger = logging.getLogger("airflow.task")


class Terminated(BaseException):
    """The try was told to stop."""


def serve(commands_end: int, requests_end: int) -> None:
    """Obey the flow until it hangs up. Each reply is a kind of outcome and a value."""
    commands = Connection(commands_end)
    os.set_inheritable(commands_end, False)
    connect(requests_end)
    with tempfile.TemporaryDirectory() as home, contextlib.suppress(EOFError):
        job = commands.recv()
        attempt = Try(start_airflow(job, home), job)
        while True:
            name, *arguments = commands.recv()
            try:
                reply = ("done", getattr(attempt, name)(*arguments))
            except BaseException as error:
                reply = attempt.outcome_of(error)
            commands.send_bytes(pickle.dumps(reply, PICKLE_PROTOCOL))


def start_airflow(job: dict[str, Any], home: str) -> Any:
    """Import Airflow, cut off from any database that the environment names, and return the module for its version."""
    roots = [ORIGINAL / folder for folder in job["import_roots"]]
    dags = max((root for root in roots if root in (ORIGINAL / job["file"]).parents), key=lambda root: len(root.parts))
    converted = {(ORIGINAL.parent.parent / folder).resolve() for folder in job["import_roots"]}
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() not in converted] + list(map(str, roots))
    os.environ.setdefault("AIRFLOW_HOME", home)
    os.environ.update(
        AIRFLOW__CORE__DAGS_FOLDER=str(dags),
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
        AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=f"sqlite:///{home}/none.db",
        AIRFLOW__LOGGING__BASE_LOG_FOLDER=home,
        AIRFLOW__LOGGING__COLORED_CONSOLE_LOG="False",
        AIRFLOW__LOGGING__LOG_FORMAT="%(levelname)s %(message)s",
        AIRFLOW__LOGGING__REMOTE_LOGGING="False",
    )
    version = importlib.import_module("airflow").__version__
    if not version.startswith(f"{job['airflow']}."):
        sys.exit(f"The flow was converted for Airflow {job['airflow']}, and {sys.executable} has {version}.")
    engine = importlib.import_module(f"flowbridge.airflow{job['airflow']}")
    engine.install()
    return engine


class Try:
    def __init__(self, engine: Any, job: dict[str, Any]) -> None:
        from flowbridge import standins  # It imports Airflow.

        self.engine, self.standins, self.errors = engine, standins, engine.exceptions
        self.dag = self._load(job)
        run = standins.DagRun(job["dag_run"] | {"dag": self.dag})
        self.ti = standins.TaskInstance(job["ti"], run)
        self.declared = self.ti.task
        values = standins.with_pendulum(job["context"]) | {"dag": self.dag, "dag_run": run, "task": self.declared}
        values |= {"ti": self.ti, "task_instance": self.ti}
        self.context = engine.make_context(values | {"inlets": self.declared.inlets, "outlets": self.declared.outlets})

    def _load(self, job: dict[str, Any]) -> Any:
        bag = self.engine.DagBag(str(ORIGINAL / job["file"]), safe_mode=False)
        dag = bag.dags.get(job["dag_run"]["dag_id"])
        if dag is None:
            sys.exit("\n".join([f"{job['file']} does not give the DAG on Airflow.", *bag.import_errors.values()]))
        # The flow decides what runs, from a graph that it made with stand-ins.
        graph = {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks}
        if differing := sorted(name for name in graph | job["graph"] if graph.get(name) != job["graph"].get(name)):
            sys.exit(f"The flow and bridge/original/{job['file']} differ in these tasks or their order: {differing}")
        return dag

    def outcome_of(self, error: BaseException) -> tuple[str, str]:
        if isinstance(error, self.errors.AirflowSkipException):
            return "skip", str(error)
        traceback.print_exception(type(error), error, error.__traceback__)
        self.context["exception"] = error
        is_final = isinstance(error, (self.errors.AirflowFailException, self.errors.AirflowSensorTimeout))
        was_stopped = isinstance(error, (self.errors.AirflowTaskTimeout, Terminated))
        return "final" if is_final else "stopped" if was_stopped else "error", f"{type(error).__name__}: {error}"

    def _prepare(self) -> Any:
        """Return a new copy of the task, with its templates rendered and its mapped arguments filled in."""
        task = self.context["task"] = self.ti.task = self.declared.prepare_for_execution()
        task.render_template_fields(self.context, self.dag.get_template_env())
        task = self.context["task"]
        if getattr(task, "mode", None) == "reschedule":  # That would keep its count in the database.
            task.mode = "poke"
        return task

    def execute(self) -> tuple[Any, bool]:
        """Do the work. Return the value to push, and whether it is several."""
        with self.engine.set_current_context(self.context):
            task = self._prepare()
            self.engine.run_hook(task, "pre_execute", self.context)
            self._call(task.on_execute_callback)
            is_rescheduled = getattr(self.declared, "mode", None) == "reschedule"
            try:
                with self._stoppable(None if is_rescheduled else task.execution_timeout):
                    result = self._work(task)
            except (self.errors.AirflowTaskTimeout, Terminated):
                self.ti.task.on_kill()
                raise
            self.engine.run_hook(task, "post_execute", self.context, result)
        return self.standins.outgoing(result) if task.do_xcom_push else None, bool(task.multiple_outputs)

    def _work(self, task: Any) -> Any:
        work: Callable[[Any], Any] = task.execute
        while True:
            try:
                return work(self.context)
            except SystemExit as stop:
                if stop.code or self.engine.__name__ != "flowbridge.airflow2":
                    raise
                return None
            except self.errors.TaskDeferred as deferral:
                event = self._wait(deferral)
                if state := getattr(event, "task_instance_state", None):  # The trigger ends the task itself.
                    return self._end_as(state)
                keywords = {**(deferral.kwargs or {}), "event": event.payload}
                work = functools.partial(self._prepare().resume_execution, deferral.method_name, keywords)

    def _wait(self, deferral: Any) -> Any:
        try:
            return triggers.first_event(deferral, self.ti)
        except asyncio.TimeoutError:
            if not hasattr(self.ti.task, "poke"):
                raise
            kind = self.errors.AirflowSkipException if self.ti.task.soft_fail else self.errors.AirflowSensorTimeout
            raise kind("The sensor's trigger timed out") from None

    def _end_as(self, state: str) -> None:
        if state != "success":
            kind = self.errors.AirflowSkipException if state == "skipped" else self.errors.AirflowFailException
            raise kind(f"The trigger ended the task as {state}")

    @contextlib.contextmanager
    def _stoppable(self, limit: Any) -> Iterator[None]:
        def stop(number: int, _: Any) -> None:
            signal.signal(number, signal.SIG_IGN)
            faulthandler.cancel_dump_traceback_later()
            raise Terminated("SIGTERM") if number == signal.SIGTERM else self.errors.AirflowTaskTimeout("Timeout")

        signal.signal(signal.SIGTERM, stop)
        signal.signal(signal.SIGALRM, stop)
        if limit:
            signal.setitimer(signal.ITIMER_REAL, limit.total_seconds())
            faulthandler.dump_traceback_later(limit.total_seconds() + GRACE_SECONDS, exit=True)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            faulthandler.cancel_dump_traceback_later()

    def notify(self, name: str, of_dag: bool, ti: dict[str, Any], error: tuple[str, str] | None) -> None:
        """Run the callbacks of one kind. `error` is the type and text of one that the flow's side saw."""
        self.ti.update(ti)
        if error and "exception" not in self.context:
            self.context["exception"] = type(error[0], (Exception,), {})(error[1])
        if not of_dag and self.ti.task is self.declared:
            with contextlib.suppress(Exception):  # The try may have failed on just that.
                self._prepare()
        with self.engine.set_current_context(self.context):
            self._call(getattr(self.dag if of_dag else self.ti.task, name, None))

    def _call(self, callbacks: Any) -> None:
        for callback in callbacks if isinstance(callbacks, (list, tuple)) else [callbacks] if callbacks else []:
            try:
                callback(self.context)
            except Exception:
                logger.exception("The callback %r failed", callback)
