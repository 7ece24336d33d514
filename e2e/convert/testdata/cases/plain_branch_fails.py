"""When the task that chooses fails, neither branch runs, and a slower task beside it still ends."""
import os
from datetime import datetime

from airflow.decorators import dag, task
from airflow.operators.bash import BashOperator

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


@dag(start_date=datetime(2024, 1, 1), schedule=None)
def plain_branch_fails():
    @task.branch
    def choose():
        note("choose")
        return "left" if os.environ["NOT_SET"] else "right"

    left = BashOperator(task_id="left", bash_command='echo left >> "$EFFECTS"')
    right = BashOperator(task_id="right", bash_command='echo right >> "$EFFECTS"')
    choose() >> [left, right]
    slow = BashOperator(task_id="slow", bash_command='sleep 2; echo slow >> "$EFFECTS"')
    slow >> BashOperator(task_id="slower", bash_command='echo slower >> "$EFFECTS"')


plain_branch_fails()
