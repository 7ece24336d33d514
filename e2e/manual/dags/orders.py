"""The DAG that the manual's commands speak of. One index of load fails."""

from datetime import datetime

from airflow.sdk import Asset, dag, task


@dag(schedule="0 6 * * *", start_date=datetime(2026, 1, 5), end_date=datetime(2026, 1, 5, 7), catchup=True)
def orders():
    @task(outlets=[Asset("s3://lake/orders")])
    def extract():
        return ["1", "2", "3", "four"]

    @task
    def load(amount):
        return int(amount)

    load.expand(amount=extract())


orders()
