"""A function that takes the main thread's event loop, and one that is retried with backoff."""
import asyncio
import os
from datetime import timedelta

from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, task


def note(line):
    with open(os.environ["EFFECTS"], "a") as f:
        f.write(line + "\n")


with DAG("event_loop_and_backoff", schedule=None, dagrun_timeout=timedelta(minutes=5)):

    @task
    def gather():
        note("gather " + asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, "done")))

    @task(retries=2, retry_delay=timedelta(seconds=1), retry_exponential_backoff=True, max_retry_delay=timedelta(seconds=2))
    def flaky(ti=None):
        note(f"flaky {ti.try_number}")
        assert ti.try_number == 3

    gather() >> WaitSensor(task_id="pause", time_to_wait=timedelta(seconds=1)) >> flaky()
