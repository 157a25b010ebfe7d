#!/usr/bin/env python3
"""The daemon's CPU time and memory with two events at 99 Hz, and stacks. It takes two minutes."""

from daemon_harness import cost
from harness import scratch

UNWIND_MIB = 12  # the daemon's default; all CPUs share it

with scratch():
    cost("with stacks", ["-g", "--unwind-memory", f"{UNWIND_MIB}M"], 48, UNWIND_MIB)
