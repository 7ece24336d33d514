"""Run each task of a DAG file, or each step of a converted one, and write down what it did.

    drive.py FILE OUT

It runs under Airflow's Python or Prefect's. Tasks run one by one, in the order
of the file, with no scheduler, and can reach nothing but loopback.
"""

from __future__ import annotations

import importlib.metadata
import json
import os
import re
import runpy
import socket
import sys
import time
import traceback
import urllib.request
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import arguments
import pendulum
import requests

GOOGLE = re.compile(r"https://[\w.]+\.googleapis\.com(:443)?")


def stay_on_loopback(event: str, details: Any) -> None:
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = details[1] if event == "socket.connect" else details
        if address[0] not in ("127.0.0.1", "localhost", socket.gethostname()):
            raise OSError(f"{address[0]} is not on loopback")


def redirect_clients(stub: str) -> None:
    """Send to the stub what the vendors' clients would send to the vendors."""
    send: Any = requests.adapters.HTTPAdapter.send

    def send_to_stub(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        request.url = GOOGLE.sub(stub, request.url)
        return send(self, request, *args, **kwargs)

    requests.adapters.HTTPAdapter.send = send_to_stub  # type: ignore[method-assign, unused-ignore]
    if container := sys.modules.get("google.cloud.container_v1"):
        init = container.ClusterManagerClient.__init__
        container.ClusterManagerClient.__init__ = lambda self, **kw: init(self, transport="rest", **kw)
    if in_cluster := sys.modules.get("kubernetes.config.incluster_config"):
        vars(in_cluster).update(SERVICE_TOKEN_FILENAME="pod-token", SERVICE_CERT_FILENAME="certificate.pem")
    if snowflake := sys.modules.get("snowflake.connector"):
        connect = snowflake.connect
        options = {"protocol": "http", "platform_detection_timeout_seconds": 0.0}
        address = dict(zip(("host", "port"), stub.removeprefix("http://").split(":")))  # noqa: B905 (Python 3.9)
        vars(snowflake)["connect"] = lambda **kw: connect(**kw | options | address)


def run(dag: Any, task: Any, folder: Path) -> dict[str, Any]:
    pushed: dict[str, Any] = {}
    when, run_id = pendulum.datetime(2024, 1, 1), "manual__2024-01-01T00:00:00+00:00"
    ti = SimpleNamespace(dag_id=dag.dag_id, task_id=task.task_id, run_id=run_id, try_number=1, map_index=-1, task=task)
    ti.xcom_push = lambda key, value, **_: pushed.update({key: value})
    dag_run = SimpleNamespace(run_after=when, logical_date=when, run_id=run_id, run_type="manual")
    context = {"ds": "2024-01-01", "ts": when.isoformat(), "logical_date": when, "run_id": run_id, "params": {}}
    context |= {"dag": dag, "dag_run": dag_run, "task": task, "ti": ti, "task_instance": ti}
    try:
        if "airflow" in sys.modules:
            task.resolve_template_files()
            task = context["task"] = task.prepare_for_execution()
            task.render_template_fields(context)
        else:
            from flowsteps import templates

            assert not task.unconverted, task.unconverted
            dag_run.jinja = templates.environment(dag, folder)
            templates.render_fields(task, context, task.template_ext)
        did = {"state": "success", "output": task.execute(context)}
        if not task.do_xcom_push:
            del did["output"]
    except Exception as error:
        print(f"--- {task.task_id}\n{traceback.format_exc(-4)}")
        did = {"state": "skipped" if "Skip" in type(error).__name__ else "failed"}
    with urllib.request.urlopen(f"{os.environ['STUB']}/seen") as seen:
        return did | {"pushed": pushed, "requests": json.load(seen)}


def main(file: Path, out: Path) -> None:
    sys.addaudithook(stay_on_loopback)
    sys.path.insert(0, str(file.parent))
    sleep = time.sleep
    time.sleep = lambda seconds: sleep(min(float(seconds), 0.05))  # type: ignore[assignment, arg-type, unused-ignore]
    exercised = arguments.watch(file.parent)
    dag = runpy.run_path(str(file))["dag"]
    redirect_clients(os.environ["STUB"])
    tasks = {task.task_id: run(dag, task, file.parent) for task in dag.tasks}
    used = {".".join(type(task).__module__.split(".")[2:4]) for task in dag.tasks}
    versions = {
        name: found.version
        for found in importlib.metadata.distributions()
        if (name := found.metadata["Name"]) == "apache-airflow"
        or any(
            f"{use}.".startswith(name.removeprefix("apache-airflow-providers-").replace("-", ".") + ".") for use in used
        )
    }
    out.write_text(json.dumps({"versions": versions, "tasks": tasks, "exercised": exercised}, default=repr))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
