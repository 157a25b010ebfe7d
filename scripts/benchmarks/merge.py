#!/usr/bin/env python3
"""Merges 100 and 1,000 profiles of one program: time must grow with the input, memory must not.

Usage: merge.py [PROFILES [ADDRESSES]]
"""

import os
import statistics
import sys
from functools import partial

from harness import PROFAGG, TOOLS, interleave, run, scratch, spread, verdict


def main() -> None:
    many = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    addresses = sys.argv[2] if len(sys.argv) > 2 else "10000"
    counts = {"few": many // 10, "many": many}
    with scratch():
        for name in counts:
            os.mkdir(name)
        for seed in range(many):
            run([str(TOOLS / "make_profile"), f"many/{seed}.data", str(seed), addresses])
            if seed < counts["few"]:
                os.link(f"many/{seed}.data", f"few/{seed}.data")
        runs = interleave({name: partial(run, [PROFAGG, "merge", "-o", f"{name}.data", name])
                           for name in counts}, rounds=3)
        for name, count in counts.items():
            print(f"{count} profiles of {addresses} addresses: "
                  f"{spread([r.seconds for r in runs[name]])} s, "
                  f"{max(r.peak_kib for r in runs[name]) / 1024:.1f} MiB, "
                  f"result {os.path.getsize(f'{name}.data') / 1024:.0f} KiB")
    seconds = {name: statistics.median(r.seconds for r in runs[name]) for name in counts}
    memory = {name: max(r.peak_kib for r in runs[name]) for name in counts}
    verdict("time for ten times the profiles", seconds["many"] / seconds["few"], at_most=11)
    verdict("memory for ten times the profiles", memory["many"] / memory["few"], at_most=1.5)


if __name__ == "__main__":
    main()
