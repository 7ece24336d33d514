"""One task of several fails on a bad row, at the end of a long log."""

from airflow.sdk import dag, task

for rows in (500, 5000):

    @dag(dag_id=f"rows_{rows}", schedule=None)
    def incident(rows=rows):
        @task
        def extract():
            print("extracted")

        @task
        def load(rows):
            for row in range(rows):
                print(f"loading order {row}, 0 errors so far")
            float("1.204,50")

        @task
        def publish():
            print("published")

        extract() >> load(rows) >> publish()

    incident()
