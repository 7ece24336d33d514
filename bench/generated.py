"""Repositories of any size, in three common styles: classic operators, TaskFlow, and a loop over a YAML file."""

from pathlib import Path

COMMON = '''"""What every DAG of the repository shares."""
import os
from dataclasses import dataclass
from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator

STAGE = os.getenv("STAGE", "dev")
DEFAULTS = {"owner": "data", "retries": 2, "retry_delay": timedelta(minutes=5), "email": ["data@example.com"]}


@dataclass
class Table:
    name: str
    key: str = "id"


class ShellStep(BashOperator):
    def __init__(self, *, script, **kwargs):
        super().__init__(bash_command=f"/opt/jobs/{script} --stage {STAGE} --date {{{{ ds }}}}", **kwargs)
'''

HEADER = """from pathlib import Path

import pendulum
import yaml
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup, chain, dag, task
from common import DEFAULTS, ShellStep, Table

START = pendulum.datetime(2024, 1, 1, tz="Europe/Paris")
"""

CLASSIC = """
with DAG("classic_NUMBER", schedule="0 4 * * *", start_date=START, default_args=DEFAULTS, catchup=False):
"""
CLASSIC_TASK = """    step_INDEX = BashOperator(
        task_id="step_INDEX",
        bash_command="load --source gs://raw/orders/{{ ds }}/part_INDEX.csv --target warehouse.orders_INDEX",
        env={"FORMAT": "csv", "SKIP_ROWS": "1", "WRITE": "truncate"},
        params={"schema": [{"name": "id", "type": "integer"}, {"name": "placed_at", "type": "timestamp"}]},
    )
"""

TASKFLOW = '''

@dag(dag_id="taskflow_NUMBER", schedule="@daily", start_date=START, default_args=DEFAULTS)
def pipeline():
    @task
    def extract(region):
        """Fetch one region's orders."""
        import requests

        reply = requests.get(f"https://orders.example.com/{region}", timeout=30)
        reply.raise_for_status()
        return [order for order in reply.json() if order["total"] > 0]

    @task
    def total(orders):
        return sum(order["total"] for order in orders)

    @task(trigger_rule="none_failed")
    def report(totals):
        for index, amount in enumerate(totals):
            print(f"{index}: {amount:.2f}")

    report([total(extract.override(task_id=f"extract_{r}")(r)) for r in ("eu", "us", "asia")])


pipeline()
'''

CONFIGURED = """
tables = [Table(**entry) for entry in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())]

with DAG("configured_NUMBER", schedule=None, start_date=START, default_args=DEFAULTS):
    done = EmptyOperator(task_id="done")
    for table in tables:
        with TaskGroup(table.name) as group:
            chain(*[ShellStep(task_id=step, script=f"{step}.sh {table.key}") for step in ("stage", "merge", "test")])
        group >> done
"""

LARGE = """
with DAG("large", schedule=None, start_date=START, default_args=DEFAULTS):
    start, end = EmptyOperator(task_id="start"), EmptyOperator(task_id="end")
    for index in range(NUMBER // 2):
        start >> ShellStep(task_id=f"load_{index}", script="load") >> EmptyOperator(task_id=f"check_{index}") >> end
"""


def repository(folder: Path, files: int = 0, tasks: int = 0) -> Path:
    """Write DAG files in three common styles, or else one DAG with many tasks."""
    dags = folder / "dags"
    dags.mkdir(parents=True)
    (dags / "common.py").write_text(COMMON)
    if tasks:
        (dags / "large.py").write_text(HEADER + LARGE.replace("NUMBER", str(tasks)))
    classic = CLASSIC + "".join(CLASSIC_TASK.replace("INDEX", str(i)) for i in range(10))
    classic += "    " + " >> ".join(f"step_{i}" for i in range(10)) + "\n"
    for number in range(files):
        file = dags / f"team_{number // 25}" / f"pipeline_{number}.py"
        file.parent.mkdir(exist_ok=True)
        style = (classic, TASKFLOW, CONFIGURED)[number % 3]
        file.write_text(HEADER + style.replace("NUMBER", str(number)))
        if style is CONFIGURED:
            file.with_suffix(".yaml").write_text("".join(f"- name: table_{number}_{i}\n  key: id\n" for i in range(4)))
    return dags
