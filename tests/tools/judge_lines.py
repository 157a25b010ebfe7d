#!/usr/bin/env python3
"""Compares profagg's files, lines and inline stacks with llvm-symbolizer's.

judge_lines.py BINARY [COUNT]   on its instructions, or on COUNT seeded bytes of its functions
judge_lines.py BINARY -         on the addresses on stdin

Prints the percentage that agree and the number that have lines; disagreements go to stderr.
"""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Sequence

NAME_ADDRESSES = Path(__file__).resolve().parents[2] / "build/tests/tools/name_addresses"
SHOWN = 10


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    discriminator: int
    decl_line: int


def output(command: Sequence[str], addresses: Sequence[int] = ()) -> list[str]:
    return subprocess.run(command, input="".join(f"{address:#x}\n" for address in addresses),
                          stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def instructions(binary: str) -> list[int]:
    listing = output(["objdump", "-d", "--no-show-raw-insn", "-j", ".text", binary])
    return [int(match[1], 16) for line in listing if (match := re.match(r" *([0-9a-f]+):\t", line))]


def random_code(binary: str, count: int) -> list[int]:
    fields = next(line.split() for line in output(["objdump", "-h", binary]) if " .text " in line)
    size, start = int(fields[2], 16), int(fields[3], 16)
    return random.Random(1).sample(range(start, start + size), min(count, size))


def our_stacks(binary: str, addresses: Sequence[int]) -> list[list[Frame]]:
    stacks: list[list[Frame]] = []
    for line in output([str(NAME_ADDRESSES), binary], addresses):
        if line.startswith("\t"):
            _, function, file, number, discriminator, decl_line = line.split("\t")
            stacks[-1].append(Frame(function, file, int(number), int(discriminator),
                                    int(decl_line)))
        else:
            stacks.append([])
    return stacks


def llvm_stacks(binary: str, addresses: Sequence[int]) -> list[list[Frame]]:
    command = ["llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={binary}"]
    stacks = [[Frame(frame["FunctionName"], frame["FileName"], frame["Line"],
                     frame["Discriminator"], frame["StartLine"])
               for frame in json.loads(line)["Symbol"]] for line in output(command, addresses)]
    # Without a line table, llvm-symbolizer makes up one frame from the symbol table.
    return [[] if len(stack) == 1 and not stack[0].line else stack for stack in stacks]


def same_file(ours: str, theirs: str) -> bool:
    """llvm-symbolizer repeats a relative compilation directory."""
    return ours == theirs or (not os.path.isabs(ours) and theirs.endswith("/" + ours))


def agree(ours: list[Frame], theirs: list[Frame]) -> bool:
    """The outermost name is left out: llvm-symbolizer takes it from the symbol table."""
    if len(ours) == 1 and not ours[0].line:
        ours = []
    return (len(ours) == len(theirs)
            and all(same_file(a.file, b.file) and a[2:] == b[2:] for a, b in zip(ours, theirs))
            and all(a.function == b.function for a, b in zip(ours[:-1], theirs[:-1])))


def main(binary: str, which: str = "") -> None:
    if which == "-":
        addresses = [int(line, 16) for line in sys.stdin]
    else:
        addresses = random_code(binary, int(which)) if which else instructions(binary)
    rows = list(zip(addresses, our_stacks(binary, addresses), llvm_stacks(binary, addresses),
                    strict=True))
    differing = [row for row in rows if not agree(row[1], row[2])]
    for address, ours, theirs in differing[:SHOWN]:
        print(f"{address:#x}\n  profagg: {ours}\n  llvm:    {theirs}", file=sys.stderr)
    print(f"{100 - 100 * len(differing) / len(rows):.6g} {sum(bool(row[1]) for row in rows)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
