#!/usr/bin/env python3
"""Times the way from CPython's exit to a report by line, against perf, and judges the lines."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from typing import Sequence

from harness import PERF_RECORD, PROFAGG, ROOT, interleave, run, scratch, spread, verdict

PYTHON = "/usr/bin/python3-dbg"
# It prints the time and leaves at once, so that the interpreter's shutdown is no part of the wait.
SCRIPT = """
import ast, json, os, re, sys, time
source = open(ast.__file__).read()
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    tree = ast.dump(ast.parse(source))
    json.loads(json.dumps(sorted({word: len(word) for word in re.findall(r"\\w+", tree)}.items())))
print(time.monotonic(), flush=True)
os._exit(0)
"""


def wait_after_exit(record: Sequence[str], report: Sequence[str]) -> float:
    ended = float(run(record).stdout)
    lines = run(report).stdout
    waited = time.monotonic() - ended
    if "obmalloc.c:" not in lines:
        sys.exit(f"{' '.join(report)} shows no lines; is python3-dbg installed?")
    return waited


def judge_sampled_addresses() -> None:
    rows = json.loads(run([PROFAGG, "report", "--json", "--sort", "object,ip"]).stdout)["rows"]
    program = rows[0]["object"]
    addresses = [row["address"] for row in rows if row["object"] == program]
    share, with_lines = subprocess.run(
        [ROOT / "tests/tools/judge_lines.py", program, "-"], input="\n".join(addresses), text=True,
        stdout=subprocess.PIPE, check=True).stdout.split()
    print(f"{program}: {len(addresses)} sampled addresses, {with_lines} with lines")
    verdict("percent with llvm-symbolizer's frames", float(share), at_least=99.9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", default="15", help="how long to record")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default=PYTHON, help="an interpreter that has debug info")
    options = parser.parse_args()
    program = ["-F", "4000", "-e", "cpu-clock", "--", options.python, "-c", SCRIPT, options.seconds]

    with scratch():
        waits = interleave({
            "profagg": lambda: wait_after_exit([PROFAGG, "record", *program],
                                               [PROFAGG, "report", "--sort", "line"]),
            "perf": lambda: wait_after_exit([*PERF_RECORD, *program],
                                            ["perf", "report", "--stdio", "--sort", "srcline"]),
        }, options.rounds)
        for name, seconds in waits.items():
            print(f"{name}: {spread(seconds, 3)} s from the exit to a report by line")
        verdict("times shorter than perf",
                statistics.median(waits["perf"]) / statistics.median(waits["profagg"]), at_least=20)
        judge_sampled_addresses()


if __name__ == "__main__":
    main()
