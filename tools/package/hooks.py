"""Hatchling's hooks, which put what `make install` installs into a wheel.

`make wheel` has installed the kit already, and names that prefix in WRONGROWS_PREFIX. Otherwise
pip is installing from source. The kit is then built here, with one collector: by this machine's
nvcc if that is new enough, or else by the compiler from NVIDIA's Python packages.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

Release = tuple[int, int]

PREBUILT = os.environ.get("WRONGROWS_PREFIX")
MODEL_ONLY = os.environ.get("NVCC") == ""
KIT = "lib/wrongrows"

OLDEST_NVCC = (12, 4)
NEWEST_SANITIZER_12 = (12, 9)
NEWEST_SANITIZER_13 = (13, 5)
# The first release of CUDA 13, since every driver for CUDA 13 can compile its PTX.
NVIDIA_COMPILER = "cuda-toolkit[nvcc,nvvm,crt,cudart,cccl]==13.0.*"


def parse_release(text: str) -> Release:
    major, minor = text.split(".")
    return int(major), int(minor)


def machine_nvcc() -> Release | None:
    """The release of the nvcc that make would take, if it can build a collector."""
    home = os.environ.get("CUDA_HOME")
    usual = [f"{home}/bin/nvcc"] if home else ["nvcc", "/usr/local/cuda/bin/nvcc"]
    named = os.environ.get("NVCC")
    nvcc = next(filter(None, map(shutil.which, [named] if named else usual)), None)
    if not nvcc:
        if named:
            raise SystemExit(f"wrongrows: NVCC names {named}, and there is no such program")
        return None
    banner = subprocess.run([nvcc, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"release (\d+\.\d+)", banner)
    release = parse_release(found[1]) if found else None
    return release if release and release >= OLDEST_NVCC else None


def sanitizer_requirements(releases: list[Release]) -> list[str]:
    """As wide as the releases allow, so that a user's own choice among them can stay."""
    requirements = []
    for major, suffix in ((12, "-cu12"), (13, "")):
        minors = [release[1] for release in releases if release[0] == major]
        if minors:
            versions = f">={major}.{min(minors)},<{major}.{max(minors) + 1}"
            requirements.append(f"nvidia-cuda-sanitizer-api{suffix}{versions}")
    return requirements


def releases_to_run_with() -> list[Release]:
    if PREBUILT:
        collectors = Path(PREBUILT, KIT).glob("audit/*/libwrongrows-audit.so")
        return [parse_release(collector.parent.name) for collector in collectors]
    # A source package keeps this list, so it must suit any machine's nvcc. One of the two does.
    return [] if MODEL_ONLY else [NEWEST_SANITIZER_12, NEWEST_SANITIZER_13]


def nvidia_folder(file: str) -> Path:
    """The folder of NVIDIA's Python packages that has this file below it."""
    for site in sys.path:
        for pattern in (f"*/compute-sanitizer/{file}", f"*/{file}"):
            for path in Path(site, "nvidia").glob(pattern):
                return path.parent.parent
    raise SystemExit(
        f"wrongrows: none of NVIDIA's Python packages has {file}. Let pip install the build's "
        "requirements, or set NVCC= to build for the CPU model alone"
    )


def install_kit(source: Path) -> Path:
    """Runs `make install`, and returns the prefix."""
    if not shutil.which("make"):
        raise SystemExit("wrongrows: a build from source needs make, and a C and a C++ compiler")
    prefix = "build/pip/prefix"
    settings = ["BUILD=build/pip", f"PREFIX={prefix}", "DESTDIR=", "SANITIZER_RUN_PATH="]
    if not MODEL_ONLY:
        settings.append(f"SANITIZER_HOME={nvidia_folder('include/sanitizer.h')}")
        if not machine_nvcc():
            toolkit = nvidia_folder("bin/nvcc")
            settings += [f"CUDA_HOME={toolkit}", f"NVCC={toolkit}/bin/nvcc"]
    shutil.rmtree(source / prefix, ignore_errors=True)
    # Under another make, ours would take that one's variables and use only one core.
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
    if subprocess.run(["make", "install", *settings], cwd=source, env=environment).returncode:
        raise SystemExit("wrongrows: `make install` failed; its messages are above")
    return source / prefix


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["dependencies"] = sanitizer_requirements(releases_to_run_with())


class Build(BuildHookInterface):
    def dependencies(self) -> list[str]:
        if PREBUILT or MODEL_ONLY:
            return []
        nvcc = machine_nvcc()
        release = nvcc if nvcc and nvcc[0] == 12 else NEWEST_SANITIZER_13
        return sanitizer_requirements([release]) + ([] if nvcc else [NVIDIA_COMPILER])

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("wrongrows: it has no editable install; run `make`, and use build/")
        prefix = Path(PREBUILT).resolve() if PREBUILT else install_kit(Path(self.root))
        build_data["force_include"][str(prefix / KIT)] = "wrongrows/kit"
        build_data["shared_data"][str(prefix / "share")] = "share"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
