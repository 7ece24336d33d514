"""Templates that a task renders itself, native objects, and Airflow's macros imported as a module."""
import os
from datetime import datetime

from airflow import DAG, macros
from airflow.macros import ds_format
from airflow.operators.python import PythonOperator
from jinja2 import Template

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")

QUERY = "select * from t where day = '{{ prev_ds }}'"


def run(days, when, **context):
    note(f"native {days} {when.year} {type(days).__name__}")
    note("own " + context["task"].render_template(QUERY, context))
    note("jinja " + Template("{{ next_ds }}/{{ ds }}").render(**context))
    note(f"macros {macros.ds_add(context['ds'], 1)} {ds_format(context['yesterday_ds'], '%Y-%m-%d', '%d.%m.')}")


with DAG("rendered_by_hand", start_date=datetime(2024, 1, 1), schedule_interval="@daily", render_template_as_native_obj=True):
    PythonOperator(task_id="run", python_callable=run, op_kwargs={"days": "{{ [prev_ds, next_ds] }}", "when": "{{ execution_date }}"})
