"""A backfilled run is not the latest; calendar branches and sensors; settings and helpers."""
from datetime import time, timedelta

from airflow import DAG, XComArg
from airflow.configuration import conf
from airflow.decorators import task
from airflow.hooks.subprocess import SubprocessHook
from airflow.macros import ds_add
from airflow.operators.datetime import BranchDateTimeOperator
from airflow.operators.latest_only import LatestOnlyOperator
from airflow.operators.python import PythonOperator
from airflow.sensors.time_sensor import TimeSensor
from airflow.sensors.weekday import DayOfWeekSensor
from airflow.utils import timezone
from airflow.utils.template import literal
from airflow.utils.weekday import WeekDay
from common.notes import note


def say(name):
    return PythonOperator(task_id=name, python_callable=note, op_args=[name])


with DAG("clock_steps", start_date=timezone.datetime(2024, 1, 1), end_date=timezone.datetime(2099, 1, 1, tzinfo=timezone.utc), schedule=timedelta(days=1)):
    LatestOnlyOperator(task_id="latest") >> say("only_latest")
    BranchDateTimeOperator(
        task_id="night",
        target_lower=time(0, 0),
        target_upper=time(5, 0),
        use_task_logical_date=True,
        follow_task_ids_if_true="at_night",
        follow_task_ids_if_false="by_day",
    ) >> [say("at_night"), say("by_day")]
    wednesday = DayOfWeekSensor(task_id="wednesday", week_day=WeekDay.WEDNESDAY, use_task_logical_date=True)
    [wednesday, TimeSensor(task_id="midnight", target_time=time(0, 0), poke_interval=1)] >> say("waited")

    @task
    def helpers(text, first, ds=None, prev_start_date_success=None):
        result = SubprocessHook().run_command(["bash", "-c", "echo one; echo two; exit 3"])
        note(f"{text} {first} {ds_add(ds, 2)} {tuple(result)} {prev_start_date_success}")
        note(conf.get("team", "name", fallback="nobody"))

    helpers(literal("{{ ds }}"), XComArg(PythonOperator(task_id="first", python_callable=lambda: 1)))
