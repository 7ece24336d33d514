"""A sensor, a short circuit and a branch that all go by old dates, with templates_dict."""
import os
from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from airflow.sensors.python import PythonSensor
from airflow.utils.trigger_rule import TriggerRule
from airflow.utils.weight_rule import WeightRule

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


def landed(templates_dict, **_):
    note(f"landed {templates_dict['path']}")
    return True


def choose(**context):
    return "weekly" if context["next_execution_date"].day_of_week == 2 else "daily"


def report(kind, prev_ds_nodash=None, **context):
    note(f"{kind} {prev_ds_nodash} {context['task_instance_key_str']} {context['macros'].ds_add(context['ds'], -7)}")


args = {"start_date": datetime(2024, 1, 1), "weight_rule": WeightRule.ABSOLUTE, "retry_delay": timedelta(seconds=1), "provide_context": True}

with DAG("sensor_and_gate", default_args=args, schedule_interval="0 0 * * 1-5", default_view="graph"):
    wait = PythonSensor(task_id="wait", python_callable=landed, templates_dict={"path": "in/{{ execution_date.strftime('%Y/%m/%d') }}/{{ next_ds_nodash }}"})
    gate = ShortCircuitOperator(task_id="gate", python_callable=lambda execution_date: execution_date.day == 5)
    pick = BranchPythonOperator(task_id="pick", python_callable=choose)
    done = PythonOperator(task_id="done", python_callable=report, op_args=["done"], trigger_rule=TriggerRule.NONE_FAILED_OR_SKIPPED)
    wait >> gate >> pick >> [PythonOperator(task_id=kind, python_callable=report, op_args=[kind]) for kind in ("daily", "weekly")] >> done
