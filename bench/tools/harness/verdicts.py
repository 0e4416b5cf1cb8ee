"""Whether the tool's output is right, and how fast; and whether a kernel itself is sound."""

import math
import re
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

from .commands import CLANG, GCC, OPT, TOOL_SECONDS, Failure, execute
from .kernel import EXACT, FAST, PEERS, SANITIZE, SUPPORT, Kernel

# The original's hashes, by the name of the sizes.
Expected = dict[str, list[str]]


@dataclass
class Result:
    verdict: str = "right"
    why: str = ""
    changed: bool = False
    tool_seconds: float = 0.0
    # The least seconds of each peer, and of the "output".
    times: dict[str, float] = field(default_factory=dict)
    # The peers whose results differ from the original's.
    inexact: set[str] = field(default_factory=set)

    def ratio(self, against: str) -> float:
        peers = [peer for peer in PEERS if peer in self.times] if against == "best" else [against]
        return min(self.times[peer] for peer in peers) / self.times["output"]


def exported(kernel_object: Path) -> set[str]:
    lines = execute(["nm", "-g", "--defined-only", kernel_object]).splitlines()
    return {words[-1] for words in map(str.split, lines) if words and words[-2] in "TDBR"}


def essence(path: Path) -> str | bytes:
    """A file's content without its comments and layout."""
    if path.suffix == ".ll":
        return re.sub(r"(?m)^;.*|\s+", "", execute([OPT, "-S", "-passes=strip", path]))
    return re.sub(rb"(?s)/\*.*?\*/|//[^\n]*|\s+", b"", path.read_bytes())


def check_output(
    kernel: Kernel, output: Path, wanted_symbols: set[str], expected: Expected
) -> Path:
    """Builds and checks the tool's output. Returns the program to time."""
    options, work = kernel.options, kernel.work
    llvm = output.suffix == ".ll"
    openmp = ["-fopenmp"] if options.threads > 1 else []
    flags = openmp + ([] if llvm else kernel.cc_flags)
    execute([options.cc, *FAST, *flags, "-c", output, "-o", work / "output.o"])
    missing = wanted_symbols - exported(work / "output.o")
    if missing:
        raise Failure("the output does not define " + ", ".join(sorted(missing)))
    program = kernel.link(options.cc, work / "output.o", work / "output", openmp)
    kernel.run(program, "small").must_match(expected["small"])
    if not (kernel.timed and options.timing):  # otherwise every timed run is compared
        kernel.run(program, "large").must_match(expected["large"])
    if openmp:  # a few threads may happen to run in the source's order and hide a race
        crowd = {"OMP_NUM_THREADS": str(2 * options.threads + 3), "OMP_WAIT_POLICY": "passive"}
        for sizes in kernel.cheap_sizes:
            kernel.run(program, sizes, **crowd).must_match(expected[sizes])

    if llvm:  # UBSan lives in the front end; ASan only instruments functions that ask for it
        passes = ["-passes=forceattrs", "-force-attribute=sanitize_address"]
        execute([OPT, "-S", *passes, output, "-o", work / "sanitized.ll"])
        output = work / "sanitized.ll"
    execute(
        [options.cc, "-O1", *EXACT, *SANITIZE, *flags, "-c", output, "-o", work / "sanitized.o"]
    )
    sanitized = kernel.link(options.cc, work / "sanitized.o", work / "sanitized", SANITIZE + openmp)
    for sizes in kernel.cheap_sizes:
        kernel.run(sanitized, sizes).must_match(expected["exact-" + sizes])
    return program


def optimise(kernel: Kernel, given: Path, output: Path) -> None:
    options = kernel.options
    flags = [] if given.suffix == ".ll" else list(kernel.tool_flags)
    flags += ["--parallel"] if options.threads > 1 else []
    flags += ["--always"] if options.always else []
    output.unlink(missing_ok=True)
    execute([options.tool, "opt", given, "-o", output, *flags], TOOL_SECONDS)
    if not output.is_file():
        raise Failure("the tool wrote no output")


def race(kernel: Kernel, programs: dict[str, Path], expected: list[str], result: Result) -> None:
    """Times the programs in turns at the large size, and notes that in `result`."""
    # On one thread, CPU time leaves out the moments when another process held the core.
    clock = "cpu-seconds" if kernel.options.threads == 1 else "seconds"
    order = list(programs)
    for _ in range(kernel.options.repeats):
        for name in order:
            try:
                run = kernel.run(programs[name], "large")
                if name == "output":
                    run.must_match(expected)
            except Failure as failure:
                if name != "output":
                    raise Failure(f"peer {name}: {failure}") from None
                result.verdict, result.why, result.times = "WRONG", str(failure), {}
                return
            if run.hashes != expected:
                result.inexact.add(name)
            result.times[name] = min(result.times.get(name, math.inf), run.note(clock))
        order.append(order.pop(0))


def judge(kernel: Kernel) -> Result:
    """A Failure that escapes from here is the fault of the kernel or machine, not the tool."""
    options, result = kernel.options, Result()
    names = ["small", "large", *("exact-" + sizes for sizes in kernel.cheap_sizes)]
    expected = {name: kernel.expected(name) for name in names}
    symbols = exported(kernel.peer_object(kernel.reference))
    llvm = options.route == "llvm"
    given = kernel.work / "in" / (kernel.path.stem + (".ll" if llvm else ".c"))
    given.parent.mkdir(exist_ok=True)
    shutil.copyfile(kernel.ir() if llvm else kernel.source, given)
    before = essence(given)
    output = kernel.work / ("output" + given.suffix)

    started = time.monotonic()
    try:
        optimise(kernel, given, output)
    except Failure as failure:
        result.verdict, result.why = "CRASHED", str(failure)
        return result
    finally:
        result.tool_seconds = time.monotonic() - started

    try:
        result.changed = True  # stands if the output cannot even be read
        result.changed = essence(output) != before
        program = check_output(kernel, output, symbols, expected)
    except Failure as failure:
        result.verdict, result.why = "WRONG", str(failure)
        return result
    if kernel.timed and options.timing:
        peers = {peer: kernel.peer(peer) for peer in kernel.peers}
        race(kernel, {"output": program, **peers}, expected["large"], result)
    return result


def audit(kernel: Kernel) -> str:
    """Checks the kernel itself. Returns a remark on Polly, which may err without failing it."""
    if not kernel.rust:
        for cc in (CLANG, GCC):
            program = kernel.work / f"audit-{cc}"
            flags = ["-O0", *EXACT, *SANITIZE, *kernel.cc_flags, "-DDRIVER", "-DEXACT_BUFFERS"]
            sources = [kernel.path, SUPPORT / "driver.c"]
            execute([cc, *flags, "-I", SUPPORT, *sources, "-lm", "-o", program])
            for sizes in kernel.cheap_sizes:
                kernel.run(program, sizes).must_match(kernel.expected("exact-" + sizes))
        for sizes in ("small", "large"):
            run = kernel.run(kernel.peer("gcc"), sizes)
            run.must_match(kernel.expected(sizes))
            if run.note("fp-exceptions") and not kernel.special_values:
                raise Failure(f"NaN, infinity or underflow at the {sizes} sizes")
    expected = {sizes: kernel.expected(sizes) for sizes in ("small", "large")}
    try:
        for sizes, hashes in expected.items():
            kernel.run(kernel.peer("polly"), sizes).must_match(hashes)
    except Failure as failure:
        return f" (Polly is wrong: {failure})"
    return ""
