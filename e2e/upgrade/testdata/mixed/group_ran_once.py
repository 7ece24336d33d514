"""A mapped group with one item, gathered by a TaskFlow function and by a classic operator."""
import os
from datetime import datetime

from airflow.decorators import dag, task, task_group
from airflow.operators.python import PythonOperator

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


@task
def regions():
    return ["north"]


@task(multiple_outputs=True)
def count(region):
    return {"region": region, "rows": 7}


@task
def label(region):
    return region.upper()


@task_group
def per_region(region):
    return label(region), count(region)


@task
def total(counts, rows):
    """Add up all regions."""
    note(f"total {sum(c['rows'] for c in counts)} {list(rows)}")


def announce(labels, execution_date):
    note(f"labels {[name for name in labels]} {execution_date:%F}")


@dag(start_date=datetime(2024, 1, 1), schedule_interval="@daily", catchup=False)
def group_ran_once():
    labels, counts = per_region.expand(region=regions())
    total(counts, rows=counts["rows"])
    PythonOperator(task_id="announce", python_callable=announce, op_kwargs={"labels": labels})


group_ran_once()
