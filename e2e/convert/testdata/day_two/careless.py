import os
import signal
import sqlite3
from datetime import datetime, timedelta

from airflow.decorators import dag, task
from airflow.models import Variable

from effects import note


@dag(schedule=None, start_date=datetime(2024, 1, 1))
def careless():
    @task(retries=1, retry_delay=timedelta(0))
    def killed(ti=None):
        if ti.try_number == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        note("careless", f"survived on try {ti.try_number}")

    @task(execution_timeout=timedelta(seconds=1), on_failure_callback=lambda c: note("careless", "blocked failed"))
    def blocked():
        sqlite3.connect(":memory:").execute("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n")

    @task(trigger_rule="all_done")
    def clean():
        note("careless", "clean-up")

    @task
    def log_in():
        key = Variable.get("bank_api_key")
        print("logging in with", key)
        raise ValueError(f"refused key={key}")

    [killed(), blocked()] >> clean()
    log_in()


careless()
