#!/usr/bin/env python3
"""Start a throwaway Airflow 3, let a DAG fail on it, and diagnose the failure.

Needs Go and Python 3.10 or later, on Linux or macOS. What else it needs goes into the
ignored .tools folder. At a terminal, Airflow stays up until you press Enter.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import airflow_up
import toolbox

PATIENCE_SECONDS = 300


def say(text: str) -> None:
    print(f"\n{text}", file=sys.stderr, flush=True)


def failed_run(dagwright: Path, dag_id: str, env: dict[str, str]) -> str:
    """Trigger the DAG once Airflow has parsed it, and return the link that an alert would carry."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    command = [str(dagwright), "trigger", dag_id, "--yes", "--wait", "--json"]
    while True:
        answer = json.loads(subprocess.run(command, env=env, capture_output=True, check=False).stdout)
        if "ui_url" in answer:
            return str(answer["ui_url"])
        if time.monotonic() > deadline:
            sys.exit(f"The DAG {dag_id} did not start: {answer['message']}")
        time.sleep(1)


def main() -> None:
    say("Building dagwright")
    dagwright = toolbox.build()
    say("Starting Airflow 3; the first time takes a minute or two")
    with airflow_up.running(["3"], [toolbox.CHECKOUT / "examples" / "demo" / "dags"]) as (airflow,):
        settings = {"AIRFLOW_MCP_HOST": airflow.url, "AIRFLOW_MCP_USERNAME": "admin", "AIRFLOW_MCP_PASSWORD": "admin"}
        env = {key: value for key, value in os.environ.items() if not key.upper().startswith("AIRFLOW_MCP_")} | settings
        say("Running the DAG 'orders'")
        link = failed_run(dagwright, "orders", env)
        say(f"$ dagwright diagnose {shlex.quote(link)}\n")
        subprocess.run([dagwright, "diagnose", link], env=env, check=True)

        say("$ dagwright mcp config claude\n")
        subprocess.run([dagwright, "mcp", "config", "claude"], env=env, check=True)
        if sys.stdin.isatty():
            input(f"\nAirflow is at {airflow.url} (admin/admin). Press Enter to stop it. ")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
