"""Parts of the context handed on as keywords, the DAG's own interval, and Airflow's helpers for time zones."""
import os
from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python_operator import PythonOperator
from airflow.utils import timezone
from airflow.utils.timezone import is_naive

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def subject(**kwargs):
    run = kwargs.get("run")
    return f"{run.dag.dag_id} {run.execution_date:%F %H} {kwargs['instance'].operator}"


def mail(**context):
    note("mail " + subject(run=context["dag_run"], instance=context["ti"]))
    cutoff = datetime(2024, 3, 1)
    if is_naive(cutoff):
        cutoff = timezone.make_aware(cutoff, timezone=timezone.utc)
    note(f"cutoff {cutoff.isoformat()} {timezone.is_localized(cutoff)} every {context['dag'].schedule_interval}")


with DAG("spare_keywords", start_date=datetime(2024, 1, 1), schedule_interval=timedelta(hours=6)):
    PythonOperator(task_id="mail", python_callable=mail) >> BashOperator(
        task_id="span", bash_command='echo "span {{ dag.schedule_interval.total_seconds() }}" >> "$EFFECTS"'
    )
