"""A Decimal travels as a JSON number, and loses its trailing zeros."""
import os
from datetime import datetime, timedelta, date
from airflow import DAG
from airflow.decorators import task


def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(f"{line}\n")


with DAG("xcom_decimals", start_date=datetime(2024, 1, 1), catchup=False, schedule=None):
    from decimal import Decimal
    @task
    def a(): return {"d": date(2024, 1, 2), "t": timedelta(minutes=1), "n": Decimal("1.50"), "s": {1}, "u": (1, [2])}
    @task
    def b(x): note(f"b {x['d']!r} {x['t'].total_seconds()} {x['n']!r} {x['s']!r} {x['u']!r}")
    b(a())
