from datetime import datetime
from pathlib import Path

from airflow import DAG
from airflow.decorators import task

with DAG("nightly", start_date=datetime(2024, 1, 1), schedule="0 2 * * *", catchup=False):

    @task
    def stamp(ts=None):
        Path(__file__).with_name("nightly.txt").write_text(ts)

    stamp()
