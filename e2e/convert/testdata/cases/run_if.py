"""Conditions on decorated tasks."""
import os
from datetime import datetime
from airflow import DAG
from airflow.decorators import task


def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(f"{line}\n")


with DAG("run_if", start_date=datetime(2024, 1, 1), catchup=False, schedule=None, params={"s": True}):
    @task.run_if(lambda c: c["ds"] == "2024-02-28")
    @task
    def a(): note("a")
    @task.skip_if(lambda c: c["params"]["s"])
    @task.bash
    def b(): return "echo b >> $EFFECTS"
    @task(trigger_rule="all_skipped")
    def c(): note("c")
    a() >> b() >> c()
