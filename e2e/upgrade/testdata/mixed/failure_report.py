"""A task that fails, with callbacks that describe it, and a cleanup that always runs."""
import os
from datetime import datetime
from functools import partial

from airflow import DAG, AirflowException
from airflow.operators.python import PythonOperator
from airflow.utils.state import State

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def alert(channel, context):
    ti = context.get("task_instance")
    when = context.get("execution_date")
    note(f"{channel} {ti.dag_id}.{ti.task_id} {when.isoformat()} {context.get('exception')} {ti.max_tries} {ti.state == State.FAILED}")


def load():
    raise AirflowException("no rows")


def clean(dag_run, task, **context):
    note(f"clean {dag_run.external_trigger} {dag_run.run_type} {task.owner} {sorted(task.upstream_task_ids)} {context['test_mode'] is None}")


defaults = dict(owner="etl", start_date=datetime(2024, 1, 1), on_failure_callback=partial(alert, "#data"))
dag = DAG("failure_report", default_args=defaults, schedule_interval="@daily")
PythonOperator(task_id="load", python_callable=load, dag=dag) >> PythonOperator(task_id="clean", python_callable=clean, trigger_rule="all_done", dag=dag)
