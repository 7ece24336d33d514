"""Converted steps do what Airflow's operators were recorded doing."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import arguments
import pytest
from record_operators import DAGS, RECORDINGS, normalised, observe
from services import services

CASES = sorted({path.name.split(".")[0] for path in RECORDINGS.glob("*.json")})


@pytest.fixture(scope="session")
def dagwright():
    return os.environ["DAGWRIGHT"]


def convert(dagwright, case, out, dags=DAGS):
    command = [dagwright, "convert", dags / f"{case}.py", "--out", out, "--airflow", "2", "--json"]
    (flow,) = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["flows"]
    assert [step["reason"] for step in flow["manual"]] == []
    file, function = flow["entrypoint"].split(":")
    return out / file, function


@pytest.fixture(scope="session")
def observed(dagwright, request, tmp_path_factory):
    """Give what a converted case did. Each runs once, and the chosen ones start side by side."""

    def run(case, work):
        # Steps are driven one by one, which needs a Pipeline. A file that uses its DAG keeps one.
        dags = shutil.copytree(DAGS, work / "dags")
        with (dags / f"{case}.py").open("a") as file:
            file.write("\nassert dag.tasks\n")
        return observe(sys.executable, convert(dagwright, case, work / "out", dags)[0], work)

    with ThreadPoolExecutor(3) as pool:
        start = functools.cache(lambda case: pool.submit(run, case, tmp_path_factory.mktemp(case)))
        for test in request.session.items:
            if hasattr(test, "callspec"):
                start(test.callspec.params["case"])
        yield lambda case: start(case).result()


@pytest.mark.usefixtures("observed")  # The cases run meanwhile.
def test_a_whole_flow_mails_its_failure_and_deletes_a_pod_that_runs_too_long(dagwright, tmp_path):
    file, function = convert(dagwright, "whole_flow", tmp_path / "out")
    script = f"from {file.stem} import {function} as flow; print('ended', flow(return_state=True).type.value)"
    with services("", tmp_path) as env:
        env["PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS"] = "600"
        done = subprocess.run([sys.executable, "-c", script], env=env, cwd=file.parent, capture_output=True, text=True)
        with urllib.request.urlopen(f"{env['STUB']}/seen") as response:
            seen = json.load(response)
    assert "ended FAILED" in done.stdout, done.stderr
    requests = {request["to"] for request in seen if "to" in request}
    assert {"POST /api/v1/namespaces/ns/pods", "DELETE /api/v1/namespaces/ns/pods/slow"} <= requests, done.stderr
    mails = [(mail["recipients"], mail["Subject"].split()[-1]) for mail in seen if "Subject" in mail]
    assert mails == [(["oncall@example.com"], state) for state in ("[up_for_retry]", "[failed]")], done.stderr


@pytest.mark.parametrize("case", [case for case in CASES if case != "pods_2021"])
def test_steps_do_what_airflow_did(observed, case):
    for recording in sorted(RECORDINGS.glob(f"{case}.*.json")):
        theirs = normalised(recording.read_text())["tasks"]
        assert observed(case)["tasks"] == theirs, recording.name
        # Two sides that fail for want of a server would agree too.
        for name, task in theirs.items():
            assert task["state"] == {"fails": "failed", "skips": "skipped"}.get(name.split("_")[-1], "success"), name


def test_old_resources_give_the_container_what_the_old_provider_gave(observed):
    """The rest of the manifest has changed between providers, and follows today's."""
    ours, theirs = (
        did["tasks"]["sized"]["requests"][0]["body"]["spec"]["containers"][0]["resources"]
        for did in (observed("pods_2021"), normalised((RECORDINGS / "pods_2021.airflow2.json").read_text()))
    )
    assert ours == theirs


def test_every_translation_is_in_a_case():
    sources = "".join(path.read_text() for path in DAGS.glob("*.py"))
    names = [row[0].split()[0].rpartition(".")[2] for row in arguments.rows()]
    assert [name for name in names if not re.search(rf"\b{name}\b", sources)] == []


def test_every_argument_and_hook_method_is_exercised(observed):
    """Give the argument in a case and record that again, or remove it, which makes it a manual step."""
    reports = [item for case in CASES for item in observed(case)["exercised"].items()]
    untried = {label for label, _ in reports} - {label for label, exercised in reports if exercised}
    assert not untried, " ".join(sorted(untried))
