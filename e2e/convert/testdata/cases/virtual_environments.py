"""A function and a branch, each in an environment of its own."""
import os

from airflow.sdk import DAG, task

with DAG("virtual_environments", schedule=None):

    @task.virtualenv(system_site_packages=False, expect_airflow=False)
    def double(n):
        import importlib.util

        return [n * 2, importlib.util.find_spec("pendulum") is None]

    @task.branch_virtualenv(system_site_packages=False, expect_airflow=False)
    def choose(found):
        return "show" if found[0] == 4 else "unused"

    @task
    def show(found):
        with open(os.environ["EFFECTS"], "a") as f:
            f.write(f"show {found}\n")

    @task
    def unused():
        raise ValueError

    doubled = double(2)
    choose(doubled) >> [show(doubled), unused()]
