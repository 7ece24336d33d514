"""Pods: their manifests, their outcomes, and what is left of them."""
from datetime import datetime

from airflow import DAG
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.cncf.kubernetes.secret import Secret
from kubernetes.client import models as k8s

with DAG("pods", start_date=datetime(2024, 1, 1), schedule=None, default_args={"image": "etl:1", "kubernetes_conn_id": "cluster"}) as dag:
    KubernetesPodOperator(task_id="job_Plain.one")
    KubernetesPodOperator(
        task_id="full", name="job_Full", namespace="etl", cmds=["run"], arguments=["--day", "{{ ds }}"],
        env_vars={"DAY": "{{ ds }}", "RAW": "{{ '{{ ds }}' }}"}, configmaps=["shared"], labels={"team": "a"}, annotations={"day": "{{ ds }}"},
        secrets=[Secret("env", "token", "keys", "api"), Secret("env", None, "all"), Secret("volume", "/keys", "files")],
        volumes=[k8s.V1Volume(name="data", persistent_volume_claim=k8s.V1PersistentVolumeClaimVolumeSource(claim_name="c-{{ ds }}"))],
        volume_mounts=[k8s.V1VolumeMount(name="data", mount_path="/data", sub_path="{{ ds }}")],
        container_resources=k8s.V1ResourceRequirements(limits={"memory": "{{ 2 * 2 }}Gi"}), ports=[k8s.V1ContainerPort(container_port=80)],
        image_pull_policy="Always", image_pull_secrets=[k8s.V1LocalObjectReference(name="pull")], service_account_name="runner", node_selector={"pool": "big"},
        affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "a", "operator": "Exists"}]}]}}},
        tolerations=[k8s.V1Toleration(key="spot", operator="Exists")], security_context={"runAsUser": 5}, container_security_context={"privileged": False},
        init_containers=[k8s.V1Container(name="first", image="busybox")], hostnetwork=True, hostname="h", dnspolicy="Default", schedulername="s",
        priority_class_name="high", active_deadline_seconds=9, termination_grace_period=3, base_container_name="main",
    )
    KubernetesPodOperator(task_id="job_models", env_vars=[k8s.V1EnvVar(name="DAY", value="{{ ds }}")], get_logs=False, random_name_suffix=False)
    KubernetesPodOperator(task_id="job_file", kubernetes_conn_id=None, config_file="kubeconfig", in_cluster=False, namespace="etl")
    KubernetesPodOperator(task_id="job_output", do_xcom_push=True)
    KubernetesPodOperator(task_id="job_kept", on_finish_action="keep_pod")
    KubernetesPodOperator(task_id="job_fails", arguments=["exit-1"])
    KubernetesPodOperator(task_id="job_kept_fails", arguments=["exit-1"], on_finish_action="delete_succeeded_pod")
    KubernetesPodOperator(task_id="job_skips", arguments=["exit-99"], skip_on_exit_code=99)
    KubernetesPodOperator(task_id="job_start_fails", arguments=["pending"], startup_timeout_seconds=1, startup_check_interval_seconds=1)
    KubernetesPodOperator(task_id="job_resumed", on_finish_action="keep_pod")
    KubernetesPodOperator(task_id="job_redone")
    KubernetesPodOperator(task_id="job_inside", kubernetes_conn_id=None, in_cluster=True, namespace="etl")
    KubernetesPodOperator(
        task_id="job_more", cluster_context="stub", env_from=[k8s.V1EnvFromSource(secret_ref=k8s.V1SecretEnvSource(name="s-{{ ds }}"))], schedule_timeout_seconds=60,
        termination_message_policy="FallbackToLogsOnError", secrets=[Secret("volume", "/keys", "files", items=[k8s.V1KeyToPath(key="a", path="b")])],
    )
