"""Runs compilers and programs, and says briefly how they fail."""

import functools
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

CLANG, GCC, OPT, RUSTC = "clang-22", "gcc", "opt-22", "rustc"
TOOL_SECONDS, BUILD_SECONDS, RUN_SECONDS = 60, 180, 60


class Failure(Exception):
    """A command failed, or results differ. The text says how."""


def execute(
    command: Sequence[str | Path],
    seconds: int = BUILD_SECONDS,
    env: dict[str, str] | None = None,
    cwd: Path | None = None,
) -> str:
    """Runs a command and returns its standard output."""
    name = Path(command[0]).name
    try:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from None
    try:
        out, err = (data.decode(errors="replace") for data in child.communicate(timeout=seconds))
    except BaseException as error:
        os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        if isinstance(error, subprocess.TimeoutExpired):
            raise Failure(f"{name} took over {seconds} s") from None
        raise
    if child.returncode != 0:
        raise Failure(f"{name} ended with {ending(child.returncode, out, err)}")
    return out


def ending(status: int, out: str, err: str) -> str:
    """The status, the size that a kernel had reached, and the most telling line of its errors."""
    how = f"signal {-status}" if status < 0 else f"status {status}"
    sizes = re.findall(r"^# entering (\S+)", out, re.MULTILINE)
    where = f" at size {sizes[-1]}" if sizes else ""
    lines = err.strip().splitlines()
    telling = [
        line for line in lines if re.search("error|undefined ref", line, re.IGNORECASE)
    ] or lines
    said = ": " + re.sub(r"(?<!\S)/\S*/", "", telling[0].strip())[:200] if telling else ""
    return how + where + said


@functools.cache
def version(program: str) -> str:
    return execute([program, "--version"]) if shutil.which(program) else ""
