"""Commands on another machine.

~/.ssh/config is not read, and a connection with ciphers raises an error.
"""

from __future__ import annotations

import base64
import copy
import io
import select
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from typing import Any

import paramiko

from flowsteps.connections import Connection, Hook, get_connection, refuse_extras
from flowsteps.context import Context
from flowsteps.errors import SkipStep, StepError
from flowsteps.steps import Step

CHUNK = 32768


def private_key(text: str, passphrase: str | None) -> Any:
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        with suppress(paramiko.SSHException, ValueError):
            key = kind.from_private_key(io.StringIO(text), passphrase)
            key.sign_ssh_data(b"")  # A key of another kind may load, but cannot sign.
            return key
    raise StepError("The connection's private_key is not an Ed25519, ECDSA or RSA key, or its passphrase is wrong")


def is_on(settings: Mapping[str, Any], name: str) -> bool:
    return str(settings.get(name, True)).lower() == "true"


class SSHHook(Hook):
    """As in Airflow, an unknown host is trusted unless the connection has host_key, or no_host_key_check is false."""

    def __init__(
        self,
        ssh_conn_id: str | None = None,
        remote_host: str | None = None,
        username: str | None = None,
        password: str | None = None,
        key_file: str | None = None,
        port: int | None = None,
        conn_timeout: float | None = None,
        cmd_timeout: Any = ...,
    ) -> None:
        self.ssh_conn_id, self.remote_host, self.port = ssh_conn_id, remote_host, port
        self.username, self.password, self.key_file = username, password, key_file
        self.conn_timeout, self.cmd_timeout = conn_timeout, cmd_timeout

    def _connection(self) -> Connection:
        return get_connection(self.ssh_conn_id) if self.ssh_conn_id else Connection()

    def silence_limit(self) -> float | None:
        """Return how long a command may print nothing."""
        limit = self._connection().extra_dejson.get("cmd_timeout", 10) if self.cmd_timeout is ... else self.cmd_timeout
        return float(limit) if limit else None

    def get_conn(self) -> Any:
        found, client = self._connection(), paramiko.SSHClient()
        settings, host, port = found.extra_dejson, self.remote_host or found.host, self.port or found.port or 22
        refuse_extras(self.ssh_conn_id, settings, "ciphers")
        if str(settings.get("allow_host_key_change")).lower() != "true":
            client.load_system_host_keys()
        if pinned := settings.get("host_key"):
            kind, data = pinned.split()[:2] if " " in pinned else ("ssh-rsa", pinned)
            key = paramiko.PKey.from_type_string(kind, base64.b64decode(data))
            client.get_host_keys().add(host if port == 22 else f"[{host}]:{port}", kind, key)
        elif is_on(settings, "no_host_key_check"):
            client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
        text = settings.get("private_key")
        client.connect(
            host,
            port,
            self.username or found.login,
            self.password or found.password,
            pkey=text and private_key(text, settings.get("private_key_passphrase")),
            key_filename=self.key_file or settings.get("key_file"),
            timeout=self.conn_timeout or float(settings.get("conn_timeout", 0)) or None,
            banner_timeout=30,
            compress=is_on(settings, "compress"),
            look_for_keys=is_on(settings, "look_for_keys"),
            disabled_algorithms=settings.get("disabled_algorithms"),
        )
        client.get_transport().set_keepalive(30)
        return client


class SSHStep(Step):
    """Its output is the command's standard output, in base64."""

    template_fields: Sequence[str] = ("command", "environment", "remote_host", "ssh_conn_id")
    template_ext: Sequence[str] = (".sh", ".bash", ".csh", ".zsh", ".dash", ".ksh")

    def __init__(
        self,
        *,
        command: str,
        ssh_conn_id: str | None = None,
        ssh_hook: SSHHook | None = None,
        remote_host: str | None = None,
        conn_timeout: float | None = None,
        cmd_timeout: Any = ...,
        environment: Mapping[str, str] | None = None,
        get_pty: bool = False,
        skip_on_exit_code: int | Container[int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.command, self.environment, self.get_pty = command, environment, get_pty
        self.ssh_conn_id, self.ssh_hook, self.remote_host = ssh_conn_id, ssh_hook, remote_host
        self.conn_timeout, self.cmd_timeout = conn_timeout, cmd_timeout
        self.skip_on_exit_code = [skip_on_exit_code] if isinstance(skip_on_exit_code, int) else skip_on_exit_code or []
        self._client: Any = None

    def execute(self, context: Context) -> str:
        hook = copy.copy(self.ssh_hook) or SSHHook(self.ssh_conn_id, conn_timeout=self.conn_timeout)
        hook.remote_host = self.remote_host or hook.remote_host
        if self.cmd_timeout is not ...:
            hook.cmd_timeout = self.cmd_timeout
        with hook.get_conn() as self._client:
            pty = self.get_pty or self.command.startswith("sudo")
            stdin, stdout, _ = self._client.exec_command(self.command, get_pty=pty, environment=self.environment)
            stdin.close()
            output = self._read(stdout.channel, hook.silence_limit())
            status = stdout.channel.recv_exit_status()
        if self.do_xcom_push:
            self.xcom_push(context, "ssh_exit", status)
        if status in self.skip_on_exit_code:
            raise SkipStep(f"The command ended with status {status}")
        if status:
            raise StepError(f"The command failed with status {status}")
        return base64.b64encode(output).decode()

    def _read(self, channel: Any, silence_limit: float | None) -> bytes:
        output = bytearray()
        while True:
            if not select.select([channel], [], [], silence_limit)[0]:
                raise StepError(f"The command printed nothing for {silence_limit:g} seconds; raise cmd_timeout")
            ended = channel.eof_received or channel.closed
            while channel.recv_stderr_ready():
                self.log.warning("%s", channel.recv_stderr(CHUNK).decode(errors="replace").rstrip())
            while channel.recv_ready():
                output += (chunk := channel.recv(CHUNK))
                self.log.info("%s", chunk.decode(errors="replace").rstrip())
            if ended or (channel.exit_status_ready() and not channel.recv_ready()):
                return bytes(output)

    def on_kill(self) -> None:
        if self._client:
            self._client.close()
