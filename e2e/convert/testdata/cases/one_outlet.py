"""Outlets may be one dataset, or a list that has a name."""
import os

from airflow.datasets import Dataset
from airflow.decorators import dag, task

ORDERS = Dataset("s3://lake/orders")
REPORTS = [Dataset("s3://lake/daily"), Dataset("s3://lake/weekly")]


def note(line):
    with open(os.environ["EFFECTS"], "a") as out:
        print(line, file=out)


@dag(schedule=None)
def one_outlet():
    @task(outlets=ORDERS)
    def load():
        note("load")

    @task(outlets=REPORTS)
    def report():
        note("report")

    load() >> report()


one_outlet()
