"""What the daemon's benchmarks share: a running daemon, and its cost beside a busy process tree.

--quick only shows that a benchmark works: it is too short for the targets.
"""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable, Iterator

from harness import PROFAGG, verdict

QUICK = "--quick" in sys.argv
CPUS = os.cpu_count() or 1
MIB = 1 << 20
INTERVAL = 3 if QUICK else 60

# Compilers on every CPU: large binaries, deep stacks and a few new processes each second.
BUSY_TREE = (f"for _ in $(seq {CPUS}); do "
             "while [ -e busy ]; do g++ -O2 -S -o /dev/null busy.cc; done & done; wait")
BUSY_SOURCE = """
#include <map>
#include <string>
int count(std::map<std::string, int> &words, const char *word) { return ++words[word]; }
"""


class Daemon:
    def __init__(self, directory: str, process: "subprocess.Popen[bytes]") -> None:
        self.path, self.process = Path(directory, "profagg.prom"), process
        self.proc = Path(f"/proc/{process.pid}")
        self.high_water = self.own_peak = self.mapped = 0

    def metrics(self) -> dict[str, float]:
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        pairs = (line.removeprefix("profagg_").rsplit(" ", 1) for line in lines if line[0] != "#")
        return {name: float(value) for name, value in pairs}

    def wait(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self.process.poll() is not None:
                sys.exit("the daemon ended early")
            self.watch_memory()
            time.sleep(0.1)

    def after_windows(self, count: int) -> dict[str, float]:
        goal = self.metrics().get("saved_windows_total", 0) + count
        self.wait(lambda: self.metrics().get("saved_windows_total", 0) >= goal)
        return self.metrics()

    def watch_memory(self) -> None:
        """Takes out of a new peak the pages of maps that were already resident before it."""
        status = (self.proc / "status").read_text()
        high_water = int(status.split("VmHWM:")[1].split()[0]) * 1024
        if high_water > self.high_water:
            self.high_water = high_water
            self.own_peak = max(self.own_peak, high_water - self.mapped)
        self.mapped = 1024 * sum(map(int, re.findall(
            r"anon_inode:(?s:.*?)\nRss:\s*(\d+)", (self.proc / "smaps").read_text())))

    def peak_mib(self) -> float:
        """Peak resident size, plus the whole of the maps and rings."""
        self.watch_memory()
        total = self.own_peak
        for line in (self.proc / "maps").read_text().splitlines():
            if line.endswith("[perf_event]"):
                start, end = line.split()[0].split("-")
                total += int(end, 16) - int(start, 16)
        for info in (self.proc / "fdinfo").iterdir():
            with suppress(FileNotFoundError):
                total += sum(map(int, re.findall(r"memlock:\s*(\d+)", info.read_text())))
        return total / MIB


@contextmanager
def daemon(directory: str, options: list[str], script: str) -> Iterator[Daemon]:
    command = [PROFAGG, "daemon", "--dir", directory, "--max-overhead", "0", *options]
    with subprocess.Popen([*command, "--", "sh", "-c", script], stdin=subprocess.PIPE) as process:
        try:
            yield Daemon(directory, process)
        finally:
            Path("busy").unlink(missing_ok=True)
            process.communicate()


def cost(label: str, options: list[str], memory_limit: int, shared_mib: int = 0) -> None:
    Path("busy").touch()
    Path("busy.cc").write_text(BUSY_SOURCE)
    events = ["-e", "cycles,task-clock", "-F", "99", "--interval", str(INTERVAL)]
    with daemon(label.replace(" ", "-"), [*events, *options], BUSY_TREE) as running:
        first, second = running.after_windows(1), running.after_windows(1)
        peak = running.peak_mib()
    cpu, bpf = (second[name] - first[name] for name in ("cpu_seconds_total", "bpf_seconds_total"))
    print(f"{label}: the second window took {cpu * 1000:.1f} ms of CPU and {bpf * 1000:.1f} ms of "
          f"BPF; the start and the first took {first['cpu_seconds_total'] * 1000:.0f} ms of CPU")
    print(f"{label}: {second['stored_bytes'] / 2048:.0f} KiB a window; "
          f"{second['memory_bytes'] / MIB:.1f} MiB with maps between windows; each CPU adds "
          f"at most {(second['map_bytes'] / MIB - shared_mib) / CPUS:.2f} MiB of maps and rings")
    verdict(f"{label}: CPU and BPF time, % of {CPUS} CPUs", 100 * (cpu + bpf) / INTERVAL / CPUS,
            at_most=0.1)
    verdict(f"{label}: peak MiB with maps (the target is for 2 CPUs)", peak, at_most=memory_limit)
