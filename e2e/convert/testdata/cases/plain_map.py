"""expand is .map, a key of a result is taken from it, and a parameter of the DAG's function is the flow's."""
import os
from datetime import datetime

from airflow.decorators import dag, task
from airflow.operators.bash import BashOperator

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


@dag(start_date=datetime(2024, 1, 1), schedule=None)
def plain_map(factor: int = 2):
    @task(multiple_outputs=True)
    def plan():
        return {"sizes": [1, 2, 3], "owners": {"north": "ann", "south": "bob"}}

    @task
    def scale(size, factor, units=["kB"]):
        note(f"scale {size} {units}")
        return size * factor if size != 2 else None

    @task
    def total(sizes):
        note(f"total {list(sizes)}")
        return [f'echo "part {size}" >> "$EFFECTS"' for size in sizes]

    @task
    def greet(owner):
        note(f"greet {list(owner)}")

    @task
    def owners(by_region):
        return by_region

    planned = plan()

    @task
    def sizes(listed):
        return listed

    commands = total(scale.partial(factor=factor).expand(size=sizes(planned["sizes"])))
    BashOperator.partial(task_id="run").expand(bash_command=commands)
    greet.expand(owner=owners(planned["owners"]))


plain_map()
