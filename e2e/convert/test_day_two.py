"""What only a scheduler shows: retries of a run, secrets in logs, killed processes, outages and backfills.

`dag.test` runs all tasks in one process and masks nothing, so it cannot record these.
"""

import json
import sys
from pathlib import Path

import pytest
import replaying
import toolbox
from prefect.blocks.system import Secret

from e2e.prefect.conftest import eventually, run

PASSWORD, API_KEY = "pa55/w0rd-Qx7", "k3y-81hQzzp"


class Project:
    def __init__(self, api, folder):
        self.api, self.folder = api, folder

    def deployment(self, name):
        return self.api.get(f"/deployments/name/{name}/{name}")

    def start(self, name, **env):
        settings = {"env": {"PREFECT_LOGGING_TO_API_ENABLED": "true", **env}}
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.api.post(path, job_variables=settings)

    def effects(self, name):
        file = self.folder / f"{name}.txt"
        return file.read_text().splitlines() if file.exists() else []

    def command(self, *arguments):
        return run(sys.executable, "flowruns.py", *arguments, cwd=self.folder)

    def task_runs(self, flow_run):
        return self.api.post("/task_runs/filter", flow_runs={"id": {"any_": [flow_run["id"]]}})

    def edges(self, flow_run):
        """The graph that Prefect's UI draws."""
        nodes = dict(self.api.get(f"/flow_runs/{flow_run['id']}/graph-v2")["nodes"])
        names = {run["id"]: run["name"] for run in self.task_runs(flow_run)}
        return sorted({(names.get(up["id"], ""), names.get(at, "")) for at in nodes for up in nodes[at]["parents"]})

    def runs_after_an_outage(self, name):
        """Have the scheduler make the runs of two days that are long past."""
        deployment = self.deployment(name)
        path = f"/deployments/{deployment['id']}"
        self.api.send("PATCH", f"{path}/schedules/{deployment['schedules'][0]['id']}", {"active": True})
        gap = {"start_time": "2024-03-11T00:00:00Z", "end_time": "2024-03-12T23:00:00Z", "min_runs": 2, "max_runs": 2}
        self.api.post(f"{path}/schedule", **gap)
        late = [flow_run for flow_run in self.api.runs(deployment) if flow_run["expected_start_time"] < "2025"]
        return sorted(late, key=lambda flow_run: flow_run["expected_start_time"])

    def logs(self, flow_run):
        return [
            log["message"] for log in self.api.post("/logs/filter", logs={"flow_run_id": {"any_": [flow_run["id"]]}})
        ]


@pytest.fixture(scope="module")
def project(api, worker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("day_two")
    flows = replaying.convert(toolbox.build(), Path(__file__).parent / "testdata/day_two", folder, "--airflow", "2")
    assert [flow["manual"] for flow in flows] == [[]] * len(flows)
    assert [flow["dag_id"] for flow in flows if flow["form"] == "plain"] == ["careless", "ledger"]
    run("prefect", "--no-prompt", "deploy", "--all", cwd=folder)
    return Project(api, folder)


def test_a_retry_resumes_and_a_clear_repeats_one_step_with_what_follows(project, api):
    billing = project.start("billing")
    assert api.final_state(billing)["type"] == "FAILED"
    assert sorted(project.effects("billing")) == ["charge ann", "charge bob"]
    assert eventually(lambda: ("post", "mail") in (edges := project.edges(billing)) and edges) == [
        ("charge[0]", "post"),
        ("charge[1]", "post"),
        ("customers", "charge[0]"),
        ("customers", "charge[1]"),
        ("post", "mail"),
    ]
    (project.folder / "ledger_is_up").touch()

    run("prefect", "flow-run", "retry", billing["id"])
    assert api.final_state(billing)["type"] == "COMPLETED"
    assert project.effects("billing")[2:] == ["post ['ANN', 'BOB'] on try 2", "mail"]

    project.command("clear", billing["id"], "post")
    assert api.final_state(billing)["type"] == "COMPLETED"
    assert project.effects("billing")[4:] == ["post ['ANN', 'BOB'] on try 3", "mail"]


def test_each_try_has_a_process_of_its_own_and_logs_hide_secrets(project, api):
    crm = {"conn_type": "postgres", "login": "svc", "password": PASSWORD, "host": "db", "schema": "crm", "port": None}
    (project.folder / "connections.json").write_text(json.dumps({"crm": crm}))
    (project.folder / "variables.json").write_text(json.dumps({"crm_api_key": API_KEY, "vat": "1.20"}))
    exports = ["--connections", "connections.json", "--variables", "variables.json"]
    run(sys.executable, "-m", "flowsteps", *exports, cwd=project.folder)
    assert api.get("/variables/name/vat")["value"] == "1.20"
    tenants = project.start("tenants")
    assert api.final_state(tenants)["type"] == "FAILED"
    assert sorted(project.effects("tenants")) == [
        "blocked failed",
        "clean-up",
        "north has the session of north",
        "retry of killed",
        "south has the session of south",
        "survived on try 2",
    ]
    logs = eventually(lambda: (text := "\n".join(project.logs(tenants))).count("key=***") >= 3 and text)
    assert "postgres://svc:***@db/crm" in logs and "killed by signal 9" in logs
    assert API_KEY not in logs + str(project.task_runs(tenants)) and "w0rd" not in logs
    assert "crm" not in str(api.post("/variables/filter"))
    assert "read back: True" in logs
    eventually(lambda: "RUNNING" not in [task_run["state_type"] for task_run in project.task_runs(tenants)], seconds=30)


def test_after_an_outage_only_the_latest_run_works_and_a_plain_flow_resumes(project, api):
    late = project.runs_after_an_outage("ledger")
    assert [api.final_state(flow_run)["name"] for flow_run in late] == ["Skipped", "Failed"]
    assert api.get(f"/flow_runs/{late[1]['id']}")["name"] == "scheduled__2024-03-11T07:30:00+00:00"

    run("prefect", "flow-run", "retry", late[1]["id"])
    assert api.final_state(late[1])["name"] == "Completed"
    assert project.effects("ledger") == ["charge 2024-03-11", "post 3"]

    project.command("clear", late[1]["id"], "charge")
    assert api.final_state(late[1])["name"] == "Completed"
    assert project.effects("ledger")[2:] == ["charge 2024-03-11", "post 3"]


def test_a_plain_flow_survives_its_tasks_and_keeps_secrets_out_of_states(project, api):
    careless = project.start("careless", AIRFLOW_VAR_BANK_API_KEY=API_KEY)
    assert api.final_state(careless)["type"] == "FAILED"
    assert sorted(project.effects("careless")) == ["blocked failed", "clean-up", "survived on try 2"]
    messages = eventually(lambda: "refused" in (text := str(project.task_runs(careless))) and text)
    assert "ValueError: refused key=***" in messages
    logs = eventually(lambda: "logging in" in (text := "\n".join(project.logs(careless))) and text)
    assert API_KEY not in messages + logs + str(api.get(f"/flow_runs/{careless['id']}")["state"])


def test_after_an_outage_a_pipeline_too_works_once(project, api):
    late = project.runs_after_an_outage("digest")
    assert [api.final_state(flow_run)["name"] for flow_run in late] == ["Skipped", "Completed"]
    assert project.effects("digest") == ["2024-03-11"]


def test_a_backfill_lands_on_the_ticks_and_waits_for_the_past(project, api):
    started = project.command("backfill", "balance/balance", "2024-03-01", "2024-03-02").split()
    assert started == ["backfill__2024-03-01T07:30:00+00:00", "backfill__2024-03-02T07:30:00+00:00"]
    for flow_run in api.runs(project.deployment("balance")):
        assert api.final_state(flow_run)["type"] == "COMPLETED"
    assert project.effects("balance") == ["start 2024-03-01", "end 2024-03-01", "start 2024-03-02", "end 2024-03-02"]


def test_cancelling_stops_the_command(project, api):
    endless = project.start("endless")
    (pid,) = eventually(lambda: project.effects("endless"))
    run("prefect", "flow-run", "cancel", endless["id"])
    assert api.final_state(endless)["type"] == "CANCELLED"
    status = Path(f"/proc/{pid}/status")
    eventually(lambda: not status.exists() or "zombie" in status.read_text(), seconds=30)
    assert "COMPLETED" not in [task_run["state_type"] for task_run in project.task_runs(endless)]


def test_a_bridged_task_gets_secrets_that_its_log_hides_and_is_told_of_a_cancellation(project, api):
    Secret(value={"conn_type": "fs", "password": PASSWORD, "extra": {"path": "/lake"}}).save("conn-lake")
    Secret(value=API_KEY).save("remote-job-token")
    remote = project.start("remote", FLOWSTEPS_AIRFLOW_PYTHON=replaying.airflow_python(2))
    eventually(lambda: project.effects("remote"))
    logs = eventually(lambda: "logging in" in (text := "\n".join(project.logs(remote))) and text)
    assert "logging in with *** and ***" in logs
    run("prefect", "flow-run", "cancel", remote["id"])
    eventually(lambda: project.effects("remote") == [f"submitted to /lake with {API_KEY}", "job cancelled"], seconds=60)
