"""Steps that run their original code on Airflow's providers, in a process with an environment of its own.

The flow still decides what runs, and keeps the values, connections and variables. bridge/flowbridge is the other side.

A bridged try first imports Airflow, which takes over a second of CPU. A sensor in reschedule mode, or a deferred
task, keeps its process and slot while it waits. A value of Airflow's or of your own class comes back as that object
only to other bridged tasks. A task fails, and says why, if it reaches Airflow's database or API server, or if the
flow's tasks differ from those in bridge/original. To take a task off the bridge, rewrite it in the flow's file under
the same id, and remove that id from the call of bridge().
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from contextvars import copy_context
from datetime import datetime, timezone
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import Any

from flowsteps import variables
from flowsteps.connections import get_connection
from flowsteps.context import Context, StepRun
from flowsteps.errors import FailStep, ManualStep, NotFound, SkipStep, StepError, StepTimeout
from flowsteps.logs import log
from flowsteps.masks import mask_secret
from flowsteps.outputs import Output
from flowsteps.processes import answer, in_try
from flowsteps.python import BaseBranchStep
from flowsteps.steps import Step

PROJECT = Path(__file__).resolve().parent.parent
PYTHON_SETTING = "FLOWSTEPS_AIRFLOW_PYTHON"
PICKLE_PROTOCOL = 4  # The two sides may be different versions of Python.
CALLBACKS = ("on_success_callback", "on_failure_callback", "on_retry_callback", "on_skipped_callback")
OUTCOMES = {"skip": SkipStep, "final": FailStep, "stopped": StepTimeout, "error": StepError}
# Airflow makes these in a new database, and many tasks use them as they are.
SHIPPED_CONNECTIONS = {
    "fs_default": {"conn_type": "fs", "extra": '{"path": "/"}'},
    "google_cloud_default": {"conn_type": "google_cloud_platform"},
}


def airflow_python() -> str:
    python = os.environ.get(PYTHON_SETTING) or str(PROJECT / "bridge/.venv/bin/python")
    if not os.access(python, os.X_OK):
        raise RuntimeError(
            f"Bridged steps need a Python with Airflow, and {python} is none. "
            f"Run `uv sync --project bridge`, or name one in {PYTHON_SETTING}."
        )
    return python


def portable(owner: Any, *names: str) -> dict[str, Any]:
    """Return some attributes in types that any Python can load."""
    found = {name: getattr(owner, name) for name in names}
    return {name: portable_value(value) for name, value in found.items()}


def portable_value(value: Any) -> Any:
    if isinstance(value, datetime):
        return datetime.fromisoformat(value.isoformat()).astimezone(timezone.utc)
    return str(value) if isinstance(value, str) else value


def describe(ti: StepRun) -> dict[str, Any]:
    return portable(ti, "task_id", "map_index", "try_number", "max_tries", "state", "start_date", "end_date", "log_url")


def job_of(context: Context) -> dict[str, Any]:
    run = context["dag_run"]
    simple = (str, int, datetime, type(None))
    dates = (
        "logical_date",
        "execution_date",
        "data_interval_start",
        "data_interval_end",
        "run_after",
        "start_date",
        "end_date",
    )
    return {
        "airflow": run.airflow,
        "file": str(Path(inspect.getfile(run.prefect.flow.fn)).resolve().relative_to(PROJECT)),
        "import_roots": [*getattr(sys.modules.get("import_paths"), "FOLDERS", []), "."],
        "graph": {step.task_id: sorted(step.upstream_task_ids) for step in run.dag.tasks},
        "ti": describe(context["ti"]),
        # Airflow takes a run's params from its conf.
        "dag_run": portable(run, "dag_id", "run_id", "run_type", "external_trigger", "state", *dates)
        | {"conf": run.overrides},
        "context": {key: portable_value(v) for key, v in context.items() if isinstance(v, simple) or key == "params"},
    }


def log_lines(output: Iterable[bytes]) -> None:
    for line in output:
        log(line.decode(errors="backslashreplace").rstrip())


class Answers:
    """What the Airflow side may ask."""

    def __init__(self, context: Context) -> None:
        self._context, self._ti, self._run = context, context["ti"], context["dag_run"]

    def __call__(self, name: str, *arguments: Any) -> Any:
        try:
            return getattr(self, name)(*arguments)
        except (StepError, ManualStep) as error:  # The other side has no such classes.
            raise RuntimeError(str(error)) from None

    def connection(self, conn_id: str) -> dict[str, Any] | None:
        try:
            return dataclasses.asdict(get_connection(conn_id))
        except NotFound:
            return {"conn_id": conn_id, **SHIPPED_CONNECTIONS[conn_id]} if conn_id in SHIPPED_CONNECTIONS else None

    def variable(self, key: str) -> Any:
        return variables.Variable.get(key, None)

    def set_variable(self, key: str, text: str | None) -> None:
        variables.Variable.delete(key) if text is None else variables.Variable.set(key, text)

    def secret(self, name: str) -> str:
        return variables.secret(name)

    def mask(self, secret: Any, name: str | None) -> None:
        mask_secret(secret, name)

    def xcom_push(self, task_id: str, map_index: int, key: str, value: Any) -> None:
        self._run.xcom.write(task_id, map_index, key, value)

    def xcom_pull(self, task_ids: Any, dag_id: str | None, key: str, options: Mapping[str, Any]) -> Any:
        return self._ti.xcom_pull(task_ids, dag_id, key, **options)

    def output(self, task_id: str, key: str) -> Any:
        return Output(self._run.dag.get_task(task_id), key).resolve(self._context)

    def instances(self, state: Any) -> list[dict[str, Any]]:
        return [describe(ti) for ti in self._run.get_task_instances(state)]

    def skip(self, task_ids: list[str]) -> None:
        self._ti.skips.update(task_ids)

    def branch(self, chosen: Any) -> None:
        BaseBranchStep.do_branch(self._ti.step, self._context, chosen)


class Bridge:
    """The Airflow process of one try. It starts when it is first needed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_busy = False

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _start(self, context: Context) -> None:
        self._commands, their_commands = Pipe()
        self._requests, their_requests = socket.socketpair(type=socket.SOCK_DGRAM)
        self._answers = Answers(context)
        with their_commands, their_requests:
            ends = [their_commands.fileno(), their_requests.fileno()]
            command = [airflow_python(), "-u", str(PROJECT / "bridge/run.py"), *map(str, ends)]
            # What a try prints is logged already. A pipeline's own callback runs from the flow's process.
            output = None if in_try() else subprocess.PIPE
            self._process = subprocess.Popen(command, pass_fds=ends, stdout=output, stderr=subprocess.STDOUT)
        if self._process.stdout:
            threading.Thread(target=copy_context().run, args=(log_lines, self._process.stdout), daemon=True).start()
        self._send(job_of(context))

    def _send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # The wait for the reply says what happened.
            self._commands.send_bytes(pickle.dumps(message, PICKLE_PROTOCOL))

    def call(self, context: Context, *command: Any) -> Any:
        if not self.is_running:
            self._start(context)
        self._send(command)
        kind, value = self._reply()
        if kind in OUTCOMES:
            raise OUTCOMES[kind](value)
        return value

    def _reply(self) -> tuple[str, Any]:
        assert self._process
        self._is_busy = True
        while self._commands not in (ready := wait([self._commands, self._requests], timeout=1)):
            if ready:
                answer(self._requests, self._answers)
            elif not self.is_running:  # Something that it forked keeps the line open.
                self._commands.close()
                break
        self._is_busy = False
        try:
            kind, value = self._commands.recv()
        except (EOFError, OSError):
            return "stopped", f"Airflow's process ended with status {self._process.wait()}; see its output above"
        return kind, value

    def interrupt(self) -> None:
        """Have the task stop its work, and wait until it has."""
        if self._process and self._is_busy:
            self._process.terminate()
            self._reply()

    def notify(self, name: str, owner: Any, context: Context) -> None:
        """Run the original callbacks of a step or of the pipeline. That is the last of a try."""
        if self.is_running or getattr(owner, name):
            error = context.get("exception")
            seen = error and (type(error).__name__, str(error))
            try:
                self.call(context, "notify", name, owner is context["dag"], describe(context["ti"]), seen)
            except StepTimeout as ended:
                raise StepError(ended) from None
            finally:
                self.close()

    def close(self) -> None:
        if self._process:
            self._commands.close()
            with contextlib.suppress(subprocess.TimeoutExpired):  # A thread of the task's may never end.
                self._process.wait(10)
            self._process.kill()


class BridgedStep(Step):
    """Takes a step's place in one try."""

    bridge: Bridge

    @property
    def time_limit(self) -> None:
        """The other side keeps the time, from when Airflow has loaded."""

    def execute(self, context: Context) -> Any:
        result, self.multiple_outputs = self.bridge.call(context, "execute")
        return result

    def on_kill(self) -> None:
        self.bridge.interrupt()


def with_bridged_callbacks(task: Step, declared: Step, bridge: Bridge | None = None) -> Step:
    bridge = bridge or Bridge()
    for name in CALLBACKS if isinstance(task, BridgedStep) else (*CALLBACKS, "on_execute_callback"):
        setattr(task, name, functools.partial(bridge.notify, name, declared))
    return task


def bridged(declared: Step) -> Step:
    task = object.__new__(BridgedStep)
    only_there = dict.fromkeys(["_pre_execute", "_post_execute", "on_execute_callback", "map_index_template"])
    vars(task).update(vars(declared), **only_there, template_fields=(), do_xcom_push=True, bridge=Bridge())
    return with_bridged_callbacks(task, declared, task.bridge)
