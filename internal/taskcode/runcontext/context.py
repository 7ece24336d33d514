"""What Airflow gives a template, for the evaluator. A key that is not here is reported as not known."""

import datetime
import json
import random
import time
import uuid
from collections.abc import Callable
from typing import Any

import dateutil.relativedelta
import dateutil.tz
import pendulum
import yaml
from airflow.models import Variable

NotKnown = Callable[[str], Any]
NOT_GIVEN = object()


class Partly:
    """An object of which only some attributes are known."""

    def __init__(self, name: str, not_known: NotKnown, **known: Any) -> None:
        self._name, self._not_known = name, not_known
        for attribute, value in known.items():
            setattr(self, attribute, value)

    def __getattr__(self, attribute: str) -> Any:
        return self._not_known(f"{self._name}.{attribute}")

    def __repr__(self) -> Any:
        return self._not_known(self._name)


class Variables:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def get(self, key: str, default: Any = NOT_GIVEN) -> Any:
        if default is NOT_GIVEN:
            return Variable.get(key, deserialize_json=True) if self._as_json else Variable.get(key)
        return Variable.get(key, default, deserialize_json=self._as_json)

    def __getattr__(self, key: str) -> Any:
        return self.get(key)


def ds_add(ds: Any, days: int) -> str:
    day = datetime.datetime.strptime(str(ds), "%Y-%m-%d") if days else None
    return (day + datetime.timedelta(days)).strftime("%Y-%m-%d") if day else str(ds)


def ds_format(ds: Any, input_format: str, output_format: str) -> str:
    return datetime.datetime.strptime(str(ds), input_format).strftime(output_format)


def unless_none(spell: Callable[[Any], str]) -> Callable[[Any], str | None]:
    return lambda date: None if date is None else spell(date)


FILTERS = {
    "ds": unless_none(lambda date: date.strftime("%Y-%m-%d")),
    "ds_nodash": unless_none(lambda date: date.strftime("%Y%m%d")),
    "ts": unless_none(lambda date: date.isoformat()),
    "ts_nodash": unless_none(lambda date: date.strftime("%Y%m%dT%H%M%S")),
    "ts_nodash_with_tz": unless_none(lambda date: date.isoformat().replace("-", "").replace(":", "")),
}


def filters(own: Any) -> dict[str, Any]:
    return {**FILTERS, **(own or {})}


def context(
    dag: Any, task: Any, params: list[Any], run: dict[str, Any], ti: dict[str, Any], not_known: NotKnown
) -> dict[str, Any]:
    """`run` has its dates as text, less those that are not known. `ti` has what is known of the task instance."""
    dates = {name: pendulum.parse(text) for name, text in run["dates"].items()}
    logical, conf = dates["logical_date"], run["conf"]
    keys = {**dates, "dag": dag, "task": task, "execution_date": logical, "run_id": run["id"]}
    keys.update({name: spell(logical) for name, spell in FILTERS.items()})
    days = {
        "yesterday": logical.subtract(days=1),
        "tomorrow": logical.add(days=1),
        "prev": dates.get("prev_execution_date"),
        "next": dates.get("next_execution_date"),
    }
    for name, day in days.items():
        if day:
            keys[f"{name}_ds"], keys[f"{name}_ds_nodash"] = FILTERS["ds"](day), FILTERS["ds_nodash"](day)
    keys["params"] = {}
    for layer in [*params, run["params"], conf]:
        keys["params"].update(layer)
    keys["task_instance_key_str"] = f"{dag.dag_id}__{task.task_id}__{keys['ds_nodash']}"
    ids = {"dag_id": dag.dag_id, "run_id": run["id"]}
    keys["ti"] = keys["task_instance"] = Partly("ti", not_known, task=task, task_id=task.task_id, **ids, **ti)
    # These are datetimes of Python's own, with none of pendulum's methods.
    plain = {
        name: datetime.datetime.fromisoformat(text) for name, text in run["dates"].items() if "execution" not in name
    }
    keys["dag_run"] = Partly("dag_run", not_known, conf=conf, **ids, **plain)
    keys["var"] = {"value": Variables(False), "json": Variables(True)}
    modules = {"dateutil": dateutil, "json": json, "time": time, "uuid": uuid, "yaml": yaml, "random": random.random}
    functions = {
        "ds_add": ds_add,
        "ds_format": ds_format,
        "datetime": datetime.datetime,
        "timedelta": datetime.timedelta,
    }
    keys["macros"] = Partly("macros", not_known, **modules, **functions)
    return keys
