"""Pushed values become results, pulls become parameters, and every reader has a copy of its own."""
import os
from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def extract(**context):
    rows = [(1, "a"), (2, "b")]
    context["ti"].xcom_push(key="rows", value=rows)
    rows.append((3, "too late"))
    context["ti"].xcom_push("pair", (1, 2))
    if not rows:
        context["ti"].xcom_push(key="warning", value="empty")
        return
    return {1: "one"}


def count(ti, **context):
    rows = ti.xcom_pull(task_ids="extract", key="rows")
    rows.pop()
    note(f"count {rows} until {context['data_interval_end'].isoformat()}")
    ti.xcom_push(key="total", value=len(rows))


def report(title, sign="!", **context):
    ti = context["task_instance"]
    total = ti.xcom_pull(key="total")
    note(f"{title} {total} {ti.xcom_pull('extract', key='rows')} {ti.xcom_pull('extract', key='pair')}{sign}")
    note(f"rest {ti.xcom_pull('extract', key='warning')} {ti.xcom_pull('extract')} {context['dag_run'].conf.get('who')}")


with DAG("plain_pushes", start_date=datetime(2024, 1, 1), schedule="0 6 * * 1-5") as dag:
    begin = EmptyOperator(task_id="begin")
    extract = PythonOperator(task_id="extract", python_callable=extract)
    count = PythonOperator(task_id="count", python_callable=count)
    report = PythonOperator(task_id="report", python_callable=report, op_args=["report"])
    echo = BashOperator(task_id="echo", bash_command="echo \"echo {{ ti.xcom_pull('extract', key='pair') }}\" >> $EFFECTS")
    end = EmptyOperator(task_id="end")

    begin >> extract >> count >> [report, echo] >> end
