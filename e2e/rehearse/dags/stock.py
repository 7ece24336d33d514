"""A DAG that becomes plain Prefect."""

from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator


def query(sql, parameters, ds):
    print(sql, parameters, ds)


with DAG("rehearse_stock", start_date=datetime(2024, 1, 1), schedule="0 6 * * *", catchup=False):
    fetch = BashOperator(task_id="fetch", bash_command="echo fetch {{ ds_nodash }}")
    sql = "SELECT * FROM stock WHERE shop = :shop"
    fetch >> PythonOperator(task_id="query", python_callable=query, op_kwargs={"sql": sql, "parameters": {"shop": 7}})
