"""One run of a pipeline: starts each step when its rule allows, and works out the flow's state."""

from __future__ import annotations

import functools
import inspect
import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from graphlib import TopologicalSorter
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import flowruns
import pendulum
from prefect.context import FlowRunContext
from prefect.states import Completed, Failed, State

from flowsteps import attempts, templates, tries, variables
from flowsteps.context import StepRun, make_context
from flowsteps.errors import ManualStep
from flowsteps.history import last_success
from flowsteps.journal import Journal
from flowsteps.params import NotGiven, settle
from flowsteps.rules import ENDED, FAILURES, StepState, TriggerRule, decide
from flowsteps.schedules import RunDates, timetable_of
from flowsteps.steps import Logs, Step
from flowsteps.xcom import XComStore

if TYPE_CHECKING:
    from flowsteps.pipelines import Pipeline


# What a try's process is told of each step.
PROGRESS = ("map_index", "state", "try_number", "max_tries", "start_date", "end_date")
Progress = dict[str, list[tuple[Any, ...]]]


def given(conf: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the entries that only hold the default of the flow's parameter."""
    context = FlowRunContext.get()
    parameters = inspect.signature(context.flow.fn).parameters if context else {}
    stored_default = f"<{NotGiven.__name__}>"  # How it comes back from Prefect, in a retry.
    return {
        name: value
        for name, value in conf.items()
        if name not in parameters or (value is not parameters[name].default and value != stored_default)
    }


class Run(RunDates, Logs):
    """`dag_run` in the context."""

    def __init__(
        self,
        dag: Pipeline,
        logical_date: datetime | str | None,
        airflow: int,
        overrides: dict[str, Any],
        conf: dict[str, Any],
    ) -> None:
        self.prefect = FlowRunContext.get()
        if self.prefect is None:
            raise RuntimeError("Pipeline.run() must be called inside a flow")
        self.dag, self.dag_id, self.airflow, self.overrides, self.conf = dag, dag.dag_id, airflow, overrides, conf
        self.state = StepState.RUNNING
        self.end_date = None
        super().__init__(self.prefect.flow_run, timetable_of(dag, airflow), logical_date, airflow)
        self.jinja = templates.environment(dag, Path(inspect.getfile(self.prefect.flow.fn)).resolve().parent)
        self.last_success = last_success(self)
        self.xcom = XComStore(airflow)
        self.copies = {step.task_id: [StepRun(self, step)] for step in dag.tasks}
        self.slots = attempts.Slots(dag.max_active_tasks, on_release=lambda: self._news.put(None))
        self.journal = Journal(self.prefect.client, self.prefect.flow_run.id)
        self.stopped, self.timed_out = threading.Event(), False
        # Set in a try's process: the step that it runs, and how to learn of the others.
        self.own: StepRun | None = None
        self.news_of_flow: Callable[[], Progress] = dict
        self._absent = {step.task_id for step in dag.tasks if not self._covers(step)}
        self._news: queue.SimpleQueue[StepRun | None] = queue.SimpleQueue()
        self._ready: list[StepRun] = []
        self._started: set[StepRun] = set()
        self._skipped: dict[tuple[str, int], int] = {}
        self._depth: dict[Step, int] = {}
        self._has_setups = any(step.is_setup for step in dag.tasks)
        self._looks_back = any(step.depends_on_past for step in dag.tasks)

    def _covers(self, step: Step) -> bool:
        """A step has no part in a run whose date is outside its own start and end dates, or the pipeline's."""
        return all(self.lies_between(owner.start_date, owner.end_date) for owner in (step, self.dag))

    def progress(self) -> Progress:
        row = attrgetter(*PROGRESS)
        return {task_id: [row(ti) for ti in copies] for task_id, copies in self.copies.items()}

    def adopt(self, progress: Progress) -> None:
        """Bring a try's view of the other steps up to date."""
        for task_id, rows in progress.items():
            known = {ti.map_index: ti for ti in self.copies[task_id]}
            step = self.dag.task_dict[task_id]
            self.copies[task_id] = [known.get(row[0]) or StepRun(self, step, row[0]) for row in rows]
            for ti, row in zip(self.copies[task_id], rows, strict=True):
                if ti is not self.own:
                    vars(ti).update(zip(PROGRESS, row, strict=True))

    def get_task_instances(self, state: Iterable[str] | str | None = None) -> list[StepRun]:
        wanted: list[str | None] = [state] if isinstance(state, str) else list(state or ())
        self.adopt(self.news_of_flow())
        present = [
            ti for task_id, copies in sorted(self.copies.items()) if task_id not in self._absent for ti in copies
        ]
        return [ti for ti in present if not wanted or ti.state in wanted]

    def get_task_instance(self, task_id: str, *, map_index: int = -1) -> StepRun | None:
        return next(
            (ti for ti in self.get_task_instances() if (ti.task_id, ti.map_index) == (task_id, map_index)), None
        )

    def get_state(self) -> StepState:
        return self.state

    def get_dag(self) -> Pipeline:
        return self.dag

    def finish(self) -> State:
        """Run every step that can run, and return the flow's state."""
        first, last = self.dag.start_date or self.logical_date, self.dag.end_date or self.logical_date
        if self.run_type == "scheduled" and not first <= self.logical_date <= last:
            return Completed(name="Skipped", message="The date is outside the pipeline's start and end dates.")
        client, flow_run = self.prefect.client, self.prefect.flow_run
        catches_up = self.airflow == 2 if self.dag.catchup is None else self.dag.catchup
        if not catches_up and flowruns.is_overtaken(client, flow_run):
            flowruns.label(client, flow_run, self.run_id)
            return Completed(name="Skipped", message="A later run is due, and this pipeline does not catch up.")
        flowruns.label(client, flow_run, self.run_id, flowruns.date_tag(self.logical_date))
        self._check()
        for step in self.dag.tasks:
            step.wait_for_references()
        for step in TopologicalSorter({step: step.upstream_list for step in self.dag.tasks}).static_order():
            self._depth[step] = 1 + max((self._depth[earlier] for earlier in step.upstream_list), default=0)
        for step in self.dag.tasks:
            if step.expansion and not step.expansion.sources:
                self._expand(self.copies[step.task_id][0])
        self.launcher = tries.launcher(self.prefect, functools.partial(tries.work, self))
        try:
            self.timed_out = not self._run_steps()
        finally:
            self.stopped.set()
            for ti in self._started:
                attempts.abandon(ti)
            self.launcher.close()
        return self._conclude(not self.timed_out)

    def _check(self) -> None:
        for task_id, reason in self.dag.unconverted:
            if task_id not in self.copies:
                raise RuntimeError(f"manual step: {reason}") from ManualStep(reason)
        if self.dag.bridged or self.dag.bridged_callbacks:
            from flowsteps.bridge import airflow_python  # Present only in projects that have a bridge.

            airflow_python()
        variables.check_none_missing()
        settle(self.dag.params, self.overrides)

    def _run_steps(self) -> bool:
        """Return False if dagrun_timeout passed first."""
        limit = self.dag.dagrun_timeout
        deadline = time.monotonic() + limit.total_seconds() if limit else None
        self._consider(self._depth)
        while self._ready or self._started:
            self._start_ready()
            try:
                ti = self._news.get(timeout=deadline and max(0, deadline - time.monotonic()))
            except queue.Empty:
                return False
            if ti:
                self._started.remove(ti)
                self._consider(self._ended(ti))
        return True

    def _start_ready(self) -> None:
        active = Counter(ti.task_id for ti in self._started)
        for ti in sorted(self._ready, key=lambda ti: -ti.step.priority_weight):
            caps = (ti.step.max_active_tis_per_dagrun, ti.step.max_active_tis_per_dag)
            if any(cap and active[ti.task_id] >= cap for cap in caps):
                continue
            if not self.slots.try_take(ti):
                return
            active[ti.task_id] += 1
            self._ready.remove(ti)
            self._started.add(ti)
            ti.future = attempts.submit(ti, self._upstream(ti, ti.step.upstream_list))
            ti.future.add_done_callback(lambda _, ti=ti: self._news.put(ti))

    def _ended(self, ti: StepRun) -> list[Step]:
        """Record the end of a step that ran, and return the steps that it may concern."""
        self.slots.give_back(ti)
        if ti.state not in ENDED:  # Prefect itself failed or cancelled the task run.
            ti.state = StepState.FAILED
        ti.settled, ti.turn = True, self._depth[ti.step] + max(ti.try_number - 1, 0)
        skipped = [self.dag.task_dict[task_id] for task_id in sorted(ti.skips)]
        for step in skipped:
            index = ti.map_index if step.expansion is ti.step.expansion else -1
            self._skipped[step.task_id, index] = ti.turn
            for other in self.copies[step.task_id]:
                if other.state is StepState.UPSTREAM_FAILED and index in (-1, other.map_index):
                    other.state = StepState.SKIPPED  # As in Airflow, the skip replaces it.
        return skipped + self._dependants(ti.step)

    def _dependants(self, step: Step) -> list[Step]:
        far_reaching = self._has_setups or any(other.expansion for other in step.downstream_list)
        return sorted(step.get_flat_relatives(), key=self._depth.__getitem__) if far_reaching else step.downstream_list

    def _consider(self, steps: Iterable[Step]) -> None:
        """Queue the steps that may now run, and end those that never will."""
        waiting = deque(steps)
        while waiting:
            step = waiting.popleft()
            for ti in self.copies[step.task_id]:
                verdict = self._verdict(ti) if ti.state is None and ti.task_id not in self._absent else None
                if verdict is StepState.QUEUED and step.expansion and ti.map_index < 0:
                    verdict = self._expand(ti)
                    waiting += [step, *step.downstream_list] if self.copies[step.task_id] != [ti] else []
                if verdict:
                    waiting += self._apply(ti, verdict)

    def _apply(self, ti: StepRun, verdict: StepState) -> list[Step]:
        """Act on a step's verdict, and return the steps that it may concern."""
        upstream = self._upstream(ti, ti.step.upstream_list)
        # A setup that runs again does not make the work that has finished run again.
        ti.round = max((other.round for other in upstream if ti.step.is_teardown or not other.step.is_setup), default=0)
        ti.state = verdict
        if verdict is not StepState.QUEUED:
            ti.settled, ti.future = True, attempts.record(ti, upstream)
            if self._looks_back:
                self.journal.write(ti, ran=False)
            return self._dependants(ti.step)
        if self.journal.restore(ti):
            self.log.info("%s does not run again: it finished before this retry", ti)
            return self._ended(ti)
        ti.round = self.journal.round
        self._ready.append(ti)
        return []

    def _upstream(self, ti: StepRun, steps: Iterable[Step]) -> list[StepRun]:
        """Within a mapped group, a copy waits only for the copies with its own index."""
        found: list[StepRun] = []
        for step in steps:
            copies = self.copies[step.task_id]
            paired = step.expansion is ti.step.expansion and ti.map_index >= 0 and copies[0].map_index >= 0
            found += [copies[ti.map_index]] if paired else copies
        return found

    def _verdict(self, ti: StepRun) -> StepState | None:
        step = ti.step
        for index in (-1, ti.map_index):
            if (step.task_id, index) in self._skipped:
                ti.turn = self._skipped[step.task_id, index]
                return StepState.SKIPPED
        if step.expansion and ti.map_index < 0 and step.task_group and step.task_group.expansion:
            sources = states(self._upstream(ti, step.expansion.sources))
            if decide(TriggerRule.ALL_SUCCESS, sources) is StepState.QUEUED:
                return StepState.QUEUED  # Each copy gets a verdict of its own.
        upstream = self._upstream(ti, step.upstream_list)
        if self._has_setups and not step.is_teardown and step.trigger_rule != TriggerRule.ALWAYS:
            verdict = self._all_succeeded(ti, self._upstream(ti, distant_setups(step)))
            if verdict is not StepState.QUEUED:
                return verdict
        if step.trigger_rule == TriggerRule.ALL_SUCCESS:
            return self._all_succeeded(ti, upstream)
        if step.is_teardown and self.airflow > 2 and None in states(self._upstream(ti, scope(step))):
            return None
        ti.turn = 1 + max((other.turn for other in upstream if other.settled), default=0)
        return decide(step.trigger_rule, states(upstream), states(u for u in upstream if u.step.is_setup))

    def _all_succeeded(self, ti: StepRun, upstream: list[StepRun]) -> StepState | None:
        """When a skip and a failure both arrive, Airflow goes by the first.

        Here the one with fewer steps behind it is first, and a failure wins a tie, whatever the timing.
        """
        blocked = [other.turn for other in upstream if other.settled and other.state is not StepState.SUCCESS]
        if not blocked:
            return decide(TriggerRule.ALL_SUCCESS, states(upstream))
        first = min(blocked)
        verdict = decide(TriggerRule.ALL_SUCCESS, states(u for u in upstream if u.settled and u.turn <= first))
        if verdict is StepState.SKIPPED and any(not u.settled and self._depth[u.step] <= first for u in upstream):
            return None
        ti.turn = first + 1
        return verdict

    def _expand(self, ti: StepRun) -> StepState | None:
        """Replace a mapped step by its copies, or return the state that it ends in without any."""
        assert ti.step.expansion
        sources = self._upstream(ti, ti.step.expansion.sources)
        if None in states(sources):
            return None
        verdict = decide(TriggerRule.ALL_SUCCESS, states(source for source in sources if source.map_index < 0))
        if verdict is not StepState.QUEUED:
            return verdict
        try:
            count = ti.step.expansion.count(make_context(ti))
        except Exception:
            self.log.exception("%s has no list to expand over", ti)
            return StepState.UPSTREAM_FAILED
        if count == 0:
            return StepState.SKIPPED
        self.copies[ti.task_id] = [StepRun(self, ti.step, index) for index in range(count)]
        return None

    def _conclude(self, in_time: bool) -> State:
        """Only the last steps count, so a failure that a later step has dealt with does not fail the run."""
        everything = self.get_task_instances()
        for ti in everything:
            if ti.future:
                ti.future.wait()
        counted = [s for s in self.dag.tasks if counts(s) and not any(map(counts, s.downstream_list))]
        last_steps = [step.task_id for step in counted or self.dag.leaves]
        leaves = [ti for task_id in last_steps if task_id not in self._absent for ti in self.copies[task_id]]
        failed = [ti for ti in everything if ti.state is StepState.FAILED]
        # A manual step fails the run even when a later step would hide it.
        succeeded = in_time and all(ti.state in (StepState.SUCCESS, StepState.SKIPPED) for ti in leaves)
        succeeded = succeeded and not any(ti.is_manual for ti in failed)
        self.state, self.end_date = StepState.SUCCESS if succeeded else StepState.FAILED, pendulum.now("UTC")
        if everything:
            last = (failed if failed and not succeeded else leaves or everything)[-1]
            reason = "success" if succeeded else "task_failure" if in_time else "timed_out"
            name = "on_success_callback" if succeeded else "on_failure_callback"
            callbacks = getattr(self.dag, name)
            if None in self.dag.bridged_callbacks:
                from flowsteps.bridge import Bridge

                callbacks = functools.partial(Bridge().notify, name, self.dag)
            tries.notify(callbacks, make_context(last) | {"reason": reason})
        if succeeded:
            return Completed()
        blamed = ", ".join(map(repr, failed or [ti for ti in leaves if ti.state in FAILURES]))
        return Failed(message=f"Failed steps: {blamed}" if in_time else "The run passed its dagrun_timeout.")


def states(step_runs: Iterable[StepRun]) -> list[StepState | None]:
    return [ti.state if ti.settled else None for ti in step_runs]


def counts(step: Step) -> bool:
    return not step.is_teardown or step.on_failure_fail_dagrun


def distant_setups(step: Step) -> list[Step]:
    """The setups further upstream that must succeed: those not yet torn down by this point."""
    later = step.get_flat_relatives()
    found = []
    for setup in step.get_flat_relatives(upstream=True):
        teardowns = [other for other in setup.downstream_list if other.is_teardown]
        if setup.is_setup and setup not in step.upstream_list and (not teardowns or any(t in later for t in teardowns)):
            found.append(setup)
    return found


def scope(teardown: Step) -> list[Step]:
    """The steps between a teardown and its setups."""
    after_setups = {step for setup in teardown.upstream_list if setup.is_setup for step in setup.get_flat_relatives()}
    return [step for step in teardown.get_flat_relatives(upstream=True) if step in after_setups]
