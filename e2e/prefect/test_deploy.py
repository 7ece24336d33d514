"""What scaffold and generate_deployment write installs, deploys and runs."""

import json
from datetime import datetime, timezone

import pytest
import toolbox
from conftest import eventually, run
from prefect.assets import materialize
from prefect.events import emit_event

FLOWS = """
import json
from pathlib import Path
from typing import Any

from prefect import flow

@flow
def echo(out: str = "", values: Any = None):
    if out:
        Path(out).write_text(json.dumps(values))
"""
USERS_FILE = """\
# Ours, by hand.
definitions:
  pool: &pool {name: default}

deployments:
- name: by-hand  # keep me
  entrypoint: flows.py:echo
  work_pool: *pool
"""
VALUES = {
    "none": None,
    "quoted": 'say "hi": # no\\n\n',
    "not_what_yaml_thinks": ["no", "on", "12:30", "2024-01-01", "1_000", "0o7", "~", "=", "<<", "", " x ", "é✓😀"],
    "numbers": [0, -1.5, 1e21, 2**53 + 1, True],
    "nested": {"on": [{}, []], "1": None},
    "jinja": [
        "out/{{ ds }}.csv",
        "{{ds}}",
        "{{ $HOME }}",
        "{{ PATH }}",
        "{{{ a }}}{{ b }}",
        "{{ macros.ds_add(ds, 1) }}",
    ],
}
SCHEDULES = {
    "daily": ({"schedule": "@daily"}, {"cron": "0 0 * * *", "timezone": "UTC"}),
    "quarterly": ({"schedule": "@quarterly"}, {"cron": "0 0 1 */3 *"}),
    "berlin": ({"schedule": "0 6 * * 1-5", "timezone": "Europe/Berlin"}, {"timezone": "Europe/Berlin", "day_or": True}),
    "seconds": ({"schedule": 3600}, {"interval": 3600}),
    "anchored": (
        {"schedule": "6h", "anchor_date": "2024-07-01 06:00", "timezone": "Europe/Berlin"},
        {"interval": 21600},
    ),
    "rrule": ({"schedule": "FREQ=WEEKLY;BYDAY=MO"}, {"timezone": "UTC"}),
}


def deploy(project):
    run("prefect", "--no-prompt", "deploy", "--all", cwd=project)


@pytest.fixture(scope="module")
def project(dagwright, api, worker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "flows.py").write_text(FLOWS)
    (folder / "prefect.yaml").write_text(USERS_FILE)
    flows = {name: fields for name, (fields, _) in SCHEDULES.items()} | {
        "once": {"schedule": "@once"},
        "continuous": {"schedule": "@continuous"},
        "consumer": {"dataset_triggers": ["s3://lake/orders", "plain name"]},
        "values": {
            "parameters": {"out": str(folder / "out.json"), "values": VALUES},
            "description": "ETL: orders for {{ ds }}\n# two",
            "tags": ["no", "a: b"],
            "concurrency_limit": 2,
        },
    }
    described = [{"flow_name": name, "entrypoint": "flows.py:echo", **fields} for name, fields in flows.items()]
    dagwright("generate_deployment", output_directory=str(folder), flows=described)
    deploy(folder)
    return folder


def automation_of(api, deployment):
    (automation,) = api.get(f"/automations/related-to/prefect.deployment.{deployment['id']}")
    return automation


def switch(api, automation, enabled):
    api.send("PATCH", f"/automations/{automation['id']}", {"enabled": enabled})


def test_the_users_deployment_stays(project, api):
    assert (project / "prefect.yaml").read_text().startswith(USERS_FILE)
    assert api.get("/deployments/name/echo/by-hand")


@pytest.mark.parametrize("name", SCHEDULES)
def test_schedules_arrive_turned_off(project, api, name):
    (stored,) = api.get(f"/deployments/name/echo/{name}")["schedules"]
    assert stored["active"] is False
    assert SCHEDULES[name][1].items() <= stored["schedule"].items()
    if name == "anchored":
        anchor = stored["schedule"]["anchor_date"].replace("Z", "+00:00")
        assert datetime.fromisoformat(anchor) == datetime(2024, 7, 1, 4, tzinfo=timezone.utc)


def test_once_has_no_schedule(project, api):
    assert api.get("/deployments/name/echo/once")["schedules"] == []


def test_values_reach_the_flow_unchanged(project, api):
    deployment = api.get("/deployments/name/echo/values")
    assert deployment["description"] == "ETL: orders for {{ ds }}\n# two"
    assert sorted(deployment["tags"]) == ["a: b", "no"]
    assert deployment["global_concurrency_limit"]["limit"] == 2
    state = api.final_state(api.post(f"/deployments/{deployment['id']}/create_flow_run"))
    assert state["type"] == "COMPLETED", state
    assert json.loads((project / "out.json").read_text()) == VALUES


def test_datasets_start_a_run_once_turned_on(project, api):
    deployment = api.get("/deployments/name/echo/consumer")
    automation = automation_of(api, deployment)
    assert automation["enabled"] is False
    switch(api, automation, True)

    # The server picks up a changed automation in its own time, so the producers repeat.
    def produce_both():
        materialize("s3://lake/orders")(lambda: None)()
        emit_event(event="dataset.updated", resource={"prefect.resource.id": "plain name"})
        return api.runs(deployment)

    eventually(produce_both)
    switch(api, automation, False)


def test_continuous_runs_follow_each_other(project, api):
    deployment = api.get("/deployments/name/echo/continuous")
    automation = automation_of(api, deployment)
    assert automation["enabled"] is False
    switch(api, automation, True)
    api.post(f"/deployments/{deployment['id']}/create_flow_run")
    eventually(lambda: len(api.runs(deployment)) > 1)
    switch(api, automation, False)


def test_full_scaffold_installs_tests_and_runs(dagwright, api, worker, tmp_path):
    names = ["orders_daily", "2024-import"]
    dagwright(
        "scaffold", output_directory=str(tmp_path), flow_names=names, workspace="prod", schedule_interval="@daily"
    )
    run(toolbox.actionlint(), "-no-color", ".github/workflows/test.yml", cwd=tmp_path)
    run(toolbox.uv(), "sync", cwd=tmp_path)
    assert "2 passed" in run(toolbox.uv(), "run", "pytest", cwd=tmp_path)
    run(toolbox.uv(), "run", "prefect", "--no-prompt", "deploy", "--all", cwd=tmp_path)

    deployment = api.get("/deployments/name/orders_daily/orders-daily")
    assert [schedule["active"] for schedule in deployment["schedules"]] == [False]
    state = api.final_state(api.post(f"/deployments/{deployment['id']}/create_flow_run"))
    assert state["type"] == "COMPLETED", state


def test_bare_scaffold_deploys(dagwright, api, tmp_path):
    folder = tmp_path / "Bare Project"
    dagwright("scaffold", output_directory=str(folder), include_docker=False, include_github_actions=False)
    deploy(folder)
    assert api.get("/deployments/name/bare_project/bare-project")["schedules"] == []
