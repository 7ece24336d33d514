"""Tasks made from a Variable with no default, with old arguments, keys and pulls."""
import os

import pendulum
from airflow import DAG
from airflow.models import Variable
from airflow.operators.dummy import DummyOperator
from airflow.operators.python import PythonOperator

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def export(table, **kwargs):
    batch = kwargs["ti"].xcom_pull(key="batch")
    note(f"export {table} {batch} {kwargs['prev_execution_date'].to_date_string()} {kwargs['tomorrow_ds']}")


def open_batch(ti, ts_nodash):
    ti.xcom_push(key="batch", value=ts_nodash)


with DAG("variable_loop", start_date=pendulum.datetime(2024, 1, 1, tz="UTC"), schedule_interval="@daily", concurrency=3) as dag:
    start = PythonOperator(task_id="open_batch", python_callable=open_batch)
    end = DummyOperator(task_id="end", trigger_rule="none_failed_or_skipped")
    for table in Variable.get("tables", deserialize_json=True):
        start >> PythonOperator(task_id=f"export_{table}", python_callable=export, op_args=[table], provide_context=True) >> end
