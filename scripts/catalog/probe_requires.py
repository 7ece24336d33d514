"""Write the bounds that the installed Airflow's metadata sets on other libraries, to the file that is named."""

import json
import sys
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

OWN = ("apache-airflow", "apache-airflow-core", "apache-airflow-task-sdk")

bounds: dict[str, dict[str, str]] = {"floor": {}, "ceiling": {}}
for distribution in distributions():
    if canonicalize_name(distribution.name) not in OWN:
        continue
    for required in map(Requirement, distribution.requires or ()):
        name = canonicalize_name(required.name)
        if required.marker or name in OWN:  # of an extra, or of some Pythons only
            continue
        for clause in required.specifier:
            if clause.operator in (">=", ">"):
                bounds["floor"][name] = max(bounds["floor"].get(name, "0"), clause.version, key=Version)
            elif clause.operator == "<":
                bounds["ceiling"][name] = clause.version
Path(sys.argv[1]).write_text(json.dumps(bounds))
