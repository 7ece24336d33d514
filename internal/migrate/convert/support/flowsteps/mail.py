"""E-mail, through the server of an SMTP connection.

[smtp] in airflow.cfg is not read: put the server, the login and the extra from_email in the connection smtp_default.
OAuth is not supported. The mail about a failure gives the exception's type and a link, but not its text, and a
notifier with no subject or text sends ours, not Airflow's.
"""

from __future__ import annotations

import re
import smtplib
import ssl
from collections.abc import Iterable, Mapping, Sequence
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path
from typing import Any, ClassVar

from flowsteps.connections import Connection, get_connection, refuse_extras
from flowsteps.context import Context
from flowsteps.errors import FailStep
from flowsteps.notifiers import Notifier
from flowsteps.steps import Step

Addresses = str | Iterable[str] | None
STARTTLS_PORTS = (25, 587)


def addresses(given: Addresses) -> str:
    return ", ".join(filter(None, re.split(r"\s*[,;]\s*", given) if isinstance(given, str) else given or ()))


def connect(server: Connection) -> smtplib.SMTP:
    """The session is encrypted unless the extras disable_ssl and disable_tls are both set."""
    settings, trust = server.extra_dejson, ssl.create_default_context()
    refuse_extras(server.conn_id, settings, "access_token", "client_id")
    host, port, timeout = server.host or "", server.port or 0, int(settings.get("timeout", 30))
    if not settings.get("disable_ssl") and port not in STARTTLS_PORTS:
        return smtplib.SMTP_SSL(host, port, timeout=timeout, context=trust)
    session = smtplib.SMTP(host, port, timeout=timeout)
    if not (settings.get("disable_ssl") and settings.get("disable_tls")):
        session.starttls(context=trust)
    return session


def send_email(
    to: Addresses,
    subject: str,
    html_content: str,
    files: Sequence[str] | None = None,
    *,
    cc: Addresses = None,
    bcc: Addresses = None,
    conn_id: str | None = None,
    custom_headers: Mapping[str, Any] | None = None,
    from_email: str | None = None,
) -> None:
    server = get_connection(conn_id or "smtp_default")
    sender = from_email or server.extra_dejson.get("from_email")
    if not sender:
        raise FailStep(f"There is no sender: give the connection {server.conn_id} the extra from_email")
    message = EmailMessage()
    headers = {"From": sender, "To": addresses(to), "Cc": addresses(cc), "Bcc": addresses(bcc)}
    headers |= {"Subject": " ".join(subject.splitlines()), "Date": formatdate(localtime=True), **(custom_headers or {})}
    for name, value in headers.items():
        if value:
            message[name] = value
    message.set_content(html_content, subtype="html", cte="base64")
    for path in map(Path, files or ()):
        message.add_attachment(path.read_bytes(), maintype="application", subtype="octet-stream", filename=path.name)
    with connect(server) as session:
        if server.login and server.password:
            session.login(server.login, server.password)
        session.send_message(message)  # which leaves out the Bcc header


class EmailStep(Step):
    template_fields: Sequence[str] = (
        "to",
        "subject",
        "html_content",
        "from_email",
        "files",
        "cc",
        "bcc",
        "conn_id",
        "custom_headers",
    )
    template_ext: Sequence[str] = (".html",)
    fixed_arguments: ClassVar[Mapping[str, Any]] = {"mime_subtype": "mixed", "mime_charset": "utf-8"}

    def __init__(
        self,
        *,
        to: Addresses,
        subject: str,
        html_content: str,
        files: Sequence[str] | None = None,
        cc: Addresses = None,
        bcc: Addresses = None,
        from_email: str | None = None,
        conn_id: str | None = "smtp_default",
        custom_headers: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.to, self.cc, self.bcc, self.from_email = to, cc, bcc, from_email
        self.subject, self.html_content, self.files = subject, html_content, files or []
        self.conn_id, self.custom_headers = conn_id, custom_headers

    def execute(self, context: Context) -> None:
        send_email(
            self.to,
            self.subject,
            self.html_content,
            self.files,
            cc=self.cc,
            bcc=self.bcc,
            conn_id=self.conn_id,
            custom_headers=self.custom_headers,
            from_email=self.from_email,
        )


class EmailNotifier(Notifier):
    template_fields: Sequence[str] = ("to", "from_email", "subject", "html_content", "cc", "bcc", "smtp_conn_id")

    def __init__(
        self,
        to: Addresses,
        from_email: str | None = None,
        subject: str = "{{ ti.dag_id }}.{{ ti.task_id }} {{ ti.run_id }} [{{ ti.state }}]",
        html_content: str = '<a href="{{ ti.log_url | e }}">Log</a>',
        *,
        cc: Addresses = None,
        bcc: Addresses = None,
        smtp_conn_id: str = "smtp_default",
    ) -> None:
        self.to, self.cc, self.bcc, self.from_email = to, cc, bcc, from_email
        self.subject, self.html_content, self.smtp_conn_id = subject, html_content, smtp_conn_id

    def notify(self, context: Context) -> None:
        send_email(
            self.to,
            self.subject,
            self.html_content,
            cc=self.cc,
            bcc=self.bcc,
            conn_id=self.smtp_conn_id,
            from_email=self.from_email,
        )
