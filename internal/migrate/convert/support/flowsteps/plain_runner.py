"""A Prefect task runner that keeps what Airflow guaranteed to every task."""

from __future__ import annotations

import base64
import copy
import functools
import inspect
import itertools
import pickle
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any

import flowruns
import pendulum
from prefect import Task, allow_failure, unmapped
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.futures import PrefectFuture, PrefectFutureList
from prefect.logging import get_run_logger
from prefect.states import Cancelled, Completed
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.collections import visit_collection

from flowsteps import logs, plain_tries, tries
from flowsteps.errors import FailStep, SensorTimeout, SkipStep, StepError
from flowsteps.journal import FINISHED, Journal
from flowsteps.masks import masked
from flowsteps.plain_runs import TaskFacts, begin_try, this_run
from flowsteps.plain_tries import Inherited, Results
from flowsteps.processes import Launcher, Process
from flowsteps.rules import StepState


class allow_skip(list[Any]):
    """In `wait_for`: futures that must not fail, but may be skipped."""


def futures_in(value: Any) -> list[PrefectFuture]:
    found: list[Any] = []
    visit_collection(value, found.append)
    return [item for item in found if isinstance(item, PrefectFuture)]


class IsolatedTaskRunner(ThreadPoolTaskRunner):  # type: ignore[misc, unused-ignore]
    """Prefect schedules, retries and shows the tasks. This adds:

    - a process for each try, so that tasks share nothing, and `timeout_seconds` ends blocked code;
    - results that are copied as through JSON, by the rules of one major version of `airflow`;
    - secrets that are masked in logs and in the messages of states;
    - a retry of the flow run that does not repeat finished tasks. For that, results are kept on Prefect's server.
      A task with `persist_result=False` keeps its result off the server, and so runs again;
    - skips: a task that raises SkipStep, or is mapped over nothing, ends as Skipped, and so does what follows it.
    """

    def __init__(self, *, airflow: int, max_workers: int = 16) -> None:
        super().__init__()  # A task that waits holds a thread, so it is the tries that are counted.
        self.airflow, self.max_workers = airflow, max_workers

    def duplicate(self) -> IsolatedTaskRunner:
        return type(self)(airflow=self.airflow, max_workers=self.max_workers)

    def __enter__(self) -> Any:
        self.slots, self.stopped = threading.Semaphore(self.max_workers), False
        self.launcher: Launcher | None = None
        self._submitted: dict[PrefectFuture, Submitted] = {}
        self._names: Counter[str] = Counter()
        self._mapping: tuple[str, Iterator[int]] | None = None
        return super().__enter__()

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        if self.launcher:
            self.launcher.close()

    def _start(self) -> None:
        """Fork before the first task has a thread."""
        self.prefect = FlowRunContext.get()
        self.journal = Journal(self.prefect.client, self.prefect.flow_run.id)
        defined = list(inspect.unwrap(self.prefect.flow.fn).__globals__.values())
        functions = [item.fn for item in defined if isinstance(item, Task)]
        defaults = [p.default for function in functions for p in inspect.signature(function).parameters.values()]
        self.inherited = Inherited([this_run.get(), *defined, *functions, *defaults])
        self.launcher = tries.launcher(self.prefect, functools.partial(plain_tries.work, self.inherited))

    def _task_id(self, task: Task) -> str:
        """A name that comes up again gets a number."""
        self._names[task.name] += 1
        return str(task.name) if self._names[task.name] == 1 else f"{task.name}__{self._names[task.name] - 1}"

    def submit(self, task: Task, parameters: dict[str, Any], wait_for: Any = None, dependencies: Any = None) -> Any:
        if not self.launcher:
            self._start()
        task_id, indexes = self._mapping or (self._task_id(task), iter([-1]))
        run = Submitted(self, task, TaskFacts(this_run.get(), task_id, next(indexes)))
        run.gathered = [name for name, value in parameters.items() if isinstance(value, PrefectFutureList)]
        wait_for = [wait_for] if isinstance(wait_for, allow_skip) else list(wait_for or ())
        needed = [item for item in wait_for if not isinstance(item, (allow_failure, allow_skip))]
        run.upstream, run.needed = (self._runs_of([parameters, futures]) for futures in (wait_for, needed))
        future = super().submit(run.as_task(), parameters, wait_for, dependencies)
        self._submitted[future] = run
        return future

    def _runs_of(self, value: Any) -> list[Submitted]:
        return [self._submitted[future] for future in futures_in(value)]

    def map(self, task: Task, parameters: dict[str, Any], wait_for: Any = None) -> Any:
        """Wait for the items, and submit a task for each. With none to be had, one task shows why."""
        lists = {name: value for name, value in parameters.items() if not isinstance(value, unmapped)}
        sources, task_id = futures_in(lists), self._task_id(task)
        for source in sources:
            source.wait()
        is_ready = all(source.state.is_completed() for source in sources)
        lists = {name: items_of(value) if is_ready else [] for name, value in lists.items()}
        items = next((value for value in lists.values() if isinstance(value, (list, tuple, range))), None)
        wait_for = [*(wait_for or ()), *sources]
        try:
            if items and len(items) <= tries.MOST_COPIES:
                self._mapping = (task_id, itertools.count())
                return super().map(task, parameters | lists, wait_for)
            self._mapping, stand_in = (task_id, iter([-1])), copy.copy(task)
            stand_in.fn = skip_or_fail
            return PrefectFutureList([self.submit(stand_in, {"items": items}, wait_for)])
        finally:
            self._mapping = None

    def wait_for_all(self) -> None:
        for future in self._submitted:
            future.wait()

    def cancel_all(self) -> None:
        self.stopped = True
        for run in self._submitted.values():
            if run.process:
                run.process.stop()
        super().cancel_all()


def items_of(value: Any) -> Any:
    """As in Airflow, a dictionary gives pairs, and a map's results leave None out."""
    if isinstance(value, PrefectFutureList):
        return [result for result in value.result() if result is not None]
    value = value.result() if isinstance(value, PrefectFuture) else value
    return list(value.items()) if isinstance(value, dict) else value


def skip_or_fail(items: Any) -> None:
    if items is not None and not items:
        raise SkipStep("There is nothing to map over.")
    raise FailStep(f"A map needs a list of at most {tries.MOST_COPIES} items")


class Submitted:
    """One task run, as the flow's process sees it."""

    def __init__(self, runner: IsolatedTaskRunner, task: Task, ti: TaskFacts) -> None:
        self.runner, self.task, self.ti = runner, task, ti
        self.upstream: list[Submitted] = []
        self.needed: list[Submitted] = []  # If one of these is skipped, so is this.
        self.gathered: list[str] = []  # The parameters that take the results of a map.
        self.round = runner.journal.round  # The latest round of the journal that its outcome rests on.
        self.earlier = runner.journal.latest(ti.task_id, ti.map_index)
        ti.try_number = self.earlier["try_number"] if self.earlier else 0
        ti.max_tries = ti.try_number + task.retries
        self.process: Process | None = None
        self.holds_slot = False
        self.result: bytes | None = None
        self.error: Exception | None = None

    def as_task(self) -> Task:
        task, ti = copy.copy(self.task), self.ti
        task.fn = functools.wraps(task.fn)(lambda *args, **kwargs: self.run(*args, **kwargs))
        task.task_run_name = task.task_run_name or ti.task_id + (f"[{ti.map_index}]" if ti.map_index >= 0 else "")
        task.timeout_seconds, task.retry_condition_fn = None, self.is_retried
        task.log_prints = True  # for its hooks, whose prints must be masked too
        if not task.persist_result:  # Prefect would hash the arguments, and complain of some.
            task.cache_policy = NO_CACHE
        return task

    def is_retried(self, *arguments: Any) -> bool:
        own_rule = self.task.retry_condition_fn
        return self.ti.state is StepState.UP_FOR_RETRY and (not own_rule or own_rule(*arguments))

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        tries.serving.set(self)
        ti, earlier, rests_on = self.ti, self.earlier, max((run.round for run in self.upstream), default=0)
        if any(run.ti.state is StepState.SKIPPED for run in self.needed):
            ti.state, self.round = StepState.SKIPPED, rests_on
            return skipped("An upstream task was skipped.")
        if earlier and earlier["state"] in FINISHED and earlier["round"] >= rests_on:
            ti.state, self.round = StepState(earlier["state"]), earlier["round"]
            if ti.state is StepState.SKIPPED:
                return skipped("It was skipped before the flow run was retried.")
            return Completed(name="Cached", data=pickle.loads(base64.b64decode(earlier["result"])))
        arguments = inspect.signature(self.task.fn).bind(*args, **kwargs).arguments
        for name in self.gathered:
            arguments[name] = [result for result in arguments[name] if result is not None]
        self.make_try(arguments)
        if self.runner.stopped:
            return Cancelled()
        if ti.state is not StepState.UP_FOR_RETRY:
            self.record()
        if ti.state is StepState.SKIPPED:
            return skipped(masked(str(self.error)))
        if self.result is not None:
            return pickle.loads(self.result)
        raise without_secrets(self.error or StepError())

    def make_try(self, arguments: dict[str, Any]) -> None:
        ti, runner = self.ti, self.runner
        self.result = self.error = None
        self.take_slot()
        try:
            begin_try(ti)
            order = runner.inherited.dumps((self.task.fn, ti, self.task.timeout_seconds))
            if runner.launcher and not runner.stopped:
                pickled = {name: runner.inherited.dumps(value) for name, value in arguments.items()}
                self.process = runner.launcher.start(order, pickled)
                if runner.stopped:
                    self.process.stop()
                ending = self.process.serve(logs.log)
                if self.result is None and self.error is None:
                    self.error = StepError(f"The task's process {ending}")
        finally:
            self.give_slot_back()
        ti.end_date = pendulum.now("UTC")
        if self.result is not None:
            ti.state = StepState.SUCCESS
        elif isinstance(self.error, SkipStep):
            ti.state = StepState.SKIPPED
        elif ti.try_number <= ti.max_tries and not isinstance(self.error, (FailStep, SensorTimeout)):
            ti.state = StepState.UP_FOR_RETRY
        else:
            ti.state = StepState.FAILED

    def end_try(self, result: bytes | None, error: bytes | None) -> None:
        self.result, self.error = result, error and self.runner.inherited.loads(error)  # type: ignore[assignment]

    def take_slot(self) -> None:
        self.holds_slot = self.runner.slots.acquire()

    def give_slot_back(self) -> None:
        """A sensor that reschedules does this between its pokes."""
        if self.holds_slot:
            self.holds_slot = False
            self.runner.slots.release()

    def record(self) -> None:
        ti, prefect = self.ti, self.runner.prefect
        if self.task.persist_result is False:
            return
        record = {"task_id": ti.task_id, "map_index": ti.map_index, "round": self.round, "state": ti.state}
        record |= {"try_number": ti.try_number, "result": base64.b64encode(self.result or b"").decode()}
        try:
            flowruns.add_record(prefect.client, prefect.flow_run.id, record)
        except Exception:
            get_run_logger().exception("This could not be recorded, so a retry of the flow run would run it again")


def skipped(message: str) -> Any:
    return Completed(name="Skipped", message=message, data=Results())


def without_secrets(error: Exception) -> Exception:
    """Prefect puts an exception's text into the state's message, and the flow's."""
    shown = f"{error} {error!r}"
    return error if masked(shown) == shown else StepError(masked(f"{type(error).__name__}: {error}"))
