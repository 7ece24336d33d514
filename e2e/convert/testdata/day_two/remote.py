import time
from datetime import timedelta

from airflow import DAG
from airflow.hooks.filesystem import FSHook
from airflow.models import BaseOperator
from airflow.triggers.temporal import TimeDeltaTrigger

from effects import note

JOB_TOKEN = "Vx81kQp2zzAA"


class RemoteJob(BaseOperator):
    def execute(self, context):
        self.log.info("logging in with %s and %s", FSHook.get_connection("lake").password, JOB_TOKEN)
        self.defer(trigger=TimeDeltaTrigger(timedelta(0)), method_name="submit", kwargs={"path": FSHook("lake").get_path()})

    def submit(self, context, event, path=None):
        """The triggerer adds the event to the keywords. dag.test drops them, so no recording shows this."""
        note("remote", f"submitted to {path} with {JOB_TOKEN}")
        time.sleep(600)

    def on_kill(self):
        note("remote", "job cancelled")


with DAG("remote", schedule=None, start_date=None):
    RemoteJob(task_id="job")
