import os
import shutil
import subprocess
from pathlib import Path

import pytest
import toolbox

DAG = """\
from datetime import datetime

from airflow.sdk import DAG, Variable, task

with DAG("orders", schedule="@daily", start_date=datetime(2026, 1, 1)):

    @task
    def extract():
        return [1, 2]

    @task
    def load(rows):
        print(rows, Variable.get("region"))

    load(extract())
"""


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built from the source archive, which must therefore be whole."""
    folder = tmp_path_factory.mktemp("dist")
    run(toolbox.uv(), "build", "--out-dir", folder, toolbox.CHECKOUT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture
def repository(tmp_path):
    """A repository of one DAG, outside the checkout."""
    folder = tmp_path / "pipelines"
    (folder / "dags").mkdir(parents=True)
    (folder / "dags" / "orders.py").write_text(DAG)
    return folder


@pytest.fixture
def path_without_go():
    folders = os.environ["PATH"].split(os.pathsep)
    return os.pathsep.join(folder for folder in folders if not shutil.which("go", path=Path(folder)))
