#!/usr/bin/env python3
"""The time that each sample adds to a loop of page faults, sampled at period 1."""

import json
import os
import shutil
import statistics
from functools import partial
from typing import Sequence

from harness import (PERF_RECORD, PROFAGG, TOOLS, compile_workload, interleave, run, scratch,
                     spread, verdict)

ROUNDS = int(os.environ.get("ROUNDS", 15))
FAULTS = 300_000
EVENT = ["-e", "page-faults:u", "-c", "1"]
RECORD = [PROFAGG, "record", "-q", "--no-lines", *EVENT]
PERF = [*PERF_RECORD, *EVENT]
BPFTRACE = "software:page-faults:1 /pid == cpid/ { @[reg(\"%s\")] = count(); } END { clear(@); }"


def check_profile() -> None:
    """A profiler that drops samples, or frames, would look cheap."""
    report = json.loads(run([PROFAGG, "report", "--json"]).stdout)
    event = report["events"][0]
    if event["samples"] < FAULTS or event["lost"] or event["truncated"] > 200:
        print(f"  incomplete: {event['samples']} kept, {event['lost']} lost, "
              f"{event['truncated']} cut short")


def fault_time(prefix: Sequence[str], loop: Sequence[str]) -> float:
    command = [*prefix, " ".join(loop)] if "bpftrace" in prefix else [*prefix, *loop]
    output = run(command).stdout
    if PROFAGG in prefix:
        check_profile()
    return next(float(line.split()[1]) for line in output.splitlines()
                if line.startswith(str(FAULTS)))


def measure(title: str, loop: Sequence[str], tools: dict[str, list[str]]) -> dict[str, float]:
    """Gives the median over the rounds of each tool's time less that round's bare time."""
    prefixes: dict[str, list[str]] = {"bare": []}
    times = interleave({name: partial(fault_time, prefix, [*loop, str(FAULTS)])
                        for name, prefix in (prefixes | tools).items()}, ROUNDS)
    print(f"{title}: ns added to a fault of {spread(times['bare'], 0)} ns")
    added = {}
    for name in tools:
        extra = [time - bare for time, bare in zip(times[name], times["bare"])]
        added[name] = statistics.median(extra)
        print(f"  {name:22}{spread(extra, 0)}", flush=True)
    return added


def main() -> None:
    loop = compile_workload("fault_loop", "-fno-omit-frame-pointer")
    flat = {"empty program": [str(TOOLS / "empty_program")], "profagg": RECORD, "perf": PERF}
    others = {}
    # bpftrace can only open its events on every CPU, for all processes.
    if os.environ.get("SYSTEM_WIDE") and shutil.which("bpftrace"):
        register = "ip" if os.uname().machine == "x86_64" else "pc"
        others["bpftrace"] = ["bpftrace", "-q", "-e", BPFTRACE % register, "-c"]

    added = measure("One address", [loop, "one"], {**flat, **others})
    verdict("profagg / perf", added["profagg"] / added["perf"], at_most=0.55)
    verdict("profagg / empty program", added["profagg"] / added["empty program"], at_most=1.25)

    added = measure("100,000 addresses", [loop, "many"], flat)
    verdict("profagg / empty program", added["profagg"] / added["empty program"], at_most=1.25)

    added = measure("23 frames", [loop, "deep"], {
        "profagg fp": [*RECORD, "--call-graph", "fp"],
        "perf fp": [*PERF, "-g"],
        "profagg dwarf": [*RECORD, "--call-graph", "dwarf"],
        # Its 8 KiB a sample go nowhere, so that no disk is measured.
        "perf dwarf": [*PERF, "--call-graph", "dwarf", "-o", "/dev/null"],
    })
    verdict("profagg fp / perf fp", added["profagg fp"] / added["perf fp"], at_most=0.3)
    verdict("profagg dwarf / perf dwarf", added["profagg dwarf"] / added["perf dwarf"], at_most=1)


if __name__ == "__main__":
    with scratch():
        main()
