#!/usr/bin/env python3
"""Rebuild the tables in internal/catalog from real installations of Airflow.

Each snapshot is an Airflow release with the providers of its day. It is
installed under $DAGWRIGHT_TOOLS (default .tools/) and described by probe.py,
the other probes beside it, and a task that it runs (probe_run.py). The snapshots are then merged, and
each fact keeps the first and last release that had it. Needs uv, and Python 3.9 and 3.11 where uv can find them.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
OUTPUT = CHECKOUT / "internal" / "catalog"

Record = dict[str, Any]


@dataclass(frozen=True)
class Snapshot:
    airflow: str
    day: str
    python: str
    new_providers: str = ""


SNAPSHOTS = (
    Snapshot(
        "2.2.3",
        "2022-01-20",
        "3.9",
        """airbyte amazon apache-beam apache-druid apache-hdfs apache-hive apache-livy apache-spark
        cncf-kubernetes databricks datadog discord docker elasticsearch ftp google grpc http imap jdbc
        jenkins microsoft-azure microsoft-mssql microsoft-psrp microsoft-winrm mongo mysql neo4j odbc
        opsgenie oracle pagerduty papermill postgres presto redis salesforce samba sftp slack snowflake
        sqlite ssh tableau telegram trino vertica""",
    ),
    Snapshot("2.5.1", "2023-01-30", "3.9", "atlassian-jira common-sql dbt-cloud github"),
    Snapshot("2.7.3", "2023-11-20", "3.11", "apache-flink apache-kafka openai smtp weaviate"),
    Snapshot("2.10.2", "2024-10-20", "3.11", "common-compat common-io"),
    Snapshot("2.11.0", "2025-06-10", "3.11", "standard"),
    Snapshot("3.0.2", "2025-06-25", "3.11"),
    Snapshot("3.1.3", "2025-12-01", "3.11"),
    Snapshot("3.3.2", "2026-12-31", "3.11"),
)
LAST_OF_2 = [s.airflow for s in SNAPSHOTS if s.airflow.startswith("2.")][-1]


def install(snapshot: Snapshot, providers: list[str]) -> Path:
    """Return the snapshot's Python. Providers come without their vendors' libraries."""
    home = Path(os.environ.get("DAGWRIGHT_TOOLS", CHECKOUT / ".tools")) / f"catalog-{snapshot.airflow}"
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        subprocess.run(["uv", "venv", "-q", "--clear", "--python", snapshot.python, home], check=True)
        pip = ["uv", "pip", "install", "-q", "--python", str(python), "--exclude-newer", snapshot.day]
        extras = ["setuptools", "aiohttp", "wtforms!=3.2.0"]  # that release breaks Airflow's migrations
        subprocess.run([*pip, f"apache-airflow=={snapshot.airflow}", *extras], check=True)
        subprocess.run([*pip, "--no-deps", *(f"apache-airflow-providers-{p}" for p in providers)], check=True)
        (home / "installed").touch()
    return python


def environment(home: str) -> dict[str, str]:
    return {"HOME": home, "AIRFLOW_HOME": home, "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False"}


def probe(python: Path, script: str = "probe.py", question: Record | None = None) -> Record:
    with tempfile.TemporaryDirectory() as home:
        out, asked = Path(home, "probe.json"), Path(home, "asked.json")
        asked.write_text(json.dumps(question))
        command = [python, HERE / script, out, *([asked] if question else [])]
        subprocess.run(command, env=environment(home), cwd=home, check=True, stdout=subprocess.DEVNULL)
        found: Record = json.loads(out.read_text())
        return found


def probe_run(python: Path, release: str) -> dict[str, dict[str, str]]:
    with tempfile.TemporaryDirectory() as home:
        out = Path(home, "probe.json")
        Path(home, "dags").mkdir()
        shutil.copy(HERE / "probe_run.py", Path(home, "dags"))
        Path(home, "airflow.cfg").write_text("[core]\nload_examples = False\n")
        env = {**environment(home), "PROBE_OUTPUT": str(out)}
        setup = [["db", "upgrade"]] if release.startswith("2.") else [["db", "migrate"], ["dags", "reserialize"]]
        for command in (*setup, ["tasks", "test", "probe", "describe", "2024-01-02"]):
            done = subprocess.run(
                [python, "-m", "airflow", *command], env=env, cwd=home, capture_output=True, text=True
            )
        if not out.exists():
            raise SystemExit(done.stdout + done.stderr)
        found: dict[str, dict[str, str]] = json.loads(out.read_text())
        return found


def minor(release: str) -> str:
    return release.rpartition(".")[0]


def lifetime(releases: Iterable[str]) -> str:
    """Write the first and last of some releases as FIRST-LAST, without an end that is the oldest or newest snapshot."""
    every = [snapshot.airflow for snapshot in SNAPSHOTS]
    had = sorted(releases, key=every.index)
    return f"{minor(had[0]) if had[0] != every[0] else ''}-{minor(had[-1]) if had[-1] != every[-1] else ''}"


def facts(runs: dict[str, dict[str, dict[str, str]]]) -> Iterable[list[str]]:
    """Yield a row for each value that each fact has had. A default is kept only if it has changed."""
    had: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for release, run in runs.items():
        for kind, values in run.items():
            for name, value in values.items():
                had[kind, name][value].append(release)
    for (kind, name), history in had.items():
        if kind == "context":  # one row for each key: "always" if any release gives it to every task
            # One that is still declared, but no longer given, has ended.
            last = history["always"][-1] if "always" in history else SNAPSHOTS[-1].airflow
            until = list(runs)[: list(runs).index(last) + 1]
            history = {min(history): [r for releases in history.values() for r in releases if r in until]}
        if kind != "default" or len(history) > 1:
            for value, releases in history.items():
                yield [f"{kind} {short(name)}", lifetime(releases), value]


def name_facts(pythons: dict[str, Path], modules: set[str]) -> Iterable[list[str]]:
    """Yield a row for each name of Airflow 2 that the newest release has elsewhere, or lacks in one of its modules."""
    had: dict[str, list[str]] = defaultdict(list)
    origins: dict[str, str] = {}
    answers = []
    for release, python in pythons.items():
        if release.startswith("2."):
            present = probe(python, "probe_names.py")
            origins |= present
        else:
            answers.append(probe(python, "probe_names.py", origins))
            present = answers[-1]["present"]
        for path in present:
            had[path].append(release)
    for path, home in answers[-1]["homes"].items():
        is_gone = had[path][-1] != SNAPSHOTS[-1].airflow
        if not is_gone and answers[-2]["homes"][path] != home:
            continue  # moving what still works would tie the user's code to the newest release
        # What a module only passed on is of interest if it is one of the names that DAGs use.
        is_own = origins[path] == path or path.count(".") <= 2 or home.rpartition(".")[0] == "airflow.sdk"
        if is_own and (home or (is_gone and path.rpartition(".")[0] in modules)):
            yield [f"name {path}", lifetime(had[path]), short(home)]


def library_facts(pythons: dict[str, Path]) -> Iterable[list[str]]:
    """Yield the least release of each library that the newest Airflow takes, and those that Airflow 2 stayed below."""
    for kind, release in ("floor", SNAPSHOTS[-1].airflow), ("ceiling", LAST_OF_2):
        for name, version in probe(pythons[release], "probe_requires.py")[kind].items():
            yield [f"{kind} {name}", lifetime([release]), version]


def asset_facts(pythons: dict[str, Path]) -> Iterable[list[str]]:
    """Yield the shapes of URI that the newest Airflow's providers take for each scheme."""
    release = SNAPSHOTS[-1].airflow
    for scheme, shapes in probe(pythons[release], "probe_assets.py").items():
        yield [f"scheme {scheme}", lifetime([release]), join(shapes)]


def option_facts(pythons: dict[str, Path]) -> Iterable[list[str]]:
    """Yield the options that code could read on Airflow 2 and no longer can, with their new names, if any."""
    old = probe(pythons[LAST_OF_2], "probe_options.py")
    new = probe(pythons[SNAPSHOTS[-1].airflow], "probe_options.py")
    for name, now in old.items():
        if name not in new and not now.startswith("fab."):  # that provider is no longer installed with Airflow
            yield [f"option {name}", "-" + minor(LAST_OF_2), now if now in new else ""]


def bare(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def short(dotted: str) -> str:
    """Abbreviate a module as internal/catalog expands it."""
    return dotted.replace("airflow.providers.", "~", 1) if dotted.startswith("airflow.providers.") else dotted


def join(names: Iterable[str]) -> str:
    return ",".join(sorted(set(names)))


def merge(probes: list[Record]) -> tuple[dict[str, str], dict[str, list[Record]]]:
    """Return each import path's newest class, and each class's versions, oldest first."""
    target: dict[str, str] = {}
    for found in probes:
        target.update(found["paths"])

    def newest(name: str) -> str:
        moved = target.get(name, name)
        return moved if bare(moved) == bare(name) else name

    versions: dict[str, list[Record]] = defaultdict(list)
    for found in probes:
        for name, record in found["classes"].items():
            versions[newest(name)].append({**record, "release": found["airflow"]})
    # A class that was renamed, or folded into another, answers to the arguments that it once took.
    for found in probes:
        for path, name in found["paths"].items():
            if newest(name) != newest(target[path]) and bare(name) == bare(path):
                versions[newest(target[path])].insert(0, {**found["classes"][name], "release": found["airflow"]})
    return {path: newest(name) for path, name in target.items()}, versions


def rows(probes: list[Record]) -> Iterable[list[str]]:
    target, versions = merge(probes)
    shared = {p for record in versions[target["airflow.models.baseoperator.BaseOperator"]] for p in record["params"]}
    offered: dict[str, set[str]] = defaultdict(set)
    for found in probes:
        for path in (*found["paths"], *found["classes"]):
            offered[path].add(found["airflow"])
    modules: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for path, name in (*target.items(), *((name, name) for name in target.values())):
        module = path.rpartition(".")[0]
        modules[bare(path), name][module] = f"{short(module)}={lifetime(offered[path])}"

    for (exported, name), homes in modules.items():
        if exported != bare(name):
            yield [exported, join(homes.values()), "=" + short(name)]
            continue
        home, last = homes.pop(name.rpartition(".")[0]), versions[name][-1]
        span = lifetime(v["release"] for v in versions[name])
        row = [exported, ",".join([home, *sorted(homes.values())]), last["kind"], span]
        if "params" in last:
            every = [v for v in versions[name] if "params" in v]
            params = {p for v in every for p in v["params"]}
            current = set(last["params"])

            def history(key: str, every: list[Record] = every) -> set[str]:
                return {p for v in every for p in v[key]}

            named = params if exported == "BaseOperator" else params - shared
            spans = {p: lifetime(v["release"] for v in every if p in v["params"]) for p in named}
            feeds = set(last["feeds"]) | (history("feeds") - current)
            converted = {p for v in every for p in set(v["converted"]) - set(v["feeds"])}
            row += [
                join(history("flags") - {"defers"} | set(last["flags"])),
                ",".join(last["bases"]),
                join(spans),
                join(set.intersection(*(set(v["required"]) for v in every))),
                join(feeds),
                join((history("feeds") | history("template_fields")) - feeds | converted),
                join(last["template_ext"]),
                join(f"{k}={v}" for k, v in last["defaults"].items()),
                join(f"{p}={own}" for p, own in spans.items() if own != span),
            ]
        yield row


def settled(history: Iterable[dict[str, str]]) -> dict[str, str]:
    """Keep each default on which all releases agree, and put "?" for the others."""
    values: dict[str, set[str]] = defaultdict(set)
    for defaults in history:
        for name, value in defaults.items():
            values[name].add(value)
    return {name: min(seen) if len(seen) == 1 else "?" for name, seen in values.items()}


def default_rows(probes: list[Record]) -> Iterable[list[str]]:
    """Yield each class's defaults, less those that are BaseOperator's, or else None."""
    target, versions = merge(probes)
    base = target["airflow.models.baseoperator.BaseOperator"]
    of_class = {name: settled(v.get("literals", {}) for v in history) for name, history in versions.items()}
    for name, defaults in {**of_class, "airflow.DAG": settled(found["dag"] for found in probes)}.items():
        usual = {} if name in (base, "airflow.DAG") else of_class[base]
        if unusual := [
            f"{keyword}={value}" for keyword, value in defaults.items() if value != usual.get(keyword, "None")
        ]:
            yield [short(name), join(unusual)]


def main() -> None:
    providers: list[str] = []
    probes, runs, pythons = [], {}, {}
    for snapshot in SNAPSHOTS:
        providers += snapshot.new_providers.split()
        python = pythons[snapshot.airflow] = install(snapshot, providers)
        probes.append(probe(python))
        runs[snapshot.airflow] = probe_run(python, snapshot.airflow)
        failed = probes[-1]["failed"]
        print(f"Airflow {snapshot.airflow}: {len(probes[-1]['classes'])} classes; {len(failed)} modules failed")
        for module, error in failed.items():
            print(f"  {module}: {error}")
    write("classes.tsv", rows(probes))
    write("defaults.tsv", default_rows(probes))
    modules = {module for release, run in runs.items() if not release.startswith("2.") for module in run["module"]}
    probed = [*name_facts(pythons, modules), *library_facts(pythons), *option_facts(pythons), *asset_facts(pythons)]
    write("facts.tsv", [*facts(runs), *probed])


def write(name: str, table: Iterable[list[str]]) -> None:
    releases = ", ".join(s.airflow for s in SNAPSHOTS)
    header = f"# Generated by scripts/catalog/generate.py from Airflow {releases}. DO NOT EDIT."
    lines = sorted("\t".join(row).rstrip("\t") for row in table)
    (OUTPUT / name).write_text("\n".join([header, *lines]) + "\n")


if __name__ == "__main__":
    main()
