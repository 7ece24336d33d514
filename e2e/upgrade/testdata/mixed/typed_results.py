"""Tuples, dates and lengths of mapped results that pass through XCom."""
import os
from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.models.baseoperator import chain
from airflow.operators.bash import BashOperator
from airflow.utils.edgemodifier import Label

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


@task
def window(execution_date=None, next_execution_date=None):
    return execution_date.isoformat(), next_execution_date.isoformat()


@task
def square(n):
    return n * n if n != 2 else None


@task
def summary(span, squares, **context):
    start, end = span
    pulled = context["task_instance"].xcom_pull(task_ids="square")
    note(f"summary {start} {end} {len(squares)} {sum(squares)} {list(pulled)}")


with DAG("typed_results", start_date=datetime(2024, 1, 1), schedule_interval="0 */12 * * *", orientation="TB"):
    last = BashOperator(task_id="last", bash_command='echo "last {{ ti.xcom_pull("window")[0] }} {{ ts }}" >> "$EFFECTS"')
    chain(summary(window(), square.expand(n=[1, 2, 3])), Label("then"), last)
