"""Converted flows do on Prefect what their DAGs did on Airflow."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import random_graphs
import replaying
import toolbox

from e2e.prefect.conftest import API, eventually, free_port, running

CASES = sorted((Path(__file__).parent / "testdata/cases").glob("*.json"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server without services, whose writes would lock SQLite while many flows start. The forks use it."""
    port = free_port()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{port}/api")

        def is_up():
            with suppress(httpx.HTTPError):
                return API().get("/health")

        with running("server", "start", "--host", "127.0.0.1", "--port", str(port), "--no-services"):
            eventually(is_up)
            yield


@pytest.fixture(scope="module")
def replays(request, server, tmp_path_factory):
    """Starts the selected cases a few at a time, as most of them spend their time waiting."""
    chosen = [item.callspec.params["case"] for item in request.session.items if item.originalname == "test_case"]
    binary = toolbox.build()
    with ThreadPoolExecutor(3) as pool:
        yield {case: pool.submit(replaying.replay, binary, case, tmp_path_factory.mktemp(case.stem)) for case in chosen}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case, replays):
    assert replays[case].result() == []


EDITED = """
from prefect import flow, task
from flowsteps.plain import IsolatedTaskRunner, dated, shell

@task
def add(a, b):
    return int(shell(f"echo $(({a} + {b}))"))

@flow(task_runner=IsolatedTaskRunner(airflow=3))
@dated()
def edited(logical_date=None):
    print("sums", add(1, 2), add.map([1, 2], [10, 20]).result(), add.map([1], 5).result())

edited()
"""


def test_a_plain_flow_takes_the_edits_that_prefect_users_make(server, tmp_path):
    replaying.convert(toolbox.build(), CASES[0].with_name("plain_taskflow.py"), tmp_path, "--airflow", "2")
    done = subprocess.run([sys.executable, "-c", EDITED], cwd=tmp_path, capture_output=True, text=True)
    assert "sums 3 [11, 22] [6]" in done.stdout, done.stderr


UNTRANSLATED = """
from airflow.providers.amazon.aws.sensors.bedrock import BedrockBatchInferenceSensor as Sensor
from airflow.providers.slack.notifications.slack import SlackNotifier
from airflow.sdk import DAG, Asset

class Ours(SlackNotifier):
    def __init__(self):
        super().__init__(text="failed", proxy=None)

alert = [SlackNotifier(text="failed", retry_handlers=[]), Ours()]
with DAG("left", schedule=Asset("a") & Asset.ref(name="b"), on_failure_callback=alert):
    Sensor(task_id="wait", job_arn="j", success_state=Sensor.SuccessState.COMPLETED)
"""


def test_a_flow_with_manual_steps_still_imports(tmp_path):
    (tmp_path / "left.py").write_text(UNTRANSLATED)
    (flow,) = replaying.convert(toolbox.build(), tmp_path / "left.py", tmp_path / "flows", "--airflow", "3")
    assert "Asset.ref" in {step.get("subject") for step in flow["manual"]}
    assert [step["task_id"] for step in flow["bridged"]] == ["wait", ""]
    subprocess.run([sys.executable, "-c", "import left"], cwd=tmp_path / "flows", check=True)


def run_graphs(project, flows, results):
    """Runs in a fork. A pipeline's callback is the one place that sees the states of all its steps."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    replaying.load_flow(project, flows[0]["entrypoint"])
    for described in flows:
        states = {}

        def keep(context, states=states):
            states.update({repr(ti): str(ti.state) for ti in context["dag_run"].get_task_instances()})

        pipeline = sys.modules["flowsteps"].Pipeline.named(described["dag_id"])
        pipeline.unconverted.clear()
        pipeline.on_success_callback = pipeline.on_failure_callback = keep
        ended = getattr(sys.modules["graphs"], described["dag_id"])(return_state=True)
        results.put((described["dag_id"], "success" if ended.is_completed() else "failed", states))


@pytest.mark.parametrize("airflow", [2, 3])
def test_random_graphs_end_in_airflows_states(airflow, server, tmp_path):
    recorded = json.loads(random_graphs.RECORDED.read_text())
    want = {row["dag_id"]: (row["state"], row["task_states"]) for row in recorded if row["airflow"] == airflow}
    source = tmp_path / "graphs.py"
    source.write_text(random_graphs.HEADER + "".join(random_graphs.source(int(name[6:])) for name in want))
    flows = replaying.convert(toolbox.build(), source, tmp_path / "out", "--airflow", str(airflow))
    # These are handed to a person because other releases differ. The recorded ones must still agree.
    assert {step["subject"] for flow in flows for step in flow["manual"]} <= {"branch over mapped tasks"}

    results = replaying.forks.Queue()
    process = replaying.forks.Process(target=run_graphs, args=(tmp_path / "out", flows, results))
    process.start()
    try:
        got = {name: (state, states) for name, state, states in (results.get(timeout=replaying.SECONDS) for _ in flows)}
    finally:
        process.kill()
    assert got == want
