"""What Airflow's scheduler did for whole runs, and Prefect's does not. It is also a command:

python flowruns.py backfill FLOW/DEPLOYMENT FIRST_DATE LAST_DATE
python flowruns.py clear FLOW_RUN_ID TASK_ID
"""

from __future__ import annotations

import argparse
import json
import re
import uuid
from datetime import datetime, timedelta
from typing import Any

import pendulum
from prefect import get_client
from prefect.client.schemas import filters
from prefect.exceptions import ObjectNotFound
from prefect.server.schemas import core, schedules
from prefect.states import Scheduled

DATE_TAG = "logical_date:"
RECORD_KEY = "step-"
PAGE = 200  # The most that Prefect returns at once.
PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def utc(when: datetime | str) -> pendulum.DateTime:
    """A date with no time zone is in UTC."""
    return pendulum.parse(str(when)).in_timezone("UTC")


def dates_of(schedule: Any, most: int, start: datetime, end: datetime | None = None) -> list[pendulum.DateTime]:
    """Ask the code of Prefect's scheduler. Its coroutine never waits, so no event loop is needed."""
    try:
        schedule.get_dates(n=most, start=start, end=end).send(None)
    except StopIteration as done:
        return [utc(date) for date in done.value]
    raise RuntimeError("This release of Prefect needs an event loop to work out a schedule.")


def tick(cron: str, timezone: Any, when: pendulum.DateTime, *, before: bool) -> pendulum.DateTime:
    """Fixed hours follow the wall clock over a clock change; hourly schedules follow elapsed time."""
    local, cron = when.in_timezone(timezone), PRESETS.get(cron, cron)
    wall, schedule = local.replace(tzinfo=pendulum.UTC), schedules.CronSchedule(cron=cron, timezone="UTC")

    def after(moment: pendulum.DateTime) -> pendulum.DateTime:
        return dates_of(schedule, 1, moment.replace(microsecond=0).add(seconds=1))[0]

    reach = timedelta(minutes=1)  # Prefect looks only forwards.
    while before and after(wall - reach) >= wall:
        reach *= 2
    found = after(wall - reach if before else wall)
    while before and (following := after(found)) < wall:
        found = following
    if cron.split()[1] in ("*", "*/1", "0-23"):
        return when.in_timezone("UTC") + timedelta(seconds=found.timestamp() - wall.timestamp())
    return pendulum.datetime(*found.timetuple()[:6], tz=local.tzinfo, fold=1).in_timezone("UTC")


def date_tag(logical_date: datetime) -> str:
    return DATE_TAG + str(utc(logical_date).isoformat())


def label(client: Any, run: Any, name: str, *tags: str) -> None:
    """Tag a flow run, and name it unless someone has."""
    is_random = re.fullmatch(r"[a-z]+-[a-z]+", run.name)
    client.update_flow_run(run.id, name=name if is_random else run.name, tags=sorted({*run.tags, *tags}))


def is_overtaken(client: Any, run: Any) -> bool:
    """Whether a later run of the schedule was due when a worker took this one, as after an outage."""
    if not run.auto_scheduled or run.run_count > 1:
        return False
    taken = [state.timestamp for state in client.read_flow_run_states(run.id) if state.is_pending()]
    due = {"after_": run.expected_start_time + timedelta(seconds=1), "before_": min(taken, default=pendulum.now())}
    later = filters.FlowRunFilter(deployment_id={"any_": [run.deployment_id]}, expected_start_time=due)
    return any(other.auto_scheduled for other in client.read_flow_runs(flow_run_filter=later))


def add_record(client: Any, run_id: Any, record: dict[str, Any]) -> None:
    """Keep what became of a step with its flow run, where any worker finds it."""
    client.create_flow_run_input(run_id, f"{RECORD_KEY}{uuid.uuid4()}", json.dumps(record))


def read_records(client: Any, run_id: Any) -> list[dict[str, Any]]:
    """Return a flow run's records, the earliest round first. Each retry of the run is a round."""
    found: dict[str, dict[str, Any]] = {}
    while page := client.filter_flow_run_input(run_id, RECORD_KEY, PAGE, set(found)):
        found |= {item.key: json.loads(item.value) for item in page}
    return sorted(found.values(), key=lambda record: record["round"])


def clear(client: Any, run_id: str, task_id: str) -> None:
    """Run one step of a flow run again, with all that follows it and all that had failed."""
    run, records = client.read_flow_run(run_id), read_records(client, run_id)
    known = sorted({record["task_id"] for record in records})
    if not run.state.is_final():
        raise SystemExit(f"{run.name} has not ended. Wait for it, or cancel it.")
    if task_id not in known:
        others = f"These have: {', '.join(known)}." if known else "None has."
        raise SystemExit(f"No step {task_id} has run in {run.name}. {others}")
    add_record(client, run_id, {"task_id": task_id, "round": records[-1]["round"] + 1, "cleared": True})
    if run.deployment_id:
        client.set_flow_run_state(run_id, Scheduled(name="AwaitingRetry"), force=True)
        print(f"{run.name} is scheduled to run {task_id} again.")
    else:
        print(f"Now run: prefect flow-run retry {run_id} --entrypoint FILE:FLOW")


def backfill(client: Any, name: str, first: str, last: str) -> None:
    """Start a run for each tick of a deployment's schedule. A day alone stands for all of it, in UTC."""
    deployment = client.read_deployment_by_name(name)
    if not deployment.schedules:
        raise SystemExit(f"{name} has no schedule. Use: prefect deployment run {name} --param logical_date=DATE")
    start, end = utc(first), utc(last).end_of("day") if len(last) <= len("2024-01-31") else utc(last)
    ticks = set()
    for entry in deployment.schedules:
        schedule = core.DeploymentSchedule(schedule=entry.schedule.model_dump()).schedule
        while found := dates_of(schedule, PAGE, start, end):
            ticks |= set(found)
            start = found[-1].add(seconds=1)
        start = utc(first)
    for when in sorted(when for when in ticks if when <= end):
        run_name, parameters = f"backfill__{when.isoformat()}", {"logical_date": when.isoformat()}
        client.create_flow_run_from_deployment(
            deployment.id, name=run_name, tags=[date_tag(when)], parameters=parameters
        )
        print(run_name)
    if not ticks:
        raise SystemExit(f"The schedule of {name} has no tick from {first} to {last}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python flowruns.py")
    commands = parser.add_subparsers(required=True)
    for command, names in ((backfill, ("name", "first", "last")), (clear, ("run_id", "task_id"))):
        own = commands.add_parser(command.__name__, help=command.__doc__, description=command.__doc__)
        own.set_defaults(command=command)
        for name in names:
            own.add_argument(name)
    arguments = vars(parser.parse_args())
    with get_client(sync_client=True) as client:
        try:
            arguments.pop("command")(client, **arguments)
        except ObjectNotFound:
            parser.error(f"Prefect has no {next(iter(arguments.values()))}")
        except ValueError as error:
            parser.error(str(error))


if __name__ == "__main__":
    main()
