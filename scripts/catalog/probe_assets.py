"""Write, for each scheme that a provider checks, the shapes of asset URI that it takes, to the file that is named.

A shape is the number of parts in the path, after "h" if there is a host.
"""

import json
import sys
from pathlib import Path

from airflow.sdk import Asset
from airflow.sdk.providers_manager_runtime import ProvidersManagerTaskRuntime

MOST_PARTS = 5


def is_taken(uri: str) -> bool:
    try:
        Asset(name="probe", uri=uri)
    except ValueError:
        return False
    return True


shapes: dict[str, list[str]] = {}
for scheme in ProvidersManagerTaskRuntime().asset_uri_handlers:
    uris = {
        f"{host}{parts}": f"{scheme}://{host}{'/p' * parts}" for host in ("", "h") for parts in range(MOST_PARTS + 1)
    }
    taken = [shape for shape, uri in uris.items() if is_taken(uri)]
    if len(taken) < len(uris):
        shapes[scheme] = taken
Path(sys.argv[1]).write_text(json.dumps(shapes))
