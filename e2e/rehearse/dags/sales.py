"""Dates, a branch and SQL. There is no warehouse, so the task that needs it fails."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator


@task
def count():
    return {"rows": 120}


@task.branch
def choose(found, params=None):
    return "load" if found["rows"] > params["least"] else "idle"


with DAG(
    "rehearse_sales", start_date=datetime(2024, 1, 1), schedule="30 4 * * *", catchup=False, params={"least": 100}
):
    export = BashOperator(task_id="export", bash_command="echo export --day {{ ds }} --least {{ params.least }}")
    load = SQLExecuteQueryOperator(
        task_id="load", conn_id="warehouse", sql="sql/load.sql", parameters={"day": "{{ ds }}", "region": "eu"}
    )
    idle = BashOperator(task_id="idle", bash_command="echo nothing to load")
    export >> choose(count()) >> [load, idle]
