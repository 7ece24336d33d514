"""graph, upgrade and convert beside ruff and DagBag, and with check beside themselves at ten times the size."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import airflow_up
import generated
from cost import Command, Cost, measure, medians, ruff
from row import Row

FILES = 300
# This runs the files, so it is given only those that we generate.
LOAD = """import sys
sys.path.append(sys.argv[1])
from airflow.models import DagBag
bag = DagBag(sys.argv[1])
assert len(bag.dags) == int(sys.argv[2]) and not bag.import_errors
"""


def times(measure: str, ours: Cost, theirs: Cost, target: str) -> Row:
    return Row(measure, str(ours), str(theirs), ours.wall_ms / theirs.wall_ms, target)


def commands(binary: Path, folder: Path, scratch: Path) -> dict[str, Command]:
    out = scratch / f"flows-{abs(hash(folder))}-ROUND"
    return {
        "graph": [binary, "graph", "--json", folder],
        "check": [binary, "check", "--no-cache", folder],
        "upgrade": [binary, "upgrade", "--dry-run", folder],
        "convert": [binary, "convert", "--json", folder, "--out", out],
    }


def compare(name: str, ours: dict[str, Command], folder: Path) -> Iterator[Row]:
    theirs, graph = medians(ruff("--no-cache", "--select", "AIR", folder), ours["graph"])
    yield times(f"`graph` against ruff: {name}", graph, theirs, "≤ 1.5")
    fixes = ruff("--no-cache", "--select", "AIR3", "--preview", "--unsafe-fixes", "--diff", folder)
    theirs, upgrade = medians(fixes, ours["upgrade"])
    yield times(f"`upgrade` against ruff's fixes: {name}", upgrade, theirs, "")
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
        yield Row(f"`{name}`: {size}", sides[0], sides[1], growth, "≤ 11")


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
