"""A classic daily job: dates, params, pulls, a Variable, and commands that start programs."""
import os
from datetime import datetime

from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator


def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def extract(table, **context):
    note(f"extract {table} {context['ds']} {context['params']['region']} {context.get('ts')} {context['limit']}")
    return {"rows": [1, 2, 3], "day": context["ds_nodash"]}


def transform(**context):
    ti = context["ti"]
    batch = ti.xcom_pull(task_ids="extract")
    version = ti.xcom_pull("version", key="return_value")
    note(f"transform {batch} {version!r}")
    return sum(batch["rows"])


def load(ti, execution_date, target="default"):
    total = ti.xcom_pull(task_ids="transform")
    note(f"load {total} {target} {execution_date.subtract(days=1).isoformat()} {Variable.get('owner')}")


with DAG("plain_context", start_date=datetime(2024, 1, 1), schedule="30 4 * * *", params={"region": "us", "size": 5}) as dag:
    fetched = PythonOperator(task_id="extract", python_callable=extract, op_kwargs={"table": "orders_{{ ds_nodash }}", "limit": 7})
    version = BashOperator(task_id="version", bash_command="echo noise; echo 'v1 ' | tr v V")
    summed = PythonOperator(task_id="transform", python_callable=transform)
    loaded = PythonOperator(task_id="load", python_callable=load, op_kwargs={"target": "{{ ds }}"})
    report = BashOperator(
        task_id="report",
        bash_command="""
        word=$(echo '{{ params.region }}' | tr a-z A-Z)
        echo "report ${word} {{params.size}} {{ ds }}" >> "$EFFECTS"
        """,
    )

    [fetched, version] >> summed >> loaded >> report
