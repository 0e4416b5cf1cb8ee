"""A kernel file, the programs that are built from it, and their cache."""

import argparse
import functools
import hashlib
import os
import platform
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .commands import CLANG, GCC, OPT, RUN_SECONDS, RUSTC, Failure, execute, version

SUPPORT = Path(__file__).resolve().parents[2] / "kernels"
PEERS = ("clang", "polly", "gcc")
EXACT = ["-march=native", "-ffp-contract=off", "-w"]
FAST = ["-O3", *EXACT]
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
RUST = [RUSTC, "--edition=2021", "-Awarnings", "-Ccodegen-units=1"]
RUST_FAST = [*RUST, "--crate-type=lib", "-Copt-level=3", "-Ctarget-cpu=native"]
DRIVER_SECTION = re.compile(rb"^(#ifdef DRIVER|#\[cfg\(driver\)\])\r?$", re.MULTILINE)


@functools.cache
def machine_key() -> str:
    """Everything but the kernel on which a cached file depends."""
    cpu = re.findall(
        r"^(?:model name|flags|Features).*", Path("/proc/cpuinfo").read_text(), re.MULTILINE
    )
    files = [Path(__file__), *sorted(SUPPORT.glob("driver.*"))]
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
    versions = [version(program) for program in (CLANG, GCC, OPT)]
    return repr((cpu[:2], platform.libc_ver(), versions, digests))


@dataclass
class Run:
    """What one execution of a kernel's program printed."""

    text: str

    @property
    def hashes(self) -> list[str]:
        return [line for line in self.text.splitlines() if not line.startswith("#")]

    def note(self, name: str) -> float:
        found = re.search(rf"^# {name} (\S+)$", self.text, re.MULTILINE)
        if not found:
            raise Failure("the program stopped before its end")
        return float(found[1])

    def must_match(self, expected: list[str]) -> None:
        self.note("seconds")
        for got, wanted in zip(self.hashes, expected):
            if got != wanted:
                label, _, words = wanted.partition(":")
                pairs = zip(words.split(), got.partition(":")[2].split())
                which = ", ".join(str(i) for i, (a, b) in enumerate(pairs, 1) if a != b)
                raise Failure(f"results differ at {label} {which}")
        if len(self.hashes) != len(expected):
            raise Failure("the number of results differs")


def compiler_of(peer: str) -> str:
    return GCC if peer == "gcc" else CLANG


class Kernel:
    """A kernel file, and the programs built from it."""

    def __init__(self, path: Path, options: argparse.Namespace) -> None:
        self.path, self.options = path.resolve(), options
        self.name = f"{self.path.parent.name}/{path.stem}"
        self.rust = path.suffix == ".rs"
        text = path.read_bytes()
        section = DRIVER_SECTION.search(text)
        if not section:
            raise Failure(f"{path} has no driver section")
        self.body, driver = text[: section.start()], text[section.start() :].decode()
        self.timed = bool(re.search(r"\bBENCH\(|\bbench!", driver))
        self.special_values = "check-kernels: special-values" in driver
        self.tool_flags = self.directive(driver, "both")
        self.cc_flags = self.tool_flags + self.directive(driver, "later")
        headers = [header.read_bytes() for header in sorted(self.path.parent.rglob("*.h"))]
        self.key = repr((path.name, text, headers, version(RUSTC) if self.rust else ""))
        self.work: Path = options.work / self.name
        self.work.mkdir(parents=True, exist_ok=True)
        self.source = self.work / path.name
        self.source.write_bytes(self.body)

    def directive(self, driver: str, kind: str) -> list[str]:
        """The -I and -D options of a `/* check-kernels: KIND ... */` comment."""
        flags = []
        for line in re.findall(rf"check-kernels: {kind} (.*?)\*/", driver):
            for option, value in re.findall(r"(-[ID]) *(\S+)", line):
                flags += [option, str(self.path.parent / value) if option == "-I" else value]
        return flags

    def cached(self, name: str, make: Callable[[Path], object], *, shared: bool = False) -> Path:
        """The cache's file of this name, made by make(path) if need be."""
        key = machine_key() + ("" if shared else self.key)
        path: Path = self.options.cache / hashlib.sha256(key.encode()).hexdigest()[:24] / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                make(Path(folder) / name)
                os.replace(Path(folder) / name, path)
        return path

    def rustc(self, flags: list[str], out: Path) -> None:
        execute([*RUST_FAST, *flags, self.source.name, "-o", out], cwd=self.work)

    def ir(self) -> Path:
        """The LLVM route's input: inlined SSA form, neither unrolled nor vectorised."""

        def make(out: Path) -> None:
            raw = self.work / "frontend.ll"
            if self.rust:
                self.rustc(["-Cno-prepopulate-passes", "--emit=llvm-ir"], raw)
            else:
                flags = [
                    *FAST,
                    *self.cc_flags,
                    "-Xclang",
                    "-disable-llvm-passes",
                    "-S",
                    "-emit-llvm",
                ]
                execute([CLANG, *flags, self.source.name, "-o", raw], cwd=self.work)
            passes = ["-passes=default<O1>", "-disable-loop-unrolling"]
            execute([OPT, *passes, "-S", raw.name, "-o", out], cwd=self.work)

        return self.cached("input.ll", make)

    def driver(self, cc: str) -> Path:
        """The original file with its driver section, unoptimised so that calls stay calls."""
        if self.rust:
            name, command = "driver.a", [*RUST, "--cfg=driver", "--crate-type=staticlib"]
        else:
            name = f"driver-{cc}.o"
            command = [cc, "-O0", *EXACT, *self.cc_flags, "-DDRIVER", f"-I{SUPPORT}", "-c"]
        env = dict(os.environ, DRIVER_RS=str(SUPPORT / "driver.rs"))
        return self.cached(name, lambda out: execute([*command, self.path, "-o", out], env=env))

    def link(self, cc: str, kernel_object: Path, out: Path, flags: Sequence[str] = ()) -> Path:
        """The kernel object comes first, so its definitions override the driver's copies."""
        exact = ["-DEXACT_BUFFERS"] if SANITIZE[0] in flags else []

        def make_main(path: Path) -> None:
            execute([cc, "-O2", *EXACT, *exact, "-c", SUPPORT / "driver.c", "-o", path])

        main = self.cached(f"main-{cc}{len(exact)}.o", make_main, shared=True)
        slim = ["-Wl,--gc-sections,--strip-debug"] if self.rust else []
        objects = [kernel_object, main, self.driver(cc)]
        execute([cc, *objects, "-Wl,-z,muldefs", *slim, *flags, "-lm", "-o", out])
        return out

    def peer_name(self, peer: str) -> str:
        return "polly-parallel" if peer == "polly" and self.options.threads > 1 else peer

    def peer_object(self, peer: str) -> Path:
        def make(out: Path) -> None:
            if self.rust and peer == "clang":
                self.rustc(["--emit=obj"], out)
                return
            flags = ["-mllvm", "-polly"] if peer == "polly" else []
            if self.peer_name(peer) == "polly-parallel":
                flags += ["-mllvm", "-polly-parallel"]
            source = self.ir() if self.rust else self.source
            execute([compiler_of(peer), *FAST, *flags, *self.cc_flags, "-c", source, "-o", out])

        return self.cached(self.peer_name(peer) + ".o", make)

    def peer(self, peer: str) -> Path:
        name, cc = self.peer_name(peer), compiler_of(peer)
        flags = ["-lgomp"] if name == "polly-parallel" else []
        return self.cached(name, lambda out: self.link(cc, self.peer_object(peer), out, flags))

    @property
    def peers(self) -> tuple[str, ...]:
        return PEERS[:2] if self.rust else PEERS

    @property
    def reference(self) -> str:
        return "gcc" if self.options.cc == GCC else "clang"

    def run(self, program: Path, sizes: str, **settings: str) -> Run:
        env = {
            **os.environ,
            "OMP_NUM_THREADS": str(self.options.threads),
            "ASAN_OPTIONS": f"detect_leaks={int(not self.rust)}",
            **settings,
        }
        return Run(execute([program, sizes], RUN_SECONDS, env))

    def expected(self, sizes: str) -> list[str]:
        """The original's hashes. Guard bytes are hashed too, so sanitized runs have their own."""

        def link_sanitized(out: Path) -> None:
            self.link(self.options.cc, self.peer_object(self.reference), out, SANITIZE)

        def make(out: Path) -> None:
            if sizes.startswith("exact-"):
                program = self.cached(f"exact-{self.reference}", link_sanitized)
            else:
                program = self.peer(self.reference)
            hashes = self.run(program, sizes.removeprefix("exact-")).hashes
            if not hashes:
                raise Failure("the driver never calls the kernel")
            out.write_text("\n".join(hashes))

        return self.cached(f"{self.reference}-{sizes}.txt", make).read_text().splitlines()

    @property
    def cheap_sizes(self) -> tuple[str, ...]:
        return ("small",) if self.timed else ("small", "large")
