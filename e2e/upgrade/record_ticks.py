#!/usr/bin/env python3
"""Record what real Airflow does with each case in a folder, as one tick of the scheduler.

    record_ticks.py AIRFLOW_PYTHON CASES_FOLDER [NAME ...] [--check]

Cases are as for e2e/convert/record.py. Here a DAG gets the run that the scheduler would make for it, scheduled or
started by a dataset, and on Airflow 3 task code is kept from the metadata database, as it is on a worker.

`scheduling` holds when the run fires, the three runs after it, and what else the scheduler knows of the DAG that one
run does not show. With --upgraded DIR each case runs from the dags folder DIR/NAME, as the run that fires at the
recorded time, and the result goes to DIR/NAME.json.
"""

import argparse
import faulthandler
import importlib
import itertools
import json
import os
import shutil
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

sys.path.append(str(Path(__file__).resolve().parent.parent / "convert"))
from record import Effects, command_line, launch

TIMEOUT_SECONDS = 120

Patch = tuple[Any, str, Any]

# From here to main(), the script runs under the Airflow Python.


def utc(moment: datetime | None) -> Any:
    import pendulum

    return moment and pendulum.instance(moment).in_timezone("UTC")


def scheduled_runs(dag: Any, timetable: Any, when: datetime) -> Iterator[Any]:
    """Every run from the start date on, which is what sets the phase of a timedelta."""
    from airflow.timetables.base import TimeRestriction

    starts = [item.start_date for item in (dag, *dag.tasks) if item.start_date]
    limits, last = TimeRestriction(utc(min(starts, default=when - timedelta(days=366))), utc(dag.end_date), True), None
    while info := timetable.next_dagrun_info(last_automated_data_interval=last, restriction=limits):
        yield info
        last = info.data_interval


def plan_run(major: int, dag: Any, when: datetime, by: str) -> tuple[str, Any, dict[str, Any]]:
    """Return the run whose field `by` (logical_date or run_after) is `when`, and the DAG's `scheduling`."""
    from airflow.timetables.base import DagRunInfo

    timetable = dag.timetable
    if major == 3:
        from airflow.serialization.encoders import coerce_to_core_timetable

        timetable = coerce_to_core_timetable(timetable)
    assets = timetable.dataset_condition.iter_datasets() if major == 2 else timetable.asset_condition.iter_assets()
    waits_for = sorted(asset.uri.rstrip("/") for _, asset in assets)
    kind, runs = "manual", [DagRunInfo.exact(when)]
    if timetable.can_be_scheduled and (timetable.periodic or not waits_for):
        later = itertools.dropwhile(lambda info: getattr(info, by) < when, scheduled_runs(dag, timetable, when))
        kind, runs = "scheduled", list(itertools.islice(later, 4))
        if not runs or getattr(runs[0], by) != when:
            raise RuntimeError(f"{when} is not on the schedule; the next run is {runs and getattr(runs[0], by)}")
    elif waits_for:
        kind = "dataset_triggered" if major == 2 else "asset_triggered"
    fires = [utc(info.run_after).isoformat() for info in runs]
    return (
        kind,
        runs[0],
        {
            "fires": fires[0],
            "next": fires[1:],
            "catchup": dag.catchup if kind == "scheduled" else None,
            "max_active_tasks": dag.max_active_tasks,
            "waits_for": waits_for,
            "updates": sorted(o.uri.rstrip("/") for task in dag.tasks for o in task.outlets if hasattr(o, "uri")),
            "sla": sorted(task.task_id for task in dag.tasks if major == 2 and task.sla),  # Airflow 3 ignores sla=.
        },
    )


def patches_2(kind: str, info: Any) -> list[Patch]:
    """Make the run as the scheduler does."""
    import airflow.models.dag
    from airflow.utils.types import DagRunType

    def create(dag: Any, conf: Any, session: Any, **_: Any) -> Any:
        return dag.create_dagrun(
            state="running",
            run_type=DagRunType(kind),
            external_trigger=kind == "manual",
            conf=conf,
            session=session,
            execution_date=info.logical_date,
            data_interval=info.data_interval,
            start_date=info.run_after,
        )

    return [(airflow.models.dag, "_get_or_create_dagrun", create)]


def patches_3(kind: str, info: Any) -> list[Patch]:
    """Make the run as the scheduler does, and refuse database access from task code."""
    import airflow.models.dagrun
    from airflow.sdk.execution_time import task_runner
    from airflow.utils.types import DagRunType

    def create(dag: Any, run_id: str, logical_date: Any, data_interval: Any, **rest: Any) -> Any:
        rest.update(run_type=DagRunType(kind), run_after=info.run_after, start_date=info.run_after, state="running")
        if kind != "asset_triggered":  # Such a run has no dates.
            rest.update(logical_date=info.logical_date, data_interval=info.data_interval)
        run_id = dag.timetable.generate_run_id(
            run_type=rest["run_type"], run_after=info.run_after, data_interval=rest.get("data_interval")
        )
        return dag.create_dagrun(run_id=run_id, **rest)

    guard = no_database()
    return [(airflow.models.dagrun, "get_or_create_dagrun", create)] + [
        (task_runner, name, guard(getattr(task_runner, name))) for name in ("run", "finalize")
    ]


@contextmanager
def no_database() -> Iterator[None]:
    """Task code runs in the main thread; the API server that may use the database runs in others."""
    from sqlalchemy import event
    from sqlalchemy.engine import Engine

    def refuse(*_: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            raise RuntimeError("task code may not use Airflow's database")

    event.listen(Engine, "before_cursor_execute", refuse)
    try:
        yield
    finally:
        event.remove(Engine, "before_cursor_execute", refuse)


def run_case(major: int, source: Path, case: dict[str, Any], work: Path, upgraded: Path | None) -> dict[str, Any]:
    from airflow.models.dagrun import DagRun

    runner = importlib.import_module("airflow.models.dag" if major == 2 else "airflow.sdk.definitions.dag")
    bags = importlib.import_module("airflow.models.dagbag" if major == 2 else "airflow.dag_processing.dagbag")

    effects = Effects(case, work)
    bag = bags.DagBag(str(source))
    if bag.import_errors:
        raise RuntimeError("does not load: " + "".join(bag.import_errors.values()).strip().splitlines()[-1])
    dag = bag.dags[case["dag_id"]]
    if major == 2:
        bag.sync_to_db()  # A DAG that is triggered has to be known.
    when, by = (case["scheduling"]["fires"], "run_after") if upgraded else (case["logical_date"], "logical_date")
    kind, info, scheduling = plan_run(major, dag, utc(datetime.fromisoformat(when)), by)

    run_task = runner._run_task

    def observed(*, ti: Any, **kwargs: Any) -> Any:
        if ti.dag_id != dag.dag_id:  # A SubDAG's lines belong to its operator.
            return run_task(ti=ti, **kwargs)
        with effects.of(ti):
            if subdag := getattr(dag.task_dict[ti.task_id], "subdag", None):  # No scheduler would run it.
                subdag.test(info.logical_date, session=kwargs["session"])
            return run_task(ti=ti, **kwargs)

    with ExitStack() as stack:
        for patch in [(runner, "_run_task", observed), *(patches_2 if major == 2 else patches_3)(kind, info)]:
            stack.enter_context(mock.patch.object(*patch))
        date = {"execution_date" if major == 2 else "logical_date": info.logical_date}
        run = dag.test(run_conf=case["params"], **date)

    others = [r for other in sorted(bag.dags) if other != dag.dag_id for r in DagRun.find(dag_id=other, state="queued")]
    scheduling["triggers"] = [
        f"{r.dag_id} {r.logical_date and utc(r.logical_date).isoformat()} {r.conf}" for r in others
    ]
    return {**effects.result(dag, run), "scheduling": scheduling}


@contextmanager
def dags_folder(dags: Path, path: Path, upgraded: Path | None) -> Iterator[Path]:
    """Hold one case's files (Airflow 3 parses the whole folder for each run), then forget its modules."""
    if upgraded:
        shutil.copytree(upgraded / path.stem, dags, dirs_exist_ok=True)
    else:
        shutil.copy(path.with_suffix(".py"), dags)
        for sub in path.parent.iterdir():
            if sub.is_dir():
                shutil.copytree(sub, dags / sub.name)
    (dags / ".airflowignore").write_text("".join(f"{sub.name}/\n" for sub in dags.iterdir() if sub.is_dir()))
    importlib.invalidate_caches()
    own, env = {item.stem for item in dags.iterdir()} - set(sys.modules), dict(os.environ)
    faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True, file=2)  # A hang ends the process.
    try:
        yield dags / f"{path.stem}.py"
    finally:
        faulthandler.cancel_dump_traceback_later()
        for name in [name for name in sys.modules if name.split(".")[0] in own]:
            del sys.modules[name]
        shutil.rmtree(dags)
        dags.mkdir()
        os.environ.clear()
        os.environ.update(env)


def inside(args: argparse.Namespace) -> int:
    import airflow
    from airflow.utils.db import upgradedb

    major, scratch = int(airflow.__version__.split(".")[0]), Path(args.inside)
    report, bad = os.fdopen(args.report_fd, "w", buffering=1), 0
    upgradedb()
    for path in sorted(args.folder.glob("*.json")):
        case = json.loads(path.read_text())
        if (case["airflow"] != major and not args.upgraded) or (args.names and path.stem not in args.names):
            continue
        if args.upgraded:
            (args.upgraded / path.name).write_text(json.dumps({"error": "it hung, or Airflow died"}))
        try:
            with dags_folder(scratch / "dags", path, args.upgraded) as source:
                result = run_case(major, source, case, Path(tempfile.mkdtemp(dir=scratch)), args.upgraded)
        except Exception as error:
            result = {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
        if args.upgraded:
            (args.upgraded / path.name).write_text(json.dumps(result, indent=2) + "\n")
        elif "error" in result:
            bad += 1
            print(f"ERROR    {path.stem}\n{result['traceback']}", file=report)
        elif args.check:
            compared = [k for k in ("state", "effects", "before", "scheduling") if k in case or k != "scheduling"]
            changed = {k: result[k] for k in compared if case.get(k) != result[k]}
            bad += bool(changed)
            print(f"CHANGED  {path.stem}: {changed}" if changed else f"same     {path.stem}", file=report)
        else:
            case.update(result, recorded_with=f"Airflow {airflow.__version__}, dag.test()")
            path.write_text(json.dumps(case, indent=2) + "\n")
            print(f"recorded {path.stem}: {result['state']}, {len(result['effects'])} effects", file=report)
    return 1 if bad else 0


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--upgraded", type=lambda p: Path(p).resolve(), metavar="DIR", help="see above")
    args = parser.parse_args()
    return inside(args) if args.inside else launch(args)


if __name__ == "__main__":
    sys.exit(main())
