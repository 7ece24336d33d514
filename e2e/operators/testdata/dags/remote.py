"""Commands over SSH, and in Docker containers."""
import json
import os
from datetime import datetime

from airflow import DAG
from airflow.providers.docker.operators.docker import DockerOperator
from airflow.providers.ssh.hooks.ssh import SSHHook
from airflow.providers.ssh.operators.ssh import SSHOperator
from docker.types import Mount

box = json.loads(os.environ["AIRFLOW_CONN_BOX"])
port = box["port"]

with DAG("remote", start_date=datetime(2024, 1, 1), schedule=None, default_args={"api_version": "1.44"}) as dag:
    SSHOperator(task_id="ssh", ssh_conn_id="box", command="echo {{ ds }}; echo noise >&2")
    SSHOperator(task_id="ssh_hook", ssh_hook=SSHHook(ssh_conn_id="box", cmd_timeout=60), command="echo one; echo two")
    SSHOperator(task_id="ssh_fails", ssh_conn_id="box", command="exit 3")
    SSHOperator(task_id="ssh_skips", ssh_conn_id="box", command="exit 3", skip_on_exit_code=[3])
    SSHOperator(task_id="silent_fails", ssh_conn_id="box", command="sleep 5", cmd_timeout=1)
    SSHOperator(task_id="host_key_fails", ssh_conn_id="impostor", command="true")
    DockerOperator(task_id="plain", image="etl:1", command="run {{ ds }}")
    DockerOperator(
        task_id="full", image="registry.example/absent:1", docker_conn_id="registry", command="['run', '{{ ds }}']", entrypoint=["sh", "-c"],
        container_name="c-{{ ds }}", environment={"DAY": "{{ ds }}"}, private_environment={"RAW": "{{ ds }}"}, working_dir="/w", user="me",
        hostname="h", labels={"a": "b"}, mounts=[Mount("/in", "/data/{{ ds }}", "bind")], mount_tmp_dir=False, cpus=0.5, mem_limit="1g",
        shm_size=1024, network_mode="bridge", port_bindings={80: 8080}, dns=["192.0.2.1"], extra_hosts={"db": "192.0.2.2"}, privileged=True,
        cap_add=["NET_ADMIN"], auto_remove="force", xcom_all=True,
    )
    DockerOperator(task_id="docker_fails", image="etl:1", command="exit-1", auto_remove="success", force_pull=True)
    DockerOperator(task_id="docker_skips", image="etl:1", command="exit-9", skip_on_exit_code=9)
    SSHOperator(task_id="ssh_key", ssh_conn_id="box_by_key", command="echo key", remote_host="localhost", conn_timeout=30, get_pty=True, environment={"DAY": "{{ ds }}"})
    SSHOperator(task_id="ssh_key_file", ssh_hook=SSHHook(remote_host="127.0.0.1", port=port, username="me", key_file="id_rsa"), command="echo file")
    SSHOperator(task_id="ssh_password", ssh_hook=SSHHook(remote_host="127.0.0.1", port=port, username="me", password=box["password"]), command="echo word")
    DockerOperator(task_id="elsewhere", image="etl:1", docker_url=os.environ["DOCKER_HOST"], timeout=30, tty=True, tmp_dir="/scratch", host_tmp_dir="/tmp")
