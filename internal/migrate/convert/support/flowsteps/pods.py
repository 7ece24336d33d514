"""A step that runs a container in a Kubernetes pod.

Unlike Airflow: a pod has no label with Airflow's version, pod_mutation_hook is not applied, and a pod is deleted when
its step times out. Finished pods are deleted unless on_finish_action says otherwise; older providers kept them.
resources={"request_cpu": ...}, which providers took until 4.0, still works.
"""

from __future__ import annotations

import json
from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from flowsteps import pod_specs, templates
from flowsteps.connections import extras
from flowsteps.context import Context
from flowsteps.errors import SkipStep, StepError
from flowsteps.libraries import library
from flowsteps.pod_client import PodManager, PodPhase, cluster_configuration, container_state, exit_code
from flowsteps.rules import Word
from flowsteps.steps import Step

k8s = library("kubernetes.client")

# The label of a pod whose outcome has been seen, which a later try must not take for its own.
CHECKED = "already_checked"


class OnFinishAction(Word):
    KEEP_POD = "keep_pod"
    DELETE_POD = "delete_pod"
    DELETE_ACTIVE_POD = "delete_active_pod"
    DELETE_SUCCEEDED_POD = "delete_succeeded_pod"


class PodCallback:
    """Override the moments that you need. Each is given `pod`, `client`, `mode`, `operator` and `context`."""

    @staticmethod
    def on_pod_creation(**kwargs: Any) -> None: ...

    @staticmethod
    def on_pod_starting(**kwargs: Any) -> None: ...

    @staticmethod
    def on_pod_completion(**kwargs: Any) -> None: ...

    @staticmethod
    def on_pod_teardown(**kwargs: Any) -> None: ...

    @staticmethod
    def on_pod_cleanup(**kwargs: Any) -> None: ...


class PodStep(Step):
    """With `do_xcom_push`, its output is the JSON that the container writes to /airflow/xcom/return.json."""

    template_fields: Sequence[str] = (
        "image",
        "name",
        "hostname",
        "cmds",
        "annotations",
        "arguments",
        "env_vars",
        "labels",
        "config_file",
        "namespace",
        "container_resources",
        "volumes",
        "volume_mounts",
        "cluster_context",
        "env_from",
        "node_selector",
        "kubernetes_conn_id",
        "base_container_name",
    )
    # These shape only how Airflow waits, and what it logs.
    ignored_arguments: ClassVar[Sequence[str]] = (
        "deferrable",
        "poll_interval",
        "logging_interval",
        "container_logs",
        "init_container_logs",
        "base_container_status_polling_interval",
        "log_events_on_failure",
        "log_pod_spec_on_failure",
        "container_name_log_prefix_enabled",
    )

    def __init__(
        self,
        *,
        image: str,
        name: str | None = None,
        namespace: str | None = None,
        cmds: Sequence[str] | None = None,
        arguments: Sequence[str] | None = None,
        env_vars: Any = None,
        env_from: Sequence[Any] | None = None,
        configmaps: Sequence[str] | None = None,
        secrets: Sequence[pod_specs.Secret] | None = None,
        ports: Sequence[Any] | None = None,
        volumes: Sequence[Any] | None = None,
        volume_mounts: Sequence[Any] | None = None,
        labels: Mapping[str, str | None] | None = None,
        annotations: Mapping[str, str] | None = None,
        container_resources: Any = None,
        resources: Any = None,
        image_pull_policy: str | None = None,
        image_pull_secrets: str | Sequence[Any] | None = None,
        service_account_name: str | None = None,
        affinity: Any = None,
        node_selector: Mapping[str, str] | None = None,
        tolerations: Sequence[Any] | None = None,
        security_context: Any = None,
        container_security_context: Any = None,
        init_containers: Sequence[Any] | None = None,
        hostnetwork: bool = False,
        hostname: str | None = None,
        dnspolicy: str | None = None,
        schedulername: str | None = None,
        priority_class_name: str | None = None,
        active_deadline_seconds: int | None = None,
        termination_grace_period: int | None = None,
        termination_message_policy: str = "File",
        base_container_name: str | None = None,
        random_name_suffix: bool = True,
        kubernetes_conn_id: str | None = "kubernetes_default",
        in_cluster: bool | None = None,
        config_file: str | None = None,
        cluster_context: str | None = None,
        reattach_on_restart: bool = True,
        startup_timeout_seconds: float = 120,
        schedule_timeout_seconds: float | None = None,
        startup_check_interval_seconds: float = 5,
        get_logs: bool = True,
        do_xcom_push: bool = False,
        skip_on_exit_code: int | Container[int] | None = None,
        on_finish_action: str | None = None,
        is_delete_operator_pod: bool | None = None,
        callbacks: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(do_xcom_push=do_xcom_push, **kwargs)
        self.image, self.name, self.namespace = image, name, namespace
        self.cmds, self.arguments, self.env_vars = cmds or [], arguments or [], env_vars or []
        maps = [k8s.V1EnvFromSource(config_map_ref=k8s.V1ConfigMapEnvSource(name=name)) for name in configmaps or ()]
        self.env_from, self.secrets, self.ports = [*(env_from or ()), *maps], secrets or [], ports
        self.volumes, self.volume_mounts = volumes or [], volume_mounts or []
        self.labels, self.annotations = labels or {}, annotations or {}
        self.container_resources, self.resources = container_resources, resources
        self.image_pull_policy, self.image_pull_secrets = image_pull_policy, image_pull_secrets
        self.service_account_name, self.init_containers = service_account_name, init_containers
        self.affinity, self.node_selector, self.tolerations = affinity, node_selector, tolerations
        self.security_context, self.container_security_context = security_context, container_security_context
        self.hostnetwork, self.hostname, self.dnspolicy = hostnetwork, hostname, dnspolicy
        self.schedulername, self.priority_class_name = schedulername, priority_class_name
        self.active_deadline_seconds, self.termination_grace_period = active_deadline_seconds, termination_grace_period
        self.termination_message_policy = termination_message_policy
        self.base_container_name, self.random_name_suffix = base_container_name or "base", random_name_suffix
        self.kubernetes_conn_id, self.in_cluster = kubernetes_conn_id, in_cluster
        self.config_file, self.cluster_context = config_file, cluster_context
        self.reattach_on_restart, self.get_logs = reattach_on_restart, get_logs
        self.startup_timeout_seconds = startup_timeout_seconds
        self.schedule_timeout_seconds = schedule_timeout_seconds or startup_timeout_seconds
        self.startup_check_interval_seconds = startup_check_interval_seconds
        self.skip_on_exit_code = [skip_on_exit_code] if isinstance(skip_on_exit_code, int) else skip_on_exit_code or []
        if is_delete_operator_pod is not None:
            on_finish_action = OnFinishAction.DELETE_POD if is_delete_operator_pod else OnFinishAction.KEEP_POD
        self.on_finish_action = OnFinishAction(on_finish_action or OnFinishAction.DELETE_POD)
        self.callbacks = callbacks if isinstance(callbacks, list) else [callbacks] if callbacks else []
        self.pod: Any = None
        self._killed = False

    def _settings(self) -> dict[str, Any]:
        own = {"in_cluster": self.in_cluster, "kube_config_path": self.config_file}
        own["cluster_context"] = self.cluster_context
        given = {name: value for name, value in own.items() if value is not None}
        return extras(self.kubernetes_conn_id, optional="kubernetes_default") | given

    def _configuration(self) -> Any:
        return cluster_configuration(self._settings())

    @cached_property
    def client(self) -> Any:
        return k8s.CoreV1Api(k8s.ApiClient(self._configuration()))

    @property
    def pod_manager(self) -> PodManager:
        return PodManager(self.client)

    def _container(self, context: Context) -> Any:
        env = self.env_vars
        if isinstance(env, Mapping):
            env = [k8s.V1EnvVar(name=templates.render(name, context), value=value) for name, value in env.items()]
        else:
            env = pod_specs.render_models(env, context)
        resources = self.container_resources or pod_specs.requirements(self.resources)
        return k8s.V1Container(
            name=self.base_container_name,
            image=self.image,
            image_pull_policy=self.image_pull_policy,
            command=self.cmds,
            args=self.arguments,
            env=env,
            env_from=pod_specs.render_models(self.env_from, context),
            ports=self.ports,
            resources=pod_specs.render_models(resources, context),
            volume_mounts=pod_specs.render_models(self.volume_mounts, context),
            security_context=self.container_security_context,
            termination_message_policy=self.termination_message_policy,
        )

    def _labels(self, context: Context) -> dict[str, str]:
        return {name: value or "" for name, value in self.labels.items()} | pod_specs.run_labels(context)

    def build_pod_request_obj(self, context: Context) -> Any:
        settings = self._settings()
        spec = k8s.V1PodSpec(
            containers=[self._container(context)],
            init_containers=self.init_containers,
            volumes=pod_specs.render_models(self.volumes, context),
            restart_policy="Never",
            image_pull_secrets=pod_specs.pull_secrets(self.image_pull_secrets),
            service_account_name=self.service_account_name,
            affinity=self.affinity,
            node_selector=self.node_selector,
            tolerations=self.tolerations,
            security_context=self.security_context,
            host_network=self.hostnetwork,
            hostname=self.hostname,
            dns_policy=self.dnspolicy,
            scheduler_name=self.schedulername,
            priority_class_name=self.priority_class_name,
            active_deadline_seconds=self.active_deadline_seconds,
            termination_grace_period_seconds=self.termination_grace_period,
        )
        for secret in self.secrets:
            secret.add_to(spec)
        if self.do_xcom_push:
            resources = json.loads(settings.get("xcom_sidecar_container_resources") or "null")
            pod_specs.add_output_sidecar(spec, settings.get("xcom_sidecar_container_image"), resources)
        metadata = k8s.V1ObjectMeta(
            name=pod_specs.pod_name(self.name, self.task_id, self.random_name_suffix),
            namespace=self.namespace or settings.get("namespace") or pod_specs.own_namespace(),
            labels=self._labels(context) | {"try_number": str(context["ti"].try_number)},
            annotations=self.annotations,
        )
        return k8s.V1Pod(api_version="v1", kind="Pod", metadata=metadata, spec=spec)

    def get_or_create_pod(self, pod_request_obj: Any, context: Context) -> Any:
        """Take up the pod of an earlier try that was cut off, so that its work is not done twice."""
        namespace = pod_request_obj.metadata.namespace
        if self.reattach_on_restart:
            wanted = [f"{name}={value}" for name, value in self._labels(context).items()]
            selector = ",".join([*wanted, f"{CHECKED}!=True"])
            earlier = self.client.list_namespaced_pod(namespace, label_selector=selector).items
            if len(earlier) > 1:
                raise StepError(f"More than one pod has the labels {selector}; delete those that are left over")
            for pod in earlier:
                if pod.status.phase not in PodPhase.terminal_states or not self.process_pod_deletion(pod):
                    return pod
        self.client.create_namespaced_pod(namespace, pod_request_obj)
        return pod_request_obj

    def execute(self, context: Context) -> Any:
        pod = self.pod = self.get_or_create_pod(self.build_pod_request_obj(context), context)
        self.xcom_push(context, "pod_name", pod.metadata.name)
        self.xcom_push(context, "pod_namespace", pod.metadata.namespace)
        pod = self.pod_manager.read_pod(pod)
        try:
            output = self._follow(context)
            pod = self.pod_manager.wait_until(pod, lambda pod: self._has_proxy(pod) and self._exit(pod) is not None)
        finally:
            if not self._killed:
                self._clean_up(pod)
        if self._exit(pod) in self.skip_on_exit_code:
            raise SkipStep(f"Pod {pod.metadata.name} ended with status {self._exit(pod)}")
        if pod.status.phase != PodPhase.SUCCEEDED and not (self._has_proxy(pod) and self._exit(pod) == 0):
            if output:
                self.xcom_push(context, "return_value", output)
            ended = container_state(pod, self.base_container_name).terminated or pod.status
            reason = ended.message or ended.reason
            raise StepError(f"Pod {pod.metadata.name} failed with status {self._exit(pod)}: {reason}")
        self._announce("on_pod_cleanup", context, pod)
        return output

    def _exit(self, pod: Any) -> Any:
        return exit_code(pod, self.base_container_name)

    def _has_proxy(self, pod: Any) -> bool:
        """Istio's sidecar never ends, so neither does its pod."""
        return any(container.name == "istio-proxy" for container in pod.spec.containers)

    def _follow(self, context: Context) -> Any:
        manager = self.pod_manager
        self._announce("on_pod_creation", context)
        limits = self.schedule_timeout_seconds, self.startup_timeout_seconds
        manager.wait_for_start(self.pod, *limits, self.startup_check_interval_seconds)
        self._announce("on_pod_starting", context)
        if self.get_logs:
            manager.follow_logs(self.pod, self.base_container_name)
        manager.wait_until(self.pod, lambda pod: self._exit(pod) is not None)
        self._announce("on_pod_completion", context)
        self._announce("on_pod_teardown", context)
        return manager.take_output(self.pod) if self.do_xcom_push else None

    def _announce(self, moment: str, context: Context, pod: Any = None) -> None:
        for callback in self.callbacks:
            pod = pod or self.pod_manager.read_pod(self.pod)
            getattr(callback, moment)(pod=pod, client=self.client, mode="sync", operator=self, context=context)

    def _clean_up(self, pod: Any) -> None:
        kept = self.on_finish_action in (OnFinishAction.KEEP_POD, OnFinishAction.DELETE_ACTIVE_POD)
        if kept or pod.status.phase != PodPhase.SUCCEEDED:
            try:
                mark = {"metadata": {"labels": {CHECKED: "True"}}}
                self.client.patch_namespaced_pod(pod.metadata.name, pod.metadata.namespace, mark)
            except k8s.ApiException:
                self.log.exception("The pod could not be marked as seen")
        self.process_pod_deletion(pod, reraise=False)

    def process_pod_deletion(self, pod: Any, *, reraise: bool = True) -> bool:
        """Delete the pod if `on_finish_action` asks for that, and return whether it was deleted."""
        wanted = {
            OnFinishAction.DELETE_POD: True,
            OnFinishAction.DELETE_SUCCEEDED_POD: pod.status.phase == PodPhase.SUCCEEDED or self._exit(pod) == 0,
            OnFinishAction.DELETE_ACTIVE_POD: pod.status.phase not in PodPhase.terminal_states,
        }
        if not wanted.get(self.on_finish_action):
            return False
        try:
            self.pod_manager.delete_pod(pod)
        except Exception:
            if reraise:
                raise
            self.log.exception("The pod could not be deleted")
            return False
        return True

    def on_kill(self) -> None:
        self._killed = True
        if self.pod:
            self.pod_manager.delete_pod(self.pod)
