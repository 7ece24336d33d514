"""One web server that stands in for Kubernetes, Google Cloud, Docker, Slack and Snowflake, and notes what it is asked.

A pod or container acts out the last word of its command: `exit-N`, `pending` or `forever`.
Two pods are there from the start, as if an earlier try of their tasks had been cut off.
"""

import base64
import gzip
import hashlib
import json
import re
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

Answer = tuple[int, Any]
WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


def refusal(code: int, status: str = "NOT_FOUND") -> Answer:
    return code, {"error": {"code": code, "message": status, "status": status}}


def exit_status(words: Any) -> int:
    found = re.search(r"exit-(\d+)", str(words))
    return int(found[1]) if found else 0


def left_over(task_id: str) -> Any:
    labels = {"dag_id": "pods", "task_id": task_id, "run_id": "manual__2024-01-01T0000000000-701821d7a"}
    labels |= {"kubernetes_pod_operator": "True", "try_number": "0"}
    metadata = {"name": task_id, "namespace": "ns", "labels": labels}
    return {"metadata": metadata, "spec": {"containers": [{"name": "base"}]}}


@dataclass
class World:
    """What the services hold, and the requests that changed it."""

    cluster: dict[str, Any]
    seen: list[Any] = field(default_factory=list)
    pods: dict[str, Any] = field(
        default_factory=lambda: {name: left_over(name) for name in ("job_resumed", "job_redone")}
    )
    last: Any = None

    def routes(self) -> dict[str, Callable[..., Answer]]:
        return {
            r"/api/v1/namespaces/[^/]+/pods/?([^/]*)/?(\w*)": self.kubernetes,
            r"/v1/projects/[^/]+/locations/[^/]+/clusters/.*": lambda *_: (200, self.cluster),
            r"/v1\.\d+/(.*)": self.docker,
            r"/(?:session|queries)/v1/(.*)": self.snowflake,
            r"/web/(.*)": lambda method, query, body, name: (int(name) if name.isdigit() else 200, {"items": [1, 2]}),
            r"/slack/api/.*": lambda method, query, body: (200, {"ok": body["channel"] != "#missing"}),
            r"/slack/hook/(.*)": lambda method, query, body, name: (404 if name == "gone" else 200, b"ok"),
            r"/token": lambda *_: (200, {"access_token": "made-up", "expires_in": 3600}),
            r".*:generateAccessToken": lambda *_: (200, {"accessToken": "acted", "expireTime": "2099-01-01T00:00:00Z"}),
            r"/session|/telemetry/send": lambda *_: (200, {"success": True}),
        }

    def kubernetes(self, method: str, query: Any, body: Any, name: str, part: str) -> Answer:
        if method == "POST":
            self.pods[body["metadata"]["name"]] = body
            return 201, body
        if not name:
            wanted = re.findall(r"([\w./-]+)(!?)=([\w.-]*)", query["labelSelector"])
            pods = [
                self.with_status(pod)
                for pod in self.pods.values()
                if all((pod["metadata"]["labels"].get(key) == value) != bool(no) for key, no, value in wanted)
            ]
            return 200, {"items": pods}
        if name not in self.pods:
            return 404, {}
        if part == "log":
            return 200, b"2024-01-01T00:00:00Z working\n"
        if method == "PATCH":
            self.pods[name]["metadata"]["labels"].update(body["metadata"].get("labels", {}))
        return 200, self.with_status(self.pods.pop(name) if method == "DELETE" else self.pods[name])

    def with_status(self, pod: Any) -> Any:
        main, *others = pod["spec"]["containers"]
        words = main.get("args") or ()
        code = exit_status(words)
        state: Any = {"terminated": {"exitCode": code, "finishedAt": "2024-01-01T00:00:01Z"}}
        phase = "Failed" if code else "Succeeded"
        if "pending" in words or "forever" in words:
            phase, state = ("Pending", {"waiting": {}}) if "pending" in words else ("Running", {"running": {}})
        states: dict[str, Any] = {main["name"]: state} | {other["name"]: {"running": {}} for other in others}
        common = {"image": "", "imageID": "", "ready": True, "restartCount": 0}
        statuses = [common | {"name": name, "state": state} for name, state in states.items()]
        return pod | {"status": {"phase": phase, "containerStatuses": statuses}}

    def docker(self, method: str, query: Any, body: Any, path: str) -> Answer:
        if path == "containers/create":
            self.last = body
        if path.endswith("/attach"):
            return 200, b"".join(struct.pack(">BxxxL", 1, len(part)) + part for part in (b"one\nt", b"wo \n"))
        if path == "images/json":
            return 200, [] if "absent" in str(query) else [{"Id": "image"}]
        if path == "_ping":
            return 200, b"OK"
        return 200, {"Id": "box", "Config": {"Tty": False}, "StatusCode": exit_status(self.last), "status": "done"}

    def snowflake(self, method: str, query: Any, body: Any, kind: str) -> Answer:
        column = {"name": "N", "type": "text", "length": 9, "precision": 0, "scale": 0, "nullable": True}
        rows = {"rowtype": [column], "rowset": [[body.get("sqlText")]], "total": 1, "queryResultFormat": "json"}
        session = {"token": "t", "masterToken": "m", "sessionId": 1, "parameters": [], "sessionInfo": {}}
        return 200, {"success": True, "data": session if kind == "login-request" else rows | {"queryId": "q"}}


class Handler(BaseHTTPRequestHandler):
    world: World

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def read_body(self) -> Any:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        text = (gzip.decompress(raw) if self.headers.get("Content-Encoding") == "gzip" else raw).decode()
        return json.loads(text) if text.startswith(("{", "[")) else text

    def do_GET(self) -> None:
        url, body = urlsplit(self.path), self.read_body()
        path, query = unquote(url.path), dict(parse_qsl(url.query))
        if path == "/seen":
            seen, self.world.seen = self.world.seen, []
            return self.reply(200, seen)
        if path.endswith("/exec"):
            return self.execute(b'{"rows": 3}' if "return.json" in unquote(url.query) else b"")
        self.note(path, query, body)
        for pattern, answer in self.world.routes().items():
            if found := re.fullmatch(pattern, path):
                return self.reply(*answer(self.command, query, body, *found.groups()))
        return self.reply(*refusal(404))

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def note(self, path: str, query: Any, body: Any) -> None:
        """Reads change nothing, and Airflow makes many more, so only those of plain HTTP are noted."""
        login = self.headers.get("Authorization", "")
        if path.endswith("/login-request"):
            body = {name: body["data"].get(name) for name in ("ACCOUNT_NAME", "LOGIN_NAME", "PASSWORD")} | {
                "tag": body["data"]["SESSION_PARAMETERS"].get("QUERY_TAG")
            }
        elif path.endswith("/query-request"):
            body = body["sqlText"]
        elif path in ("/token", "/session", "/telemetry/send") or (self.command == "GET" and "/web/" not in path):
            return
        headers = {name: self.headers.get(name) for name in ("X-Team", "Content-Type") if "/web/" in path}
        request = {"to": f"{self.command} {path}", "query": query, "body": body, "headers": headers}
        self.world.seen.append(request | {"login": "signed" if login.count(".") == 2 else login})

    def reply(self, status: int, content: Any) -> None:
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if isinstance(content, bytes) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if "/attach" in self.path:
            time.sleep(1)  # Docker's client reads the socket itself, and misses what arrived with the headers.
        self.wfile.write(data)

    def execute(self, output: bytes) -> None:
        """Answer `kubectl exec`: a WebSocket on which the first byte of a message is its channel."""
        proof = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_SALT).encode()).digest()
        self.protocol_version = "HTTP/1.1"
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(proof).decode())
        self.send_header("Sec-WebSocket-Protocol", "v4.channel.k8s.io")
        self.end_headers()
        if not output:
            self.world.seen.append({"to": "the sidecar"})
        time.sleep(0.5)
        self.wfile.write(bytes([0x82, len(output) + 1, 1]) + output + b"\x88\x00")
        time.sleep(0.5)
