"""Judges in a child process, since a call into isl cannot be interrupted."""

import multiprocessing
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import islpy as isl

from protocol import Case

from . import judge
from .common import Measures, Wrong

# What is wrong with an answer, if anything is, and its measures.
Verdict = tuple[str | None, Measures]


def serve_verdicts(pipe: Connection) -> None:
    while True:
        try:
            task = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send((None, judge(*task)))
        except Wrong as wrong:
            pipe.send((str(wrong), {}))
        except (isl.Error, RecursionError, SyntaxError, MemoryError) as error:
            pipe.send((f"unreadable answer: {error}", {}))


class Referee:
    """The child is started again after each crash, and after `limit` seconds on one answer."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.child: tuple[BaseProcess, Connection] | None = None

    def stop(self) -> None:
        if self.child:
            process, _ = self.child
            process.kill()
            process.join()
            self.child = None

    def pipe(self) -> Connection:
        if not self.child:
            ours, theirs = multiprocessing.Pipe()
            context = multiprocessing.get_context("fork")
            process = context.Process(target=serve_verdicts, args=(theirs,), daemon=True)
            process.start()
            theirs.close()
            self.child = process, ours
        return self.child[1]

    def verdict(self, case: Case, got: str, want: str) -> Verdict:
        pipe = self.pipe()
        pipe.send((case, got, want))
        why = f"the answer is too complex to judge in {self.limit:g} s"
        try:
            if pipe.poll(self.limit):
                verdict: Verdict = pipe.recv()
                return verdict
        except EOFError:
            why = "the judge crashed on the answer"
        self.stop()
        return why, {}
