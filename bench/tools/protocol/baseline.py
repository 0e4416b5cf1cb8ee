"""The runner that answers with isl."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).with_name("isl_runner.c")


def find_isl(cache: Path) -> tuple[Path | None, str]:
    """The prefix of an isl, unless it is the system's, and where it came from."""
    if named := os.environ.get("ISL_PREFIX"):
        return Path(named), "ISL_PREFIX"
    prefix = cache / "isl-imath32"
    header = prefix / "include/isl/set.h"
    if not header.exists() and shutil.which("micromamba"):
        create = ["micromamba", "create", "-q", "-y", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, "isl=0.27=imath32*"], stdout=sys.stderr, check=False)
    return (prefix, "conda-forge") if header.exists() else (None, "the system")


def build_isl_runner() -> tuple[str, str]:
    """The runner's path, built on first use, and where its isl came from."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("MOTZKIN_CACHE") or caches / "motzkin")
    cache.mkdir(parents=True, exist_ok=True)
    prefix, origin = find_isl(cache)
    key = hashlib.sha256(SOURCE.read_bytes() + str(prefix).encode()).hexdigest()[:16]
    binary = cache / f"isl_runner-{key}"
    if not binary.exists():
        partial = f"{binary}.{os.getpid()}"
        command = [os.environ.get("CC", "cc"), "-O2", str(SOURCE), "-o", partial]
        if prefix:
            command += [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        if subprocess.run([*command, "-lisl"], check=False).returncode:
            sys.exit("cannot build isl_runner.c; set ISL_PREFIX to an isl installation")
        os.replace(partial, binary)
    return str(binary), origin
