"""A converted project deploys, and runs on a real worker."""

import shutil
from pathlib import Path

import replaying
import toolbox
from prefect.blocks.system import Secret

from e2e.prefect.conftest import eventually, run


def mondays_run(api, name):
    """The scheduler's own code makes the run that was due on a Monday, which the worker then finds late."""
    deployment = api.get(f"/deployments/name/{name}/{name}")
    logging = {"env": {"PREFECT_LOGGING_TO_API_ENABLED": "true"}}
    api.send("PATCH", f"/deployments/{deployment['id']}", {"job_variables": logging})
    api.send("PATCH", f"/deployments/{deployment['id']}/schedules/{deployment['schedules'][0]['id']}", {"active": True})
    monday = {"start_time": "2024-03-11T00:00:00Z", "end_time": "2024-03-11T23:00:00Z", "min_runs": 1, "max_runs": 1}
    api.post(f"/deployments/{deployment['id']}/schedule", **monday)
    (due,) = [r for r in api.runs(deployment) if r["expected_start_time"].startswith("2024")]
    return due


def test_scheduled_run_gets_airflows_dates_and_reaches_other_flows(api, worker, tmp_path):
    flows = replaying.convert(toolbox.build(), Path(__file__).parent / "testdata/deployed", tmp_path, "--airflow", "2")
    assert [flow["manual"] for flow in flows] == [[]] * 4
    assert [flow["dag_id"] for flow in flows if flow["form"] == "plain"] == ["nightly"]
    settings = tmp_path / "prefect.yaml"
    assert "active: false" in settings.read_text() and "enabled: false" in settings.read_text()
    settings.write_text(settings.read_text().replace("enabled: false", "enabled: true"))
    run("prefect", "--no-prompt", "deploy", "--all", cwd=tmp_path)  # before the variable exists

    api.post("/variables/", name="sales_region", value="emea")
    Secret(value="postgres://db.internal/sales").save("conn-sales-db")
    api.post("/v2/concurrency_limits/", name="warehouse", limit=1)
    due, plain = mondays_run(api, "weekdays"), mondays_run(api, "nightly")

    assert api.final_state(plain)["type"] == "COMPLETED"
    assert (tmp_path / "nightly.txt").read_text() == "2024-03-10T02:00:00+00:00"
    assert api.final_state(due)["type"] == "COMPLETED"
    logs = api.post("/logs/filter", logs={"flow_run_id": {"any_": [due["id"]]}})
    assert [bool(log["task_run_id"]) for log in logs if log["message"] == "window of 2024-03-08"] == [True]
    assert (tmp_path / "effects.txt").read_text().splitlines() == [
        "scheduled__2024-03-08T05:00:00+00:00 2024-03-08 2024-03-11 05:00:00+00:00 emea db.internal",
        "follower 2024-03-08 3 weekdays",
    ]
    (triggered,) = eventually(lambda: api.runs(api.get("/deployments/name/on_orders/on-orders")))
    assert api.final_state(triggered)["type"] == "COMPLETED"


CLONED = """
from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("cloned", schedule=None):
    BashOperator(task_id="greet", bash_command="greet.sh", trigger_rule="all_done")
"""


def test_a_worker_clones_the_project_from_its_remote(api, worker, tmp_path):
    checkout, remote, effects = tmp_path / "checkout", tmp_path / "remote.git", tmp_path / "effects.txt"
    run("git", "init", "--bare", remote)
    run("git", "clone", remote, checkout)
    (checkout / "dags").mkdir()
    (checkout / "dags/cloned.py").write_text(CLONED)
    (checkout / "dags/greet.sh").write_text(f"echo hello > {effects}")
    replaying.convert(toolbox.build(), checkout / "dags", checkout / "new/flows", "--airflow", "2")
    run("git", "add", ".", cwd=checkout)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "Convert", cwd=checkout)
    run("git", "push", "origin", "HEAD", cwd=checkout)
    run("prefect", "--no-prompt", "deploy", "--all", cwd=checkout / "new/flows")
    shutil.rmtree(checkout)

    deployment = api.get("/deployments/name/cloned/cloned")
    assert api.final_state(api.post(f"/deployments/{deployment['id']}/create_flow_run"))["type"] == "COMPLETED"
    assert effects.read_text() == "hello\n"
