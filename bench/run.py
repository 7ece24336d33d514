#!/usr/bin/env python3
"""Measure dagwright beside its peers, in one run, and print a Markdown table. Linux only; about ten minutes."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))

import checking
import diagnosing
import reading
import row
import serving
import toolbox

PARTS = ("server", "diagnosis", "checking", "reading")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="*", type=Path, help="DAG repositories to read; nothing in them is run")
    parser.add_argument("--only", action="append", choices=PARTS)
    options = parser.parse_args()
    repositories = [folder.resolve(strict=True) for folder in options.repositories]
    binary = toolbox.build()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.chdir(scratch)  # where the peers look for a project's settings
        parts = {
            "server": serving.rows(binary, scratch),
            "diagnosis": diagnosing.rows(binary, scratch),
            "checking": checking.rows(binary, scratch, repositories),
            "reading": reading.rows(binary, scratch, repositories),
        }
        print(row.HEADER)
        for part in options.only or PARTS:
            for line in parts[part]:
                print(line, flush=True)


if __name__ == "__main__":
    main()
