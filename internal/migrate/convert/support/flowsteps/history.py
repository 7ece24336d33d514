"""Earlier runs of a flow, which are found in Prefect by their logical_date tags.

Only the last 200 runs are searched. A run that waits for an earlier one counts towards its deployment's concurrency
limit.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from flowruns import DATE_TAG
from prefect.client.schemas import filters, sorting

from flowsteps.journal import Journal
from flowsteps.schedules import aware

if TYPE_CHECKING:
    from flowsteps.context import StepRun
    from flowsteps.runner import Run


def previous(run: Run, **conditions: Any) -> tuple[Any, Any]:
    """Return the latest earlier date among the flow's recent runs, and the last run that has it."""
    recent = run.prefect.client.read_flow_runs(
        flow_filter=filters.FlowFilter(id={"any_": [run.prefect.flow_run.flow_id]}),
        flow_run_filter=filters.FlowRunFilter(**conditions),
        sort=sorting.FlowRunSort.EXPECTED_START_TIME_DESC,
    )
    tagged = [(tag, other) for other in recent[::-1] for tag in other.tags if tag.startswith(DATE_TAG)]
    dated = {aware(tag.removeprefix(DATE_TAG)): other for tag, other in tagged}
    when = max((date for date in dated if date < run.logical_date), default=None)
    return when, dated.get(when)


def last_success(run: Run) -> dict[str, Any]:
    """Return the context's prev_..._success dates: those of the latest earlier run that completed, or None."""
    when, other = previous(run, state={"name": {"any_": ["Completed"]}})
    names = ["start_date", "end_date", "data_interval_start", "data_interval_end", "execution_date"]
    dates: list[Any] = [None] * len(names)
    if when:
        dates = [aware(other.start_time), aware(other.end_time), *run.timetable.interval(when), when]
    return {f"prev_{name}_success": date for name, date in zip(names, dates, strict=True)}


def held_back_by(ti: StepRun) -> str | None:
    """Say what a step with depends_on_past is still waiting for, if anything."""
    run, step = ti.run, ti.step
    if waiting := earlier_to_start(run):
        return f"the run {waiting.name} to start"
    when, other = previous(run, state={"name": {"not_any_": ["Skipped"]}})
    if when is None or (step.start_date and when < step.start_date):
        return None
    journal = Journal(run.prefect.client, other.id)
    if not journal.has_finished(step.task_id, ti.map_index):
        is_new = other.state.is_completed() and not journal.is_unfinished(step.task_id)
        return None if is_new and step.ignore_first_depends_on_past else f"{step.task_id} to succeed in {other.name}"
    for later in step.downstream_list if step.wait_for_downstream else []:
        if not journal.has_finished(later.task_id):
            return f"{later.task_id} to succeed in {other.name}"
    return None


def earlier_to_start(run: Run) -> Any:
    """Return a run of the schedule that was due before this one and has no date yet, as late runs start together."""
    own = run.prefect.flow_run
    if not own.auto_scheduled:
        return None
    unfinished = filters.FlowRunFilter(
        deployment_id={"any_": [own.deployment_id]},
        expected_start_time={"before_": own.expected_start_time},
        state={"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}},
    )
    for other in run.prefect.client.read_flow_runs(flow_run_filter=unfinished):
        if other.auto_scheduled and other.id != own.id and not any(tag.startswith(DATE_TAG) for tag in other.tags):
            return other
    return None
