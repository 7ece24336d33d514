"""Runs at a fixed distance, each of which looks back over an interval of another length."""
import os
from datetime import datetime, timedelta

from airflow.sdk import dag, task
from airflow.timetables.trigger import DeltaTriggerTimetable


@dag(schedule=DeltaTriggerTimetable(timedelta(hours=6), interval=timedelta(days=1)), start_date=datetime(2024, 1, 1, 0, 30))
def delta_trigger():
    @task
    def window(logical_date=None, data_interval_start=None, data_interval_end=None):
        with open(os.environ["EFFECTS"], "a") as out:
            print(logical_date.isoformat(), data_interval_start.isoformat(), data_interval_end.isoformat(), file=out)

    window()


delta_trigger()
