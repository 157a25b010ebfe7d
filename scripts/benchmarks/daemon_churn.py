#!/usr/bin/env python3
"""The daemon's memory and descriptors as 50,000 processes of 5,000 binaries come and go."""

import os
import resource
from pathlib import Path

from daemon_harness import MIB, QUICK, daemon
from harness import compile_workload, scratch, verdict

PROCESSES, BINARIES, ROUNDS = (300, 100, 3) if QUICK else (10_000, 1_000, 5)


def churn() -> None:
    script = (f"for round in $(seq {ROUNDS}); do {compile_workload('churn')} {PROCESSES} "
              f"{BINARIES} $((round * {BINARIES})); touch round$round; read -r _; done; true")
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    options = ["-e", "cycles,page-faults/period=20/", "--interval", "1s" if QUICK else "5s"]
    readings = []
    with daemon("churned", options, script) as running:
        assert running.process.stdin
        for number in range(1, ROUNDS + 1):
            running.wait(Path(f"round{number}").exists)
            readings.append(now := running.after_windows(2))
            print(f"after {number * PROCESSES:,} processes of {number * BINARIES:,} binaries: "
                  f"{now['memory_bytes'] / MIB:.1f} MiB (peak {running.peak_mib():.1f}), "
                  f"{now['open_descriptors']:.0f} descriptors, "
                  f"{now['tracked_processes']:.0f} processes tracked", flush=True)
            os.write(running.process.stdin.fileno(), b"\n")
    # By the second round, every buffer has reached its working size.
    first, last = readings[1], readings[-1]
    verdict("MiB gained after the second round",
            (last["memory_bytes"] - first["memory_bytes"]) / MIB, at_most=1)
    verdict("descriptors gained after the second round",
            last["open_descriptors"] - first["open_descriptors"], at_most=4)


with scratch():
    churn()
