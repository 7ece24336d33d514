"""rehearse_sales as a person would write it in plain Prefect."""

import sqlite3
import subprocess
from datetime import timedelta

from prefect import flow, task
from prefect.runtime import flow_run

LAG = timedelta(days=1)  # Airflow 2 dates a run at the start of its interval.
SQL = "DELETE FROM sales WHERE day = :day AND region = :region -- until {}"


@task
def shell(command):
    subprocess.run(command, shell=True, check=True)


@task
def count():
    with sqlite3.connect("warehouse.db") as warehouse:
        return {"rows": warehouse.execute("SELECT COUNT(*) FROM staged").fetchone()[0]}


@task
def load(day, until):
    with sqlite3.connect("warehouse.db") as warehouse:
        warehouse.execute(SQL.format(until), {"day": day, "region": "eu"})


@flow(name="rehearse-sales")
def sales(logical_date=None, least=100):
    due = flow_run.scheduled_start_time
    day = (logical_date or due - LAG).to_date_string()
    shell.with_options(name="export")(f"echo export --day {day} --least {least}")
    if count()["rows"] > least:
        load(day, due.to_date_string())
    else:
        shell.with_options(name="idle")("echo nothing to load")
