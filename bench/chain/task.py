"""The evaluation's tasks: their repositories, their solutions, and their hidden checks.

A task is a file in tasks/: a request, a check that no agent is shown, a reference solution and a plausible wrong one.
A model wrote them all. To add one, copy a file and run `prove.py NAME`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import airflow_up
import tomllib

HERE = Path(__file__).resolve().parent

Edit = dict[str, str]
"""Replaces `old` with `new` in `file`. With no `old`, the file is new."""


@dataclass(frozen=True)
class Task:
    name: str
    kind: str
    repository: str
    task: str
    check: str
    mistake: str
    """What the wrong solution does."""
    wrong: list[Edit]
    reference: list[Edit] = field(default_factory=list)
    stop: str = ""
    """The verdict that takes the reference's place, where the right answer is to change nothing."""
    setup: list[Edit] = field(default_factory=list)
    """Edits that make the repository's starting state, as by planting a bug."""

    def start(self, folder: Path) -> Path:
        """Make the task's repository, with one commit."""
        shutil.copytree(HERE / "repositories" / self.repository, folder, ignore=shutil.ignore_patterns("__pycache__"))
        write(folder, edited(folder, self.setup))
        (folder / ".gitignore").write_text("__pycache__/\n")
        git(folder, "init", "--quiet")
        git(folder, "add", ".")
        git(folder, "-c", "user.name=bench", "-c", "user.email=bench@example.test", "commit", "--quiet", "-m", "Start")
        return folder


def load(names: Sequence[str]) -> list[Task]:
    """Return the tasks of these names, or all."""
    files = {file.stem: file for file in sorted((HERE / "tasks").glob("*.toml"))}
    if unknown := set(names) - set(files):
        sys.exit(f"No task is named {', '.join(sorted(unknown))}. There are: {', '.join(files)}")
    return [Task(name=name, **tomllib.loads(files[name].read_text())) for name in names or files]


def edited(folder: Path, edits: Sequence[Edit]) -> dict[str, str]:
    """Return the texts that files would have after the edits."""
    texts: dict[str, str] = {}
    for edit in edits:
        name = edit["file"]
        if "old" not in edit:
            texts[name] = edit["new"]
            continue
        text = texts.get(name) or (folder / name).read_text()
        if text.count(edit["old"]) != 1:
            raise ValueError(f"{folder / name} should have this once: {edit['old']!r}")
        texts[name] = text.replace(edit["old"], edit["new"])
    return texts


def write(folder: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def git(folder: Path, *arguments: str) -> str:
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(["git", *arguments], cwd=folder, env=env, check=True, capture_output=True, text=True).stdout


def faults(attempts: Sequence[tuple[Task, Path]]) -> list[str]:
    """Run each task's hidden check on a repository, on real Airflow. Return why each fails, or "" if it passes."""
    python = airflow_up.install(airflow_up.RELEASES["2"]) / "bin" / "python"
    jobs = json.dumps([{"check": task.check, "repository": str(folder)} for task, folder in attempts])
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.defpath, "HOME": home, "AIRFLOW_HOME": home}
        done = subprocess.run([python, HERE / "judge.py"], input=jobs, env=env, text=True, capture_output=True)
        if done.returncode != 0:
            sys.exit(f"The hidden checks could not run:\n{done.stderr[-3000:]}")
        return [(Path(home) / f"{number}.fault").read_text() for number in range(len(attempts))]
