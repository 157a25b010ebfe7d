#!/usr/bin/env python3
"""The time and memory of a report on 1,000,000 addresses, against those of 100,000."""

import math
import statistics
import sys
from functools import partial

from harness import PROFAGG, TOOLS, Run, interleave, run, scratch, spread, verdict

ROUNDS = 5
CASES: dict[str, tuple[str, list[str]]] = {
    "by symbol": ("flat", []),
    "by line": ("flat", ["--sort", "line"]),
    "by ip": ("flat", ["--sort", "ip"]),
    "by ip, JSON": ("flat", ["--sort", "ip", "--json"]),
    "with stacks": ("stacks", []),
    "with stacks, tree": ("stacks", ["--tree"]),
}


def report(path: str, options: list[str]) -> Run:
    """The output is thrown away, so that storing it is no part of the figure."""
    return run(["sh", "-c", 'exec "$@" >/dev/null', "sh", PROFAGG, "report", "--no-lines",
                "-i", path, *options])


def compare(label: str, kind: str, options: list[str], small: int, large: int) -> None:
    results = interleave({f"{size:,}": partial(report, f"{kind}-{size}", options)
                          for size in (small, large)}, ROUNDS)
    for size, runs in results.items():
        print(f"{label}, {size} addresses: {spread([r.seconds for r in runs], 3)} s, "
              f"{max(r.peak_kib for r in runs) / 1024:.0f} MiB")
    seconds = [statistics.median(r.seconds for r in runs) for runs in results.values()]
    memory = [max(r.peak_kib for r in runs) for runs in results.values()]
    with_sorting = 10 * math.log(large) / math.log(small)
    verdict(f"{label}, time against a tenth", seconds[1] / seconds[0], at_most=with_sorting)
    verdict(f"{label}, memory against a tenth", memory[1] / memory[0], at_most=10)


def main() -> None:
    large = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    small = large // 10
    with scratch():
        for size in (small, large):
            run([str(TOOLS / "make_profile"), f"flat-{size}", "1", str(size)])
            run([str(TOOLS / "make_profile"), f"stacks-{size}", "1", str(size), str(size // 10)])
        for label, (kind, options) in CASES.items():
            compare(label, kind, options, small, large)


if __name__ == "__main__":
    main()
