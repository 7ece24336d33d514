"""The real binary is taken past the limits of docs/limits.md, under a cap on memory and on time."""

import os
import resource
import subprocess

import pytest
import toolbox

MOST_BYTES = 1536 << 20
MOST_CPU_SECONDS = 60  # Far above what is needed: it tells a hang from work, whatever else the machine is doing.


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))


@pytest.fixture(scope="session")
def binary():
    return toolbox.build()


@pytest.fixture
def dagwright(binary, tmp_path):
    """Runs in an empty folder, and gives all that was printed. A crash or a kill fails the test."""

    def run(*arguments, stdin=b"", **settings):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **settings}
        done = subprocess.run(
            [binary, *arguments],
            cwd=tmp_path,
            env=env,
            input=stdin,
            capture_output=True,
            preexec_fn=capped,
            timeout=300,
        )
        output = (done.stdout + done.stderr).decode(errors="replace")
        assert done.returncode in (0, 1, 2) and "goroutine " not in output and "internal error" not in output, output[
            :2000
        ]
        return output

    return run
