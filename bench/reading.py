"""graph, check and convert, beside ruff and Airflow's DagBag, and beside themselves at ten times the size."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import airflow_up
import generated
import toolbox
from row import Row

RUNS = 11
FILES = 300
# This runs the files, so it is given only those that we generate.
LOAD = """import sys
sys.path.append(sys.argv[1])
from airflow.models import DagBag
bag = DagBag(sys.argv[1])
assert len(bag.dags) == int(sys.argv[2]) and not bag.import_errors
"""

Command = Sequence[str | Path]


@dataclass
class Cost:
    wall_ms: float
    cpu_ms: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.wall_ms:,.0f} ms ({self.cpu_ms:,.0f} of CPU)"


def measure(command: Command, env: Mapping[str, str] | None = None) -> Cost:
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=env)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - began
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{command} ended with status {child.returncode}")
    return Cost(wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000, usage.ru_maxrss / 1024)


def medians(*commands: Command) -> list[Cost]:
    """Measure the commands in turns, so that they share whatever else the machine is doing. ROUND is replaced."""
    rounds = [[measure([str(word).replace("ROUND", str(n)) for word in c]) for c in commands] for n in range(RUNS)]
    return [
        Cost(*(statistics.median(getattr(cost, field) for cost in costs) for field in vars(costs[0])))
        for costs in zip(*rounds, strict=True)
    ]


def times(measure: str, ours: Cost, theirs: Cost, target: str) -> Row:
    return Row(measure, str(ours), str(theirs), ours.wall_ms / theirs.wall_ms, target)


def commands(binary: Path, folder: Path, scratch: Path) -> dict[str, Command]:
    out = scratch / f"flows-{abs(hash(folder))}-ROUND"
    return {
        "graph": [binary, "graph", "--json", folder],
        "check": [binary, "check", "--fail-on", "never", folder],
        "convert": [binary, "convert", "--json", folder, "--out", out],
    }


def compare(name: str, ours: dict[str, Command], folder: Path) -> Iterator[Row]:
    ruff = toolbox.venv("ruff", "ruff==0.17.8") / "bin" / "ruff"
    lint: Command = [ruff, "check", "--no-cache", "--isolated", "--exit-zero", "--select", "AIR", folder]
    theirs, graph, check = medians(lint, ours["graph"], ours["check"])
    yield times(f"`check` against ruff: {name}", check, theirs, "≤ 1")
    yield times(f"`graph` against ruff: {name}", graph, theirs, "≤ 1.5")
    # Apart, since the disk is still busy with one round's files during the next.
    graph, convert = medians(ours["graph"], ours["convert"])
    yield times(f"`convert` against `graph`: {name}", convert, graph, "≤ 5")


def against_dagbag(graph: Command, folder: Path, files: int, scratch: Path) -> Row:
    env = {"HOME": str(scratch), "AIRFLOW_HOME": str(scratch), "AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    env |= {"DO_NOT_TRACK": "1", "SCARF_ANALYTICS": "false"}
    python = airflow_up.install(airflow_up.RELEASES["3"]) / "bin" / "python"
    load: Command = [python, "-c", LOAD, folder, str(files)]
    measure(load, env)  # writes bytecode
    theirs, (ours,) = measure(load, env), medians(graph)
    name = f"`graph` against DagBag: {files:,} generated files"
    return Row(name, str(ours), str(theirs), theirs.wall_ms / ours.wall_ms, "≥ 50")


def scaling(size: str, small: dict[str, Command], large: dict[str, Command]) -> Iterator[Row]:
    for name in small:
        before, after = medians(small[name], large[name])
        sides = [f"{cost.wall_ms:,.0f} ms, {cost.mebibytes:.0f} MiB" for cost in (after, before)]
        growth = max(after.wall_ms / before.wall_ms, after.mebibytes / before.mebibytes)
        yield Row(f"`{name}`: {size}", sides[0], sides[1], growth, "≤ 12")


def rows(binary: Path, scratch: Path, repositories: Sequence[Path]) -> Iterator[Row]:
    for folder in repositories:
        yield from compare(folder.name.replace("+", "/"), commands(binary, folder, scratch), folder)

    by_files = []
    for files in (FILES, 10 * FILES):
        folder = generated.repository(scratch / f"files-{files}", files=files)
        by_files.append(commands(binary, folder, scratch))
        yield from compare(f"{files:,} generated files", by_files[-1], folder)
        yield against_dagbag(by_files[-1]["graph"], folder, files, scratch)
    yield from scaling(f"{10 * FILES:,} files against {FILES}", *by_files)

    by_tasks = [commands(binary, generated.repository(scratch / f"tasks-{n}", tasks=n), scratch) for n in (1000, 10000)]
    yield from scaling("a DAG of 10,000 tasks against 1,000", *by_tasks)
