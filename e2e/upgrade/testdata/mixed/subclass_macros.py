"""A subclass of DAG whose users give their own macros, and a template that reads the configuration."""
from datetime import datetime

from airflow.models import DAG
from airflow.operators.bash_operator import BashOperator

SHARED = {"owner": "ops", "start_date": datetime(2024, 1, 1)}


class HouseDAG(DAG):
    def __init__(self, dag_id, **kwargs):
        kwargs.setdefault("max_active_runs", 1)
        super().__init__(dag_id, **kwargs)


with HouseDAG(
    "subclass_macros",
    schedule_interval="0 0 * * *",
    default_args={**SHARED, "retries": 0},
    user_defined_macros={"shout": str.upper},
):
    BashOperator(task_id="show", bash_command="""echo "{{ shout(conf.get('core', 'default_timezone')) }} {{ yesterday_ds_nodash }}" >> "$EFFECTS" """)
