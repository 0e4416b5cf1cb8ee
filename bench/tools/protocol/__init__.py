"""Cases, and the runners that answer them one line of JSON at a time (see bench/README.md)."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict


class Argument(TypedDict):
    type: str
    text: str


class Request(TypedDict):
    id: str
    op: str
    args: list[Argument]


class Case(Request, total=False):
    """A request, perhaps with isl's answer."""

    want: str


def read_cases(paths: Iterable[str | Path]) -> list[Case]:
    lines = (line for path in paths for line in Path(path).read_text().splitlines())
    return [json.loads(line) for line in lines if line.strip()]


def request_line(case: Case) -> str:
    """What a runner is told of a case, which is never the answer."""
    return json.dumps(Request(id=case["id"], op=case["op"], args=case["args"])) + "\n"


def with_threads(n_threads: int) -> dict[str, str]:
    """The environment for a runner."""
    return {**os.environ, "RAYON_NUM_THREADS": str(n_threads)}


def times(runner: str, cases: list[Case], n_threads: int = 1) -> list[int]:
    """The nanoseconds for each case, in one process. All must have an answer."""
    text = "".join(map(request_line, cases))
    output = subprocess.check_output([runner], input=text, env=with_threads(n_threads), text=True)
    return [json.loads(line)["ns"] for line in output.splitlines()]
