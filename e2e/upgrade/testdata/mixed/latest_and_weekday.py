"""Standard operators that go by the run's date, and a custom sensor on an old base."""
import os
from datetime import datetime, time

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.datetime import BranchDateTimeOperator
from airflow.operators.weekday import BranchDayOfWeekOperator
from airflow.sensors.base_sensor_operator import BaseSensorOperator
from airflow.utils.decorators import apply_defaults
from airflow.utils.helpers import cross_downstream
from airflow.utils.weekday import WeekDay

def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


class PartitionSensor(BaseSensorOperator):
    template_fields = ["partition"]

    @apply_defaults
    def __init__(self, partition="day={{ yesterday_ds }}", *args, **kwargs):
        super(PartitionSensor, self).__init__(*args, **kwargs)
        self.partition = partition

    def poke(self, context):
        note(f"poke {self.partition} {context['ti'].execution_date.date()}")
        return True


def say(name):
    return BashOperator(task_id=name, bash_command=f'echo "{name} $AIRFLOW_CTX_EXECUTION_DATE" >> "$EFFECTS"')


with DAG(dag_id="latest_and_weekday", start_date=datetime(2024, 1, 1), schedule_interval="@daily", catchup=False):
    day = BranchDayOfWeekOperator(
        task_id="day", week_day={WeekDay.TUESDAY}, use_task_execution_day=True, follow_task_ids_if_true="tuesday", follow_task_ids_if_false="other"
    )
    hour = BranchDateTimeOperator(
        task_id="hour",
        target_lower=time(0),
        target_upper=time(1),
        use_task_execution_date=True,
        follow_task_ids_if_true="night",
        follow_task_ids_if_false="noon",
    )
    cross_downstream([PartitionSensor(task_id="partition")], [day, hour])
    day >> [say("tuesday"), say("other")]
    hour >> [say("night"), say("noon")]
