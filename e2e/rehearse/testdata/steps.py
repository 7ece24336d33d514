"""rehearse_sales as a pipeline of steps."""

from datetime import datetime

from prefect import flow

from flowsteps import Pipeline, branch_step, step
from flowsteps.bash import BashStep
from flowsteps.sql import SqlStep


@step
def count():
    return {"rows": 120}


@branch_step
def choose(found, params=None):
    return "load" if found["rows"] > params["least"] else "idle"


with Pipeline(
    "rehearse_sales", start_date=datetime(2024, 1, 1), schedule="30 4 * * *", catchup=False, params={"least": 100}
) as dag:
    export = BashStep(task_id="export", bash_command="echo export --day {{ ds }} --least {{ params.least }}")
    load = SqlStep(
        task_id="load", conn_id="warehouse", sql="sql/load.sql", parameters={"day": "{{ ds }}", "region": "eu"}
    )
    idle = BashStep(task_id="idle", bash_command="echo nothing to load")
    export >> choose(count()) >> [load, idle]


@flow(name="rehearse_sales", log_prints=True, validate_parameters=False)
def rehearse_sales(logical_date: datetime | None = None, *, least: int = 100, **conf: object):
    return dag.run(logical_date, airflow=2, params={"least": least}, conf=conf)
