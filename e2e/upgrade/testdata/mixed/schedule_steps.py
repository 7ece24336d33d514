"""Steps along the schedule from dates that are not the run's own, on it and off it."""
import os
from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def windows(dag, **context):
    left = dag.following_schedule(context["execution_date"])
    for date in left, left + timedelta(days=2), left + timedelta(days=2, hours=5):
        note(f"{date.isoformat()} between {dag.previous_schedule(date).isoformat()} and {dag.following_schedule(date).isoformat()}")


with DAG("schedule_steps", start_date=datetime(2024, 1, 1), schedule_interval="0 0 * * 1-5", catchup=False):
    PythonOperator(task_id="windows", python_callable=windows) >> BashOperator(
        task_id="after", bash_command='echo "after {{ dag.following_schedule(next_execution_date) | ds }}" >> "$EFFECTS"'
    )
