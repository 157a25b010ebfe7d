#!/usr/bin/env python3
"""What a rebuild with an exported profile does to a branchy program's speed.

Each compiler's build is compared with one that got the same flags and an empty profile. The profile
comes from one input and the timing from another. Usage: pgo.py [ROUNDS [WORK]]
"""

import statistics
import struct
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

from harness import PROFAGG, WORKLOADS, interleave, run, scratch, spread

TRAINING_SEED, TIMING_SEED = "1", "2"


def empty_gcov(real: bytes) -> bytes:
    """A file of the same version as `real`, with no names and no functions."""
    version = struct.unpack_from("<I", real, 4)[0]
    summary = struct.pack("<I6Q", 0xA8000000, *[0] * 6) if version >= 3 else b""
    names = struct.pack("<3I", 0xAA000000, 0, 0) + bytes(4 if version >= 3 else 0)
    return real[:12] + summary + names + struct.pack("<6I", 0xAC000000, 0, 0, 0xAE000000, 0, 0)


def empty_llvm(_: bytes) -> bytes:
    """clang refuses a file without functions, so this has one that the program lacks."""
    return b"not_in_the_program:1:0\n 1: 1\n"


@dataclass
class Toolchain:
    command: list[str]
    export_format: str
    use_flag: str
    empty: Callable[[bytes], bytes]

    def build(self, name: str, *flags: str) -> str:
        run([*self.command, "-O2", "-g", *flags, "-o", name, f"{WORKLOADS}/branchy.c"])
        return f"./{name}"


TOOLCHAINS = [
    Toolchain(["gcc"], "gcov", "-fauto-profile", empty_gcov),
    Toolchain(["clang", "-fdebug-info-for-profiling"], "llvm", "-fprofile-sample-use", empty_llvm),
]


def measure(toolchain: Toolchain, rounds: int, work: int) -> None:
    plain = toolchain.build("plain")
    run([PROFAGG, "record", "-e", "cycles", "--", plain, str(work * 5), TRAINING_SEED])
    run([PROFAGG, "export", "--format", toolchain.export_format, "-o", "real.prof"])
    Path("empty.prof").write_bytes(toolchain.empty(Path("real.prof").read_bytes()))
    programs = {
        "no profile": plain,
        "empty profile": toolchain.build("empty", f"{toolchain.use_flag}=empty.prof"),
        "exported profile": toolchain.build("real", f"{toolchain.use_flag}=real.prof"),
    }
    runs = interleave({name: partial(run, [program, str(work), TIMING_SEED])
                       for name, program in programs.items()}, rounds)
    if len({each.stdout for series in runs.values() for each in series}) != 1:
        sys.exit("the builds print different results")

    print(run([toolchain.command[0], "--version"]).stdout.splitlines()[0])
    for name, series in runs.items():
        print(f"  {name}: {spread([each.cpu_seconds for each in series], 3)} s")
    ratios = [real.cpu_seconds / empty.cpu_seconds
              for real, empty in zip(runs["exported profile"], runs["empty profile"])]
    first, _, third = statistics.quantiles(ratios, n=4)
    outcome = "faster" if third < 1 else "slower" if first > 1 else "within the noise"
    print(f"  exported over empty, round by round: {spread(ratios, 3)}; "
          f"middle half {first:.3f} to {third:.3f}: {outcome}", flush=True)


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 21
    work = int(sys.argv[2]) if len(sys.argv) > 2 else 4000
    with scratch():
        for toolchain in TOOLCHAINS:
            measure(toolchain, rounds, work)


if __name__ == "__main__":
    main()
