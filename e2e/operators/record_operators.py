#!/usr/bin/env python3
"""Record what Airflow's own operators do in some cases.

    record_operators.py CASE...

Run it in the environment that .ci/steps/46-operators makes, with scripts/ on PYTHONPATH.
It installs the Airflow and the providers that each case needs.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import toolbox
from services import services

HERE = Path(__file__).resolve().parent
DAGS, RECORDINGS = HERE / "testdata" / "dags", HERE / "testdata" / "recordings"

P = "apache-airflow-providers-"
AIRFLOW_2 = "--exclude-newer 2026-03-25 apache-airflow==2.11.2"
# A case that is not named here is recorded with the providers of Airflow 2.11.
ENVIRONMENTS = {
    "": f"{AIRFLOW_2} {P}google==20.0.0 {P}amazon==9.23.0 {P}cncf-kubernetes==10.14.0 {P}docker==4.5.3 "
    f"{P}postgres {P}snowflake {P}sqlite pandas<2.2",
    "mysql": f"{AIRFLOW_2} {P}mysql==5.7.4 pymysql",
    "messages": f"apache-airflow==3.3.2 {P}http==6.4.1 {P}slack==9.11.1 {P}smtp==3.2.2",
    "removed": f"{AIRFLOW_2} {P}google==10.26.0 {P}http==4.13.3 {P}snowflake==5.8.1 {P}postgres==5.14.0 "
    f"{P}sqlite==3.9.1 {P}slack==7.3.2 {P}cncf-kubernetes<10",
    "pods_2021": f"--exclude-newer 2022-01-01 apache-airflow==2.2.3 {P}cncf-kubernetes==3.0.0",
}

# What differs from run to run.
VARYING = {
    r"secretvol[0-9a-f-]{36}": "secretvol",
    r"_[0-9a-f]{32}": "_RANDOM",
    r"(/pods/|\"(?:pod_)?name\": \")(job-[a-z-]*?)-[a-z0-9]{8}\b": r"\1\2-RANDOM",
    r"/tmp/(airflow|flow)tmp\w+": "FOLDER",
    r"autocommit=[Tt]rue": "autocommit=true",
    r"autocommit=[Ff]alse": "autocommit=false",
    r"={15}\d+==": "BOUNDARY",
}
# Ids of requests, Airflow's marks of its own version, and the XComs behind the links on its pages.
LEFT_OUT = re.compile(
    r"request_?(Id|id|guid)|prettyPrint|\$?alt|airflow[_-]version|airflow_kpo_in_cluster"
    r"|kubernetes_(pod|cluster)_conf"
)


def pruned(value: Any) -> Any:
    """Drop what is left out, and empty fields, which these services read as missing ones."""
    if isinstance(value, list):
        # How often a token is fetched is up to the client.
        again = [i for i in range(1, len(value)) if value[i] == value[i - 1] and "generateAccessToken" in str(value[i])]
        return [pruned(item) for i, item in enumerate(value) if i not in again]
    if not isinstance(value, dict):
        return value
    fields = {name: item if name == "output" else pruned(item) for name, item in value.items()}
    return {
        name: item for name, item in fields.items() if not LEFT_OUT.fullmatch(name) and item not in (None, "", [], {})
    }


def observe(python: str, file: Path, work: Path) -> Any:
    """Run a DAG file or a converted one against fresh services. Its log goes to standard output."""
    (work / "note.txt").write_text("1\tone\n")
    with services(file.read_text(), work) as env:
        subprocess.run([python, HERE / "drive.py", file, work / "did.json"], env=env, cwd=work, check=True)
    return normalised((work / "did.json").read_text())


def normalised(text: str) -> Any:
    for pattern, replacement in VARYING.items():
        text = re.sub(pattern, replacement, text)
    return pruned(json.loads(text))


def python_for(case: str) -> str:
    name = case if case in ENVIRONMENTS else ""
    release = "3.9" if name == "pods_2021" else toolbox.PYTHONS
    return str(toolbox.venv(f"providers-{name}", *ENVIRONMENTS[name].split(), python=release) / "bin" / "python")


def main(*cases: str) -> None:
    for case in cases:
        with tempfile.TemporaryDirectory() as work:
            did = observe(python_for(case), DAGS / f"{case}.py", Path(work))
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(task)}" for name, task in did["tasks"].items())
        path = RECORDINGS / f"{case}.airflow{did['versions']['apache-airflow'][0]}.json"
        path.write_text(f'{{"versions": {json.dumps(did["versions"])}, "tasks": {{\n{lines}\n}}}}\n')


if __name__ == "__main__":
    main(*sys.argv[1:])
