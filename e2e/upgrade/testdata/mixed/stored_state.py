"""Variables that a task writes and reads, a connection, a run's conf and the try number."""
import os
from datetime import datetime

from airflow.decorators import dag, task
from airflow.exceptions import AirflowNotFoundException, AirflowSkipException
from airflow.hooks.base_hook import BaseHook
from airflow.models import Variable
from airflow.models.param import Param
from airflow.operators.python import get_current_context

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


@dag(schedule_interval="@weekly", start_date=datetime(2024, 1, 1), catchup=False, params={"limit": Param(5, type="integer")})
def stored_state():
    @task
    def remember():
        context = get_current_context()
        Variable.set("cursor", {"at": context["next_ds"]}, serialize_json=True)
        note(f"try {context['ti'].try_number} limit {context['params']['limit']} {context['dag_run'].conf.get('x', 'unset')}")

    @task
    def recall():
        note(f"cursor {Variable.get('cursor', deserialize_json=True)} {Variable.get('absent', default_var=None)} {Variable.setdefault('mode', 'full')}")
        connection = BaseHook.get_connection("warehouse")
        note(f"host {connection.host} {connection.extra_dejson} {connection.get_password()} {connection.get_extra()}")
        try:
            BaseHook.get_connection("missing")
        except AirflowNotFoundException:
            note("no such connection")
            raise AirflowSkipException

    remember() >> recall()


stored_state()
