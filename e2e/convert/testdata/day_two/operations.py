import functools
import hashlib
import logging
import os
import signal
import subprocess
import time
from datetime import datetime, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.hooks.base import BaseHook
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.latest_only import LatestOnlyOperator
from airflow.operators.python import PythonOperator

from effects import note

START = datetime(2024, 1, 1)

with DAG("billing", schedule=None, start_date=START, params={"customers": ["ann", "bob"]}):

    @task
    def customers(params=None):
        return params["customers"]

    @task
    def charge(customer):
        note("billing", f"charge {customer}")
        return customer.upper()

    @task
    def post(receipts, ti=None):
        if not os.path.exists("ledger_is_up"):
            raise ConnectionError("the ledger is down")
        note("billing", f"post {list(receipts)} on try {ti.try_number}")

    post(charge.expand(customer=customers())) >> PythonOperator(task_id="mail", python_callable=note, op_args=["billing", "mail"])


@functools.lru_cache
def session():
    return os.environ["TENANT"]


with DAG("tenants", schedule=None, start_date=START):

    @task
    def export(tenant):
        os.environ["TENANT"] = tenant
        note("tenants", f"{tenant} has the session of {session()}")

    @task(retries=1, retry_delay=timedelta(0), on_retry_callback=lambda c: note("tenants", f"retry of {c['ti'].task_id}"))
    def killed(ti=None):
        if ti.try_number == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        note("tenants", f"survived on try {ti.try_number}")

    @task(execution_timeout=timedelta(seconds=1), on_failure_callback=lambda c: note("tenants", "blocked failed"))
    def blocked():
        import sqlite3

        sqlite3.connect(":memory:").execute("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n")

    @task
    def careless():
        key = Variable.get("crm_api_key")
        Variable.set("crm_refresh_token", hashlib.sha1(key.encode()).hexdigest())
        print("read back:", Variable.get("crm_refresh_token") == hashlib.sha1(key.encode()).hexdigest())
        logging.info("%s key=%s", BaseHook.get_connection("crm").get_uri(), key)
        subprocess.run(["echo", f"key={key}"])
        raise ValueError(f"refused key={key}")

    export.expand(tenant=["north", "south"])
    [killed(), blocked()] >> PythonOperator(task_id="clean", python_callable=note, op_args=["tenants", "clean-up"], trigger_rule="all_done")
    careless()

with DAG("balance", schedule="30 7 * * *", start_date=START):

    @task(depends_on_past=True)
    def carry_over(ds=None):
        note("balance", f"start {ds}")
        time.sleep(5 if ds.endswith("01") else 0)
        note("balance", f"end {ds}")

    mail = PythonOperator(task_id="mail", python_callable=note, op_args=["balance", "mail"])
    carry_over() >> LatestOnlyOperator(task_id="latest") >> mail

with DAG("digest", schedule="30 7 * * *", start_date=START, catchup=False):
    PythonOperator(task_id="send", python_callable=note, op_args=["digest", "{{ ds }}"], trigger_rule="one_done")

with DAG("endless", schedule=None, start_date=START):
    BashOperator(task_id="wait", bash_command="echo $$ > endless.txt; exec sleep 600", cwd=".")
