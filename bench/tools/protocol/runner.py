"""A runner that may crash, hang or talk nonsense."""

import contextlib
import json
import math
import os
import select
import signal
import subprocess
import time
from typing import NamedTuple

from . import Case, request_line


class NoAnswer(Exception):
    """The runner reports an error, or breaks the protocol."""


class Reply(NamedTuple):
    got: str
    ns: float


class Runner:
    """A shell command, started again after each crash, and after `limit` seconds on one case."""

    def __init__(self, command: str, limit: float) -> None:
        self.command, self.limit = command, limit
        self.process: subprocess.Popen[bytes] | None = None

    def stop(self) -> None:
        if self.process:
            # Leaving the process closes its pipes, and waits for it.
            with self.process, contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process = None

    def pipes(self) -> tuple[int, int]:
        """The descriptors to the process and back from it."""
        self.process = self.process or subprocess.Popen(
            self.command,
            shell=True,
            bufsize=0,
            start_new_session=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"RAYON_NUM_THREADS": "1", **os.environ},
        )
        assert self.process.stdin and self.process.stdout
        os.set_blocking(self.process.stdin.fileno(), False)
        return self.process.stdin.fileno(), self.process.stdout.fileno()

    def exchange(self, line: bytes) -> bytearray:
        to, back = self.pipes()
        deadline, reply = time.monotonic() + self.limit, bytearray()
        while not reply.endswith(b"\n"):
            left = deadline - time.monotonic()
            if left <= 0:
                raise OSError(f"no answer in {self.limit:g} s")
            readable, writable, _ = select.select([back], [to] if line else [], [], left)
            if writable:
                line = line[os.write(to, line) :]
            if readable:
                chunk = os.read(back, 1 << 16)
                if not chunk:
                    raise OSError("the runner exited")
                reply += chunk
        return reply

    def ask(self, case: Case, *, timed: bool) -> Reply:
        """The reply, whose time is zero unless it is `timed`. Raises `NoAnswer`."""
        try:
            reply = json.loads(self.exchange(request_line(case).encode()))
            if not isinstance(reply, dict) or reply.get("id") != case["id"]:
                raise OSError("the reply is not for this case")
        except (OSError, ValueError) as error:
            self.stop()
            raise NoAnswer(error) from None
        if "error" in reply:
            raise NoAnswer(reply["error"])
        got, ns = reply.get("got"), reply.get("ns")
        if not isinstance(got, str):
            raise NoAnswer('the reply has no "got"')
        if not timed:
            return Reply(got, 0)
        if not (isinstance(ns, (int, float)) and 0 < ns < math.inf):
            raise NoAnswer('the reply has no positive "ns"')
        return Reply(got, ns)
