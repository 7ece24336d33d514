"""What one run of a command costs."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import toolbox

RUNS = 11

Command = Sequence[str | Path]


@dataclass
class Cost:
    wall_ms: float
    cpu_ms: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.wall_ms:,.0f} ms ({self.cpu_ms:,.0f} of CPU)"


def measure(command: Command, env: Mapping[str, str] | None = None) -> Cost:
    """Status 1 says that something was found."""
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=env)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - began
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"{command} ended with status {child.returncode}")
    return Cost(wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000, usage.ru_maxrss / 1024)


def median(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*(vars(cost).values() for cost in costs), strict=True)))


def medians(*commands: Command) -> list[Cost]:
    """Measure the commands in turns, so that they share whatever else the machine is doing. ROUND is replaced."""
    rounds = [[measure([str(word).replace("ROUND", str(n)) for word in c]) for c in commands] for n in range(RUNS)]
    return [median(costs) for costs in zip(*rounds, strict=True)]


def ruff(*arguments: str | Path) -> Command:
    return [toolbox.venv("ruff", "ruff==0.17.8") / "bin" / "ruff", "check", "--isolated", *arguments]
