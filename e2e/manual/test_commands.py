"""Runs each dagwright command of the manual's shell blocks, in a sample repository and against a real Airflow 3.

A block's commands run in order. Each must do its work (status 0 or 1); what it prints is for other tests.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import airflow_up
import pytest
import toolbox

DAGS = Path(__file__).with_name("dags")
RUNS = ["scheduled__2026-01-05T06:00:00+00:00", "manual__2026-01-05"]
FLOW = "from prefect import flow\n\n\n@flow\ndef {}(limit: int = 1):\n    pass\n"

# What a reader would do by hand: answer the question, or stop the server, which stays on loopback.
AT_THE_KEYBOARD = r"""
dagwright() {
  case "$*" in
    clear*|mark*|backfill*) command dagwright "$@" --dry-run ;;
    recover*) command dagwright "${@/--yes/--dry-run}" ;;
    trigger*|unpause*) command dagwright "$@" --yes ;;
    pause*) command dagwright "$@" --yes && command dagwright unpause orders --yes ;;
    mcp*--transport\ http*) timeout --preserve-status 1 dagwright "$@" --host 127.0.0.1 --port 0 ;;
    rehearse*) rm -r flows && command dagwright convert dags --out flows --airflow 3 && command dagwright "$@" ;;
    search-prefect-docs*) command dagwright "$@" 2>&1 | grep -q MCP_PREFECT_ENABLED || return 2 ;;
    *) command dagwright "$@" ;;
  esac
}
"""


def blocks():
    for page in [*toolbox.CHECKOUT.glob("*.md"), *toolbox.CHECKOUT.glob("docs/*.md")]:
        text = page.read_text()
        for block in re.finditer(r"^```(sh|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            prompt = r"\$ " if block[1] == "console" else ""
            commands = re.findall(rf"^{prompt}(dagwright (?:.*\\\n)*.*)", block[2], re.MULTILINE)
            if commands:
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param([command.split(" | ")[0] for command in commands], id=f"{page.name}:{line}")


@pytest.fixture(scope="session")
def env(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "airflow").mkdir()
    env = {"HOME": str(home), "PATH": f"{toolbox.build().parent}:{os.environ['PATH']}"}
    env |= {"AIRFLOW_CHAIN_AGENT": "fake", "MCP_PREFECT_ENABLED": "false"}
    with airflow_up.running(["3"], [DAGS]) as (airflow,):
        prod = {"host": airflow.url, "aliases": ["https://airflow.example.com", "127.0.0.1:8080"]}
        prod["auth"] = {"username": "admin", "password": "admin"}
        (home / ".config" / "dagwright").mkdir(parents=True)
        (home / ".config" / "dagwright" / "instances.yaml").write_text(json.dumps({"prod": prod}))
        until("dagwright unpause orders --yes", env)
        until(f"dagwright trigger orders --run-id {RUNS[1]} --yes", env)
        for run in RUNS:
            until(f"""dagwright runs show orders {run} --json | grep '"state":"failed"'""", env)
            # On a busy machine extract can fail too, and then load has no indexes.
            expanded = f"dagwright tasks show orders {run} load --map-index 3"
            until(f"{expanded} || {{ dagwright clear orders {run} --yes --wait; false; }}", env)
        yield env


def until(command, env):
    deadline = time.monotonic() + 300
    while (done := shell(command, env)).returncode:
        assert time.monotonic() < deadline, done.stderr
        time.sleep(1)


def shell(command, env, folder=None):
    return subprocess.run(
        ["bash", "-c", command], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


@pytest.fixture
def repository(tmp_path, env):
    for folder in ("dags", "old/dags", "new/dags"):
        shutil.copytree(DAGS, tmp_path / folder)
    (tmp_path / "flows").mkdir()
    for name in ("orders", "report"):
        (tmp_path / "flows" / f"{name}.py").write_text(FLOW.format(name))
    for name in ("attempt=2", "today", "yesterday"):
        (tmp_path / f"{name}.log").write_text(
            "loading\n" if name == "yesterday" else "loading\nERROR: the disk is full\n"
        )
    history = """git init -b main && git add . &&
        git -c user.name=test -c user.email=test@example.com commit -m first &&
        git tag v1.2 && git tag v1.3 && git update-ref refs/remotes/origin/main HEAD"""
    assert shell(history, env, tmp_path).returncode == 0
    return tmp_path


@pytest.mark.parametrize("commands", list(blocks()))
def test_block(commands, repository, env):
    for command in commands:
        if example := re.search(r"--resume (\d\S+)", command):
            planned = shell("dagwright chain --plan-only --json task", env, repository)
            command = command.replace(example[1], shlex.quote(json.loads(planned.stdout)["run_id"]))
        done = shell(AT_THE_KEYBOARD + command, env, repository)
        assert done.returncode in (0, 1), f"{command}\n{done.stderr}"
