"""Mapping, pulls in templates, a short circuit, a secret, and a task that is bridged."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.operators.python import ShortCircuitOperator
from airflow.providers.common.sql.operators.sql import BranchSQLOperator


@task
def shops(ti=None):
    ti.xcom_push("batch", 12)
    return ["north", "south"]


@task
def visit(shop, api_key):
    return shop.upper()


with DAG("rehearse_shops", start_date=datetime(2024, 1, 1), schedule=None):
    visits = visit.partial(api_key="{{ dag_run.conf['api_key'] }}").expand(shop=shops())
    report = BashOperator(
        task_id="report",
        bash_command="echo {{ ti.xcom_pull('shops', key='batch') }} {{ var.value.get('team', 'data') }}",
    )
    is_late = ShortCircuitOperator(task_id="is_late", python_callable=lambda params: params.get("late", False))
    visits >> report >> is_late >> BashOperator(task_id="warn", bash_command="echo late")
    audit = BranchSQLOperator(
        task_id="audit",
        conn_id="warehouse",
        sql="SELECT COUNT(*) > 0 FROM visits WHERE batch = {{ ti.xcom_pull('shops', key='batch') }}",
        follow_task_ids_if_true=["keep"],
        follow_task_ids_if_false=[],
    )
    report >> audit >> BashOperator(task_id="keep", bash_command="echo keep")
