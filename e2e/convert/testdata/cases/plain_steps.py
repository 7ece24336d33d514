"""Other operators become tasks that run one step. Templates that no f-string can say are left to Jinja."""
import os
from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sensors.bash import BashSensor

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def describe(**context):
    return f"{context['ds']} {context['dag'].dag_id}"


def show(rows, week, source, **context):
    note(f"show {rows} {week} {source} {describe(**context)}")


def succeeded(context):
    note(f"callback {context['ti'].task_id} {context['ti'].state}")


default_args = {"conn_id": "store", "retries": 1, "retry_delay": timedelta(seconds=1), "execution_timeout": timedelta(minutes=1)}

with DAG("plain_steps", start_date=datetime(2024, 1, 1), schedule=None, default_args=default_args, dagrun_timeout=timedelta(hours=1)):
    ready = BashSensor(task_id="ready", bash_command="test -n '{{ ds }}'")
    rows = SQLExecuteQueryOperator(task_id="rows", sql="SELECT '{{ ds }}', :n", parameters={"n": 7}, on_success_callback=succeeded)
    shown = PythonOperator(
        task_id="show",
        python_callable=show,
        op_kwargs={"rows": rows.output, "week": "{{ macros.ds_add(ds, -7) }}", "source": "{{ var.value.source }}"},
    )
    ready >> rows
