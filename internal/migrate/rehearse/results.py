"""flowsteps.plain.Results, for the evaluator."""

import copy
from collections.abc import Callable
from typing import Any


class Results:
    """Those of a task that has ended are `recorded`, and are read as they are asked for."""

    def __init__(self, recorded: Callable[[str], Any] | None = None) -> None:
        self.entries: dict[str, Any] = {}
        self.recorded = recorded

    def __setitem__(self, name: str, value: Any) -> None:
        self.entries[name] = copy.deepcopy(value)

    def __getitem__(self, name: str) -> Any:
        return self.recorded(name) if self.recorded else self.entries.get(name)

    def including(self, value: Any) -> "Results":
        self["return_value"] = value
        return self
