"""One try of a step, in its own process: its templates, its work, its output and its callbacks."""

from __future__ import annotations

import asyncio
import contextvars
import copy
import logging
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import pendulum
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.context import FlowRunContext, get_settings_context

from flowsteps import logs, templates
from flowsteps.context import Context, StepRun, context_variables, current, make_context
from flowsteps.errors import FailStep, ManualStep, SensorTimeout, SkipStep, StepError, StepTimeout, Terminated
from flowsteps.mapping import MappedStep
from flowsteps.processes import Launcher, in_flow
from flowsteps.rules import StepState
from flowsteps.steps import Callbacks, Step
from flowsteps.timeouts import time_limit
from flowsteps.xcom import RETURN_VALUE

if TYPE_CHECKING:
    from flowsteps.runner import Run

MOST_COPIES = 1024  # Airflow's max_map_length

logger = logging.getLogger(__name__)
# In the flow's process, the step whose try this thread answers.
serving: contextvars.ContextVar[Any] = contextvars.ContextVar("flowsteps_serving")


@in_flow
def call_original(path: str, *arguments: Any) -> Any:
    """Call a method of the flow's own `ti`, or of something that it holds."""
    return attrgetter(path)(serving.get())(*arguments)


class Remote:
    """Stands in a try's process for something that all tries share."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: call_original(f"{self._path}.{method}", *arguments)


def launcher(flow_run: FlowRunContext, work: Callable[..., int]) -> Launcher:
    """A try sees its flow run as any Prefect code does, through a client that shares no connection."""
    blank = contextvars.Context()
    blank.run(get_settings_context().model_copy().__enter__)
    client: SyncPrefectClient = blank.run(get_client, sync_client=True)
    blank.run(flow_run.model_copy(update={"client": client, "log_prints": False}).__enter__)

    def settle_and_work(*arguments: Any) -> int:
        logs.forward_to_flow()
        asyncio.set_event_loop(asyncio.new_event_loop())
        if numbers := sys.modules.get("numpy.random"):  # Or each try would draw the same.
            numbers.seed()
        return work(*arguments)

    return Launcher(lambda *arguments: blank.run(settle_and_work, *arguments))


def work(run: Run, task_id: str, map_index: int, progress: Any, death: str | None) -> int:
    """Make a try, or only call back for one whose process died. Return the exit status."""
    run.xcom.shelf = Remote("run.xcom.shelf")  # type: ignore[assignment]
    run.adopt(progress)
    run.news_of_flow = Remote("run").progress
    ti = run.own = run.copies[task_id][max(map_index, 0)]
    context = make_context(ti)
    current.set(context)
    os.environ.update(context_variables(context))
    signal.signal(signal.SIGTERM, terminate)
    try:
        if death:
            choose_task(ti, context)
            raise StepError(death)
        execute(ti, context)
    except SkipStep as skip:
        end(ti, StepState.SKIPPED, str(skip), context)
    except BaseException as error:
        fail(ti, error, context)
        return int(isinstance(error, (StepTimeout, Terminated)))
    else:
        end(ti, StepState.SUCCESS, "", context)
    return 0


def terminate(*_: object) -> None:
    raise Terminated("The step received SIGTERM")


def choose_task(ti: StepRun, context: Context) -> Step:
    """Put in `ti.task` what does the work of this try."""
    dag = ti.run.dag
    if reasons := [reason for task_id, reason in dag.unconverted if task_id == ti.task_id]:
        raise ManualStep("; ".join(reasons))
    if dag.bridged or dag.bridged_callbacks:
        from flowsteps import bridge  # Present only in projects that have one.
    if ti.task_id in dag.bridged:
        ti.task = bridge.bridged(ti.step)
    else:
        if not ti.step.unconverted:
            ti.task = ti.step.unmap(context) if isinstance(ti.step, MappedStep) else copy.copy(ti.step)
        if ti.task.unconverted:
            raise ManualStep("; ".join(ti.task.unconverted))
        if ti.task_id in dag.bridged_callbacks:
            bridge.with_bridged_callbacks(ti.task, ti.step)
    context["task"], ti.task.params = ti.task, context["params"]
    return ti.task


def execute(ti: StepRun, context: Context) -> None:
    step = choose_task(ti, context)
    templates.render_fields(step, context, step.template_ext)
    step.pre_execute(context)
    notify(step.on_execute_callback, context)
    try:
        with time_limit(step.time_limit):
            result = step.execute(context)
    except (StepTimeout, Terminated):
        step.on_kill()
        raise
    except SystemExit as stop:
        if stop.code or ti.run.airflow > 2:
            raise
        result = None
    push(ti, result if step.do_xcom_push else None)
    step.post_execute(context, result)
    for outlet in step.outlets:
        if hasattr(outlet, "announce"):
            outlet.announce(context)
    if step.map_index_template:
        name = templates.render(step.map_index_template, context)
        step.log.info("This copy is %s", name)


def push(ti: StepRun, result: Any) -> None:
    step = ti.task
    if result is not None:
        if step.multiple_outputs:
            if not isinstance(result, Mapping) or not all(isinstance(key, str) for key in result):
                raise StepError("with multiple_outputs, a step must return a dictionary whose keys are strings")
            for key, value in result.items():
                ti.xcom_push(key, value)
        ti.xcom_push(RETURN_VALUE, result)
    if not ti.step.expansion and any(expands_over(later, ti.step) for later in step.downstream_list):
        if not isinstance(result, (Sequence, dict)) or isinstance(result, (str, bytes)):
            raise StepError(f"later steps expand over this one, which returned {type(result).__name__}, not a list")
        if len(result) > MOST_COPIES:
            raise StepError(f"later steps cannot expand over {len(result)} items; the limit is {MOST_COPIES}")


def expands_over(later: Step, source: Step) -> bool:
    return later.expansion is not None and source in later.expansion.sources


def fail(ti: StepRun, error: BaseException, context: Context) -> None:
    logger.error("The try failed", exc_info=error)
    step, context["exception"] = ti.task, error
    again = ti.try_number <= ti.max_tries and not isinstance(error, (FailStep, SensorTimeout, ManualStep))
    state = StepState.UP_FOR_RETRY if again else StepState.FAILED
    ti.is_manual = isinstance(error, ManualStep)
    counts = end(ti, state, str(error) if isinstance(error, StepError) else f"{type(error).__name__}: {error}", context)
    if counts and step.email and (step.email_on_retry if again else step.email_on_failure):
        notify(send_alert, context)


def send_alert(context: Context) -> None:
    from flowsteps.alerts import email_failure  # Present only in projects that send these.

    email_failure(context)


def end(ti: StepRun, state: StepState, message: str, context: Context) -> bool:
    """Tell the flow, and call back. Return False, and do not call back, if the run has given the step up."""
    ti.state, ti.end_date = state, pendulum.now("UTC")
    if not call_original("end_try", state, message, ti.skips, ti.is_manual):
        return False
    callbacks = {
        StepState.SUCCESS: ti.task.on_success_callback,
        StepState.SKIPPED: ti.task.on_skipped_callback,
        StepState.UP_FOR_RETRY: ti.task.on_retry_callback,
        StepState.FAILED: ti.task.on_failure_callback,
    }
    notify(callbacks[state], context)
    return True


def notify(callbacks: Callbacks, context: Context) -> None:
    """A callback's own failure is logged, and changes nothing."""
    for callback in callbacks if isinstance(callbacks, Sequence) else [callbacks] if callbacks else []:
        try:
            callback(context)
        except (Exception, ManualStep):
            context["dag_run"].log.exception("The callback %r failed", callback)
