"""A loop stays a loop. One item's failure stops only its own tasks, and the clean-up runs after all."""
import os
from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.utils.task_group import TaskGroup

TABLES = ["users", "orders", "items"]

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def export(table, ds, ti):
    note(f"export {table} {ds} as {ti.task_id}")
    if table == "orders":
        raise ValueError("locked")


with DAG("plain_loop", start_date=datetime(2024, 1, 1), schedule=None, max_active_tasks=2):
    prepare = BashOperator(task_id="prepare", bash_command='echo prepare >> "$EFFECTS"')
    tidy = BashOperator(task_id="tidy", bash_command='echo tidy >> "$EFFECTS"', trigger_rule="all_done")
    with TaskGroup("tables") as tables:
        for table in TABLES:
            file = f"{table}.csv"
            exported = PythonOperator(task_id=f"export_{table}", python_callable=export, op_kwargs={"table": table})
            exported >> BashOperator(task_id=f"upload_{table}", bash_command=f'echo upload {file} >> "$EFFECTS"')
    checks = [BashOperator(task_id=f"check_{n}", bash_command=f'echo check {n} >> "$EFFECTS"') for n in range(2)]

    prepare >> tables >> tidy
    prepare >> checks
