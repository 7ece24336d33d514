"""Compiles dagwright and puts it into the wheel as a script. GOOS and GOARCH choose another platform."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so one Linux wheel suits glibc and musl. Go 1.26 needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class GoBinary(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise SystemExit("Building dagwright needs Go 1.26 on PATH (https://go.dev/dl). A built wheel needs none.")
        system, processor, suffix = self.go("env", "GOOS", "GOARCH", "GOEXE").splitlines()
        platform = PLATFORMS.get(f"{system}/{processor}")
        if platform is None:
            raise SystemExit(f"There is no wheel for {system}/{processor}. Use: go install ./cmd/dagwright")

        self.scratch = tempfile.TemporaryDirectory()
        name = f"dagwright{suffix}"
        binary = os.path.join(self.scratch.name, name)
        link = f"-s -w -X dagwright/internal/cli.release={self.metadata.version}"
        self.go("build", "-trimpath", "-buildvcs=false", "-ldflags", link, "-o", binary, "./cmd/dagwright")
        build_data.update(tag=f"py3-none-{platform}", pure_python=False, shared_scripts={binary: name})

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def go(self, *arguments: str) -> str:
        env = {**os.environ, "CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *arguments], cwd=self.root, env=env, text=True)
