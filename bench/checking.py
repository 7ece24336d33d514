"""check beside ruff, in CPU time: with an empty cache, a full one and after an edit; and the language server."""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cost import RUNS, Cost, measure, median, ruff
from row import Row

TARGETS = {"cold": "≤ 1.5", "warm": "≤ 0.5", "after an edit": "≤ 1", "ruff with its own cache": ""}
EDITS = 1000


def copy(repository: Path, scratch: Path) -> Path:
    folder = scratch / "edited" / repository.name
    shutil.copytree(repository, folder, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    (folder / ".git").mkdir()
    return folder


def dag_files(binary: Path, folder: Path, count: int) -> list[Path]:
    """Files that make DAGs, evenly spread over all of them."""
    graphs = subprocess.run([binary, "graph", "--json", folder], capture_output=True, check=False)
    files = sorted({dag["file"] for dag in json.loads(graphs.stdout)["dags"]})
    return [folder / files[(2 * n + 1) * len(files) // (2 * count)] for n in range(count)]


def runs(binary: Path, folder: Path, scratch: Path) -> dict[str, Cost]:
    costs = defaultdict(list)
    cached = ruff("--select", "AIR", "--cache-dir", scratch / "ruff-cache", folder)
    measure(cached)
    for n, file in enumerate(dag_files(binary, folder, RUNS)):
        env = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache" / folder.name / str(n))}
        costs["ruff"].append(measure(ruff("--select", "AIR", "--no-cache", folder)))
        costs["ruff with its own cache"].append(measure(cached))
        for state in ("cold", "warm"):
            costs[state].append(measure([binary, "check", folder], env))
        file.write_bytes(file.read_bytes() + b"\nEDITED = True\n")
        costs["after an edit"].append(measure([binary, "check", folder], env))
    return {state: median(each) for state, each in costs.items()}


class Editor:
    def __init__(self, binary: Path, folder: Path, scratch: Path) -> None:
        env = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache" / "editor")}
        self.server = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self.send("initialize", {"rootUri": folder.as_uri()}, id=1)

    def send(self, method: str, params: dict[str, Any], **more: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def type(self, file: Path, name: str) -> float:
        """Adds a function that uses an undefined name, and returns the milliseconds until that is reported."""
        assert self.server.stdout
        text = f"{file.read_text()}\ndef unused():\n    return {name}\n"
        began = time.perf_counter()
        self.send(
            "textDocument/didChange", {"textDocument": {"uri": file.as_uri()}, "contentChanges": [{"text": text}]}
        )
        while True:
            length = int(self.server.stdout.readline().split()[1])
            while self.server.stdout.readline().strip():
                pass
            if f"{name} is not defined".encode() in self.server.stdout.read(length):
                return (time.perf_counter() - began) * 1000

    def mebibytes(self) -> float:
        return int(Path(f"/proc/{self.server.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def editing(binary: Path, folder: Path, scratch: Path) -> Iterator[Row]:
    name = folder.name.replace("+", "/")
    editor, files = Editor(binary, folder, scratch), dag_files(binary, folder, 10)
    waits, sizes, lints = [], [], []
    try:
        for n in range(EDITS):
            waits.append(editor.type(files[n * len(files) // EDITS], f"missing_{n}"))
            sizes.append(editor.mebibytes())
            if n % 100 == 0:
                lints.append(measure(ruff("--select", "AIR", "--no-cache", folder)))
    finally:
        editor.server.kill()
        editor.server.wait()
    wait, lint = statistics.median(waits), median(lints).wall_ms
    yield Row(
        f"`lsp`, from an edit to its finding, against ruff: {name}",
        f"{wait:.0f} ms",
        f"{lint:.0f} ms",
        wait / lint,
        "≤ 1",
    )
    early, late = statistics.median(sizes[100:200]), statistics.median(sizes[-100:])
    yield Row(
        f"`lsp`, memory after {EDITS:,} edits against 200", f"{late:.0f} MiB", f"{early:.0f} MiB", late / early, "≤ 1.1"
    )


def rows(binary: Path, scratch: Path, repositories: Sequence[Path]) -> Iterator[Row]:
    def compared(name: str, cpu: dict[str, float]) -> Iterator[Row]:
        for state, target in TARGETS.items():
            measured = state if state.startswith("ruff") else f"`check`, {state}"
            yield Row(
                f"{measured}: {name}",
                f"{cpu[state]:,.0f} ms",
                f"{cpu['ruff']:,.0f} ms",
                cpu[state] / cpu["ruff"],
                target,
            )

    total: dict[str, float] = defaultdict(float)
    cold: dict[Path, float] = {}
    for repository in repositories:
        folder = copy(repository, scratch)
        cpu = {state: cost.cpu_ms for state, cost in runs(binary, folder, scratch).items()}
        yield from compared(folder.name.replace("+", "/"), cpu)
        cold[folder] = cpu["cold"]
        for state, ms in cpu.items():
            total[state] += ms
    if repositories:
        yield from compared(f"the sum of {len(repositories)} repositories", total)
        yield from editing(binary, max(cold, key=cold.__getitem__), scratch)
