#!/usr/bin/env python3
"""Times annotate on CPython's interpreter loop, against perf annotate with source lines."""

import argparse
import statistics
import sys

from harness import PERF_RECORD, PROFAGG, interleave, run, scratch, spread, verdict

SYMBOL = "_PyEval_EvalFrameDefault"
PYTHON = "/usr/bin/python3-dbg"
SCRIPT = """
import sys, time
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    fib(15)
    sorted({str(i): [i * j for j in range(5)] for i in range(200)}.items())
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", default="5", help="how long to record")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    program = ["-F", "4000", "-e", "cpu-clock:u", "--", PYTHON, "-c", SCRIPT, options.seconds]

    with scratch():
        run([PROFAGG, "record", *program])
        run([*PERF_RECORD, *program])
        results = interleave({
            "profagg annotate": lambda: run([PROFAGG, "annotate", "--no-fold", SYMBOL]),
            "perf annotate --stdio -l": lambda: run(["perf", "annotate", "--stdio", "-l", SYMBOL]),
        }, options.rounds)

    medians = []
    for name, runs in results.items():
        if "ceval.c:" not in runs[0].stdout:
            sys.exit(f"{name} gave no source lines for {SYMBOL}")
        seconds = [each.seconds for each in runs]
        medians.append(statistics.median(seconds))
        print(f"{name}: {spread(seconds, 3)} s, {len(runs[0].stdout.splitlines()):,} lines")
    verdict("annotate, times faster than perf", medians[1] / medians[0], at_least=3)


if __name__ == "__main__":
    main()
