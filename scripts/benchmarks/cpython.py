#!/usr/bin/env python3
"""File sizes, memory and whole stacks on CPython, which is built without frame pointers."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

from harness import PERF_RECORD, PROFAGG, WORKLOADS, run, scratch, verdict

PYTHON = ["/usr/bin/python3", str(WORKLOADS / "interpreter.py")]


def record_both(seconds: int, *options: str) -> None:
    """Two runs of the same CPU time. Nothing here is timed, so they share the machine."""
    sampling = ["-e", "cpu-clock", "-F", "4000", *options, "--", *PYTHON, str(seconds)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(run, [[*PERF_RECORD, *sampling], [PROFAGG, "record", "-q", *sampling]]))


def addresses() -> int:
    return len(json.loads(run([PROFAGG, "report", "--sort", "ip", "--json"]).stdout)["rows"])


def compare_sizes(label: str) -> float:
    ours, theirs = os.path.getsize("profagg.data"), os.path.getsize("perf.data")
    print(f"{label}: profagg.data {ours:,} bytes, perf.data {theirs:,} bytes")
    return theirs / ours


def growth() -> None:
    """The shell reports profagg's peak memory as the command ends, before names are read."""
    for seconds in (3, 30):
        script = f"{' '.join(PYTHON)} {seconds} >/dev/null; grep VmHWM /proc/$PPID/status"
        peak = run([PROFAGG, "record", "-q", "--", "sh", "-c", script]).stdout.split()[1]
        size, count = os.path.getsize("profagg.data"), addresses()
        print(f"{seconds} s: {count:,} addresses, {size:,} bytes ({size / count:.1f} each), "
              f"{int(peak) / 1024:.1f} MiB resident while recording")


def main() -> None:
    record_both(60)
    verdict("perf.data / profagg.data", compare_sizes("60 s at 4 kHz"), at_least=20)

    record_both(15, "--call-graph", "dwarf")
    verdict("perf.data / profagg.data", compare_sizes("15 s with DWARF stacks"), at_least=200)
    stacks = [line.rsplit(" ", 1) for line in
              run([PROFAGG, "export", "--format", "folded", "-o", "-"]).stdout.splitlines()]
    whole = sum(int(weight) for stack, weight in stacks if ";Py_BytesMain;" in stack)
    verdict("% of stacks that reach Py_BytesMain",
            100 * whole / sum(int(weight) for _, weight in stacks), at_least=99)
    growth()


if __name__ == "__main__":
    with scratch():
        main()
