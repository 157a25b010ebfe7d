#!/usr/bin/env python3
"""The daemon's CPU time and memory with two events at 99 Hz. It takes two minutes."""

from daemon_harness import cost
from harness import scratch

with scratch():
    cost("without stacks", [], 32)
