"""Start the servers that the cases talk to, all on loopback, and give the connections that lead to them."""

import base64
import email.policy
import glob
import json
import logging
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any

import psycopg2
import pymysql
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from moto.server import ThreadedMotoServer
from stubs import Handler, World

HOST = "127.0.0.1"
QUIET = {
    "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
}


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def in_background(function: Any, *arguments: Any) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


@contextmanager
def database(kind: str) -> Iterator[str]:
    """Run Debian's PostgreSQL or MariaDB with an empty database, and give its URI."""
    port, user = free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": -2}
        if user:
            shutil.chown(folder, user)
        if kind == "postgres":
            programs = max(glob.glob("/usr/lib/postgresql/*/bin"))
            subprocess.run([f"{programs}/initdb", "-NU", "me", "-A", "trust", "-E", "UTF8", "."], check=True, **options)
            command = [f"{programs}/postgres", "-FD", ".", "-h", HOST, "-p", str(port), "-k", folder]
        else:
            command = ["/usr/sbin/mariadbd", "--no-defaults", "--skip-grant-tables", f"--datadir={folder}"]
            command += [f"--socket={folder}/socket", f"--bind-address={HOST}", f"--port={port}"]
        with subprocess.Popen(command, **options) as server:
            try:
                create_shop(kind, port, server)
                yield f"{kind}://me:made-up@{HOST}:{port}/shop"
            finally:
                server.terminate()


def create_shop(kind: str, port: int, server: subprocess.Popen[bytes]) -> None:
    driver, options = (psycopg2, {"dbname": "postgres"}) if kind == "postgres" else (pymysql, {})
    while server.poll() is None:
        with (
            suppress(driver.OperationalError),
            closing(driver.connect(host=HOST, port=port, user="me", **options)) as c,
        ):
            c.autocommit = True
            c.cursor().execute("CREATE DATABASE shop")
            return
        time.sleep(0.2)
    raise RuntimeError(f"{kind} ended with status {server.returncode}")


class Mailbox:
    def __init__(self, world: World) -> None:
        self.world = world

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        message: Any = email.message_from_bytes(envelope.content, policy=email.policy.default)
        note = {name: message[name] for name in ("Subject", "From", "To", "Cc", "Bcc", "X-Team")}
        note |= {"recipients": sorted(envelope.rcpt_tos), "login": session.auth_data, "encrypted": bool(session.ssl)}
        note["html"] = message.get_body().get_content().strip()
        note["files"] = {part.get_filename(): part.get_content().decode() for part in message.iter_attachments()}
        self.world.seen.append(note)
        return "250 OK"


def serve_stubs(stack: ExitStack, world: World, tls: ssl.SSLContext | None) -> int:
    server = stack.enter_context(ThreadingHTTPServer((HOST, 0), type("Handler", (Handler,), {"world": world})))
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    in_background(server.serve_forever, 0.05)
    stack.callback(server.shutdown)
    return server.server_port


def serve_mail(stack: ExitStack, world: World, **tls: Any) -> int:
    def log_in(server: Any, session: Any, envelope: Any, mechanism: str, given: Any) -> Any:
        return AuthResult(success=given.password == b"made-up", auth_data=given.login.decode())

    server = Controller(Mailbox(world), HOST, free_port(), ready_timeout=60, authenticator=log_in, **tls)
    server.start()
    stack.callback(server.stop)
    return int(server.port)


def other_connections(stack: ExitStack, source: str) -> dict[str, Any]:
    """Start those of the slower servers whose connections a case names."""
    found: dict[str, Any] = {}
    for kind in ("postgres", "mysql"):
        if f'"{kind}_shop"' in source:
            found[f"{kind}_shop"] = stack.enter_context(database(kind))
    if '"moto"' in source:
        moto = ThreadedMotoServer(HOST, port := free_port(), verbose=False)
        moto.start()
        stack.callback(moto.stop)
        extra = {"endpoint_url": f"http://{HOST}:{port}", "region_name": "us-east-1"}
        found["moto"] = {"conn_type": "aws", "login": "made-up", "password": "made-up", "extra": extra}
    return found


@contextmanager
def services(source: str, work: Path) -> Iterator[dict[str, str]]:
    """Give the whole environment for a case. It has no credentials but made-up ones."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    key, certificate = work / "key.pem", work / "certificate.pem"
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=stub -addext subjectAltName=IP:{HOST}".split()
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    world = World({"masterAuth": {"clusterCaCertificate": base64.b64encode(certificate.read_bytes()).decode()}})
    with ExitStack() as stack:
        port = serve_stubs(stack, world, None)
        world.cluster |= {"endpoint": f"{HOST}:{serve_stubs(stack, world, tls)}", "selfLink": "link/cluster"}
        world.cluster["privateClusterConfig"] = {"privateEndpoint": world.cluster["endpoint"]}
        stub, login = f"http://{HOST}:{port}", {"login": "me", "password": "made-up"}
        kubeconfig = {
            "clusters": [{"name": "stub", "cluster": {"server": stub}}],
            "users": [{"name": "me", "user": {"token": "made-up"}}],
            "contexts": [{"name": "stub", "context": {"cluster": "stub", "user": "me"}}],
            "current-context": "stub",
        }
        (work / "kubeconfig").write_text(json.dumps(kubeconfig))
        account = {"type": "service_account", "project_id": "home", "client_email": "me@home.example"}
        account |= {"private_key": key.read_text(), "token_uri": f"{stub}/token"}
        for project in ("filed", "ambient"):
            (work / f"{project}.json").write_text(json.dumps(account | {"project_id": project}))
        (work / "pod-token").write_text("of-this-pod")
        mail_port = serve_mail(stack, world, tls_context=tls)
        ssl_port = serve_mail(stack, world, ssl_context=tls, auth_require_tls=False)
        mail = {"from_email": "flows@example.com", "disable_ssl": True}
        warehouse = {"account": "acme", "warehouse": "small", "database": "db", "host": HOST, "port": port}
        connections = other_connections(stack, source) | {
            "sqlite_shop": {"conn_type": "sqlite", "host": f"{work}/shop.db"},
            "google_cloud_default": {"conn_type": "google_cloud_platform", "extra": {"keyfile_dict": account}},
            "google_file": {"conn_type": "google_cloud_platform", "extra": {"key_path": f"{work}/filed.json"}},
            "google_ambient": {"conn_type": "google_cloud_platform"},
            "smtp_ssl": {"host": HOST, "port": ssl_port, **login, "extra": {"disable_tls": True}},
            "cluster": {"conn_type": "kubernetes", "extra": {"kube_config": json.dumps(kubeconfig), "namespace": "ns"}},
            "api": {"conn_type": "http", "host": HOST, "port": port, **login, "extra": {"X-Team": "a", "timeout": 60}},
            "smtp_default": {"host": HOST, "port": mail_port, **login, "extra": mail},
            "slack": {"conn_type": "slack", "password": "made-up", "extra": {"base_url": f"{stub}/slack/api/"}},
            "hook": {"conn_type": "slackwebhook", "host": f"{stub}/slack/hook", "password": "T0/B0"},
            "gone": {"conn_type": "slackwebhook", "password": f"{stub}/slack/hook/gone"},
            "registry": {"conn_type": "docker", "host": "registry.example", **login},
            "snow": {"conn_type": "snowflake", **login, "schema": "public", "extra": warehouse},
        }
        yield {
            **{f"AIRFLOW_CONN_{n.upper()}": c if isinstance(c, str) else json.dumps(c) for n, c in connections.items()},
            **{name: os.environ[name] for name in ("PATH", "PYTHONPATH", "PYTHONPYCACHEPREFIX") if name in os.environ},
            **QUIET,
            "HOME": str(work),
            "STUB": stub,
            "GOOGLE_APPLICATION_CREDENTIALS": str(work / "ambient.json"),
            "KUBERNETES_SERVICE_HOST": HOST,
            "KUBERNETES_SERVICE_PORT": world.cluster["endpoint"].rpartition(":")[2],
            "DOCKER_HOST": f"tcp://{HOST}:{port}",
            "SSL_CERT_FILE": str(certificate),
            # Airflow 2's own mail code takes only the login from the connection.
            "AIRFLOW__SMTP__SMTP_HOST": HOST,
            "AIRFLOW__SMTP__SMTP_PORT": str(mail_port),
            "AIRFLOW__SMTP__SMTP_MAIL_FROM": "flows@example.com",
        }
