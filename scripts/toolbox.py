#!/usr/bin/env python3
"""Install the programs that the demo, the tests and the benchmarks need.

    toolbox.py dir                      print the folder that holds them
    toolbox.py uv                       print the path of uv
    toolbox.py go PACKAGE@VERSION       print the path of this Go program
    toolbox.py venv NAME REQUIREMENT... print the path of a virtualenv that has these

The folder is $DAGWRIGHT_TOOLS, or the ignored .tools in the checkout.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
# What Airflow 2, Airflow 3 and Prefect all run on.
PYTHONS = ">=3.10,<3.13"


def directory() -> Path:
    folder = Path(os.environ.get("DAGWRIGHT_TOOLS") or CHECKOUT / ".tools").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def _locked(name: str) -> Iterator[None]:
    with (directory() / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def uv() -> Path:
    if found := shutil.which("uv"):
        return Path(found)
    home = directory() / "uv"
    with _locked("uv"):
        if not (home / "bin" / "uv").exists():
            _run(sys.executable, "-m", "venv", home)
            _run(home / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    return home / "bin" / "uv"


def venv(name: str, *requirements: str, python: str = PYTHONS) -> Path:
    """Make a virtualenv, unless it already has these requirements, which are `uv pip install` arguments."""
    home = directory() / name
    stamp, wanted = home / "requirements.stamp", "\n".join(requirements)
    with _locked(name):
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing {name} into {home}", file=sys.stderr)
            if not (home / "bin" / "python").exists():
                _run(uv(), "venv", "--quiet", "--allow-existing", "--python", python, home)
            _run(uv(), "pip", "install", "--quiet", "--python", home / "bin" / "python", *requirements)
            stamp.write_text(wanted)
    return home


def go_program(package: str) -> Path:
    """Install a Go program, given as PATH@VERSION."""
    home = directory() / "go" / package.replace("/", "+")
    with _locked(home.name):
        if not any(home.glob("*")):
            subprocess.run(["go", "install", package], check=True, env={**os.environ, "GOBIN": str(home)})
    return next(home.iterdir())


def actionlint() -> Path:
    return go_program("github.com/rhysd/actionlint/cmd/actionlint@v1.7.12")


def build() -> Path:
    """Build dagwright from this checkout."""
    binary = CHECKOUT / ".tools" / "bin" / "dagwright"
    command = ["go", "build", "-o", str(binary), "./cmd/dagwright"]
    subprocess.run(command, check=True, cwd=CHECKOUT, env={**os.environ, "CGO_ENABLED": "0"})
    return binary


def main(arguments: list[str]) -> None:
    match arguments:
        case ["dir"]:
            print(directory())
        case ["uv"]:
            print(uv())
        case ["go", package]:
            print(go_program(package))
        case ["venv", name, *requirements] if requirements:
            print(venv(name, *requirements))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
