import logging
import os

import pendulum
from airflow import DAG, Dataset
from airflow.decorators import task
from airflow.hooks.base import BaseHook
from airflow.models import Variable
from airflow.operators.empty import EmptyOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor

START = pendulum.datetime(2024, 1, 1, tz="Europe/Berlin")
ORDERS = Dataset("s3://lake/orders")
REGION = Variable.get("Sales.Region")


def note(line):
    with open(os.path.join(os.path.dirname(__file__), "effects.txt"), "a") as f:
        f.write(line + "\n")


with DAG("weekdays", start_date=START, schedule="0 6 * * 1-5", catchup=False):

    @task(outlets=[ORDERS], pool="warehouse")
    def window(ds=None, data_interval_end=None, run_id=None):
        logging.getLogger("sales").info("window of %s", ds)
        note(f"{run_id} {ds} {data_interval_end} {REGION} {BaseHook.get_connection('sales_db').host}")

    trigger = TriggerDagRunOperator(
        task_id="trigger",
        trigger_dag_id="follower",
        conf={"rows": 3, "source": "{{ dag.dag_id }}"},
        logical_date="{{ logical_date }}",
        wait_for_completion=True,
        poke_interval=1,
    )
    window() >> trigger >> ExternalTaskMarker(task_id="mark", external_dag_id="follower", external_task_id="wait")

with DAG("follower", start_date=START, schedule=None, params={"rows": 0}):

    @task
    def follow(ds=None, params=None, dag_run=None):
        note(f"follower {ds} {params['rows']} {dag_run.conf['source']}")

    ExternalTaskSensor(task_id="wait", external_dag_id="weekdays", external_task_id="window", poke_interval=1) >> follow()

with DAG("on_orders", start_date=START, schedule=[ORDERS]):
    EmptyOperator(task_id="refresh")
