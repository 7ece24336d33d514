"""A branch is an if, and a short circuit an early return. A task beside them runs in any case."""
import os
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import BranchPythonOperator, ShortCircuitOperator
from airflow.sdk import DAG, Param

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def choose(params):
    note(f"choose {params['mode']} {params['limit']}")
    if params["mode"] == "full":
        return "full_load"
    return "incremental"


def is_month_end(logical_date):
    note(f"check day={logical_date.day}")
    return logical_date.day > 27


PARAMS = {"mode": Param("delta", enum=["delta", "full"]), "limit": Param(5, type="integer", minimum=1)}

with DAG("plain_branch", start_date=datetime(2024, 1, 1), schedule=None, params=PARAMS):
    branch = BranchPythonOperator(task_id="choose", python_callable=choose)
    full = BashOperator(task_id="full_load", bash_command='echo "full_load {{ params.limit }}" >> "$EFFECTS"')
    vacuum = BashOperator(task_id="vacuum", bash_command='echo vacuum >> "$EFFECTS"')
    incremental = BashOperator(task_id="incremental", bash_command='echo incremental >> "$EFFECTS"')
    join = BashOperator(task_id="join", bash_command='echo join >> "$EFFECTS"', trigger_rule="none_failed_min_one_success")
    check = ShortCircuitOperator(task_id="check", python_callable=is_month_end)
    close = BashOperator(task_id="close", bash_command='echo close >> "$EFFECTS"')
    beside = BashOperator(task_id="beside", bash_command='echo beside >> "$EFFECTS"')

    branch >> [full, incremental]
    full >> vacuum
    [vacuum, incremental] >> join >> check >> close
