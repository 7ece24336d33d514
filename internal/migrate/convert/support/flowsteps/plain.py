"""Helpers for plain flows, whose tasks Prefect schedules.

Only a task that is submitted or mapped goes through IsolatedTaskRunner. One that is called runs in the flow's process.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from prefect import Flow

from flowsteps import templates, tries
from flowsteps.bash import BashStep
from flowsteps.context import Context
from flowsteps.errors import StepTimeout, Terminated
from flowsteps.plain_runner import IsolatedTaskRunner, allow_skip
from flowsteps.plain_runs import context_of, data_interval, dated, task_context, this_run
from flowsteps.plain_tries import Results
from flowsteps.python import call
from flowsteps.steps import Step
from flowsteps.xcom import RETURN_VALUE

__all__ = [
    "IsolatedTaskRunner",
    "Results",
    "Templates",
    "allow_skip",
    "announce",
    "before_retry",
    "callback",
    "data_interval",
    "dated",
    "email_alert",
    "run_step",
    "shell",
    "with_context",
]

Hook = Callable[[Any, Any, Any], Any]


def shell(command: str, **options: Any) -> Any:
    """Run a command with bash in an empty folder, log what it prints, and return the last line.

    Status 99 skips the task, and any other but 0 fails it. The options are BashStep's, such as `env` and `cwd`.
    """
    return run_step(BashStep, bash_command=command, **options)


def run_step(kind: type[Step], /, **arguments: Any) -> Any:
    """Do the work of one kind of step inside the current task, and return its result."""
    context = task_context()
    step = kind(task_id=context["ti"].task_id, **arguments)
    step.dag = context["dag"]
    try:
        result = step.execute(context)
    except (StepTimeout, Terminated):
        step.on_kill()
        raise
    return context["ti"].pushed.get(RETURN_VALUE) if result is None else result


def with_context(function: Callable[..., Any]) -> Callable[..., Any]:
    """Fill those of a function's parameters that are named after facts of the run, such as `ds` or `dag_run`."""

    def filled(*args: Any, **kwargs: Any) -> Any:
        return call(function, args, task_context() | kwargs)

    own_signature = inspect.signature(filled)
    functools.update_wrapper(filled, function)
    vars(filled)["__signature__"] = own_signature
    return filled


class Templates:
    """Renders the Jinja in a value, inside a task. Files are looked for beside `file`, then along `searchpath`."""

    def __init__(
        self,
        file: str,
        *,
        searchpath: str | Sequence[str] | None = None,
        macros: Mapping[str, Any] | None = None,
        filters: Mapping[str, Any] | None = None,
        native: bool = False,
    ) -> None:
        settings: Any = SimpleNamespace(
            template_searchpath=[searchpath] if isinstance(searchpath, (str, Path)) else searchpath or (),
            user_defined_macros=macros,
            user_defined_filters=filters,
            render_template_as_native_obj=native,
            jinja_environment_kwargs={},
        )
        self._jinja = templates.environment(settings, Path(file).resolve().parent)

    def __call__(self, value: Any, *file_endings: str) -> Any:
        """A string with one of the endings names a file."""
        context = task_context()
        context["dag_run"].jinja = self._jinja
        return templates.render(value, context, file_endings)


def callback(function: Callable[[Context], Any]) -> Hook:
    """Make a state hook of a function that takes the facts of the run, with the `exception` of a failed task."""

    def hook(owner: Any, _run: Any, state: Any) -> None:
        if state.name in ("Skipped", "Cached"):
            return
        if isinstance(owner, Flow):
            function(context_of(this_run.get()))
        else:
            run = tries.serving.get()
            function(context_of(run.ti.run, run.ti) | ({"exception": run.error} if run.error else {}))

    hook.__name__ = getattr(function, "__name__", "callback")
    return hook


def email_alert(to: str | Sequence[str]) -> Hook:
    """Return a state hook that sends a mail through the connection smtp_default."""

    def send_alert(context: Context) -> None:
        context["task"].email = to
        tries.send_alert(context)

    return callback(send_alert)


def announce(assets: Any) -> Hook:
    """Return a state hook that emits the events on which other deployments trigger."""

    def announce_assets(context: Context) -> None:
        for asset in assets if isinstance(assets, (list, tuple)) else [assets]:
            asset.announce(context)

    return callback(announce_assets)


def before_retry(*hooks: Hook) -> Hook:
    """Return a `retry_condition_fn` that calls hooks, as Prefect has none for a try that is to be repeated."""

    def always(*arguments: Any) -> bool:
        for hook in hooks:
            try:
                hook(*arguments)
            except Exception:
                tries.logger.exception("The hook %s failed", hook.__name__)
        return True

    return always
