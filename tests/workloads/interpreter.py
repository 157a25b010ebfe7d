"""A steady mix of work for CPython, which prints the seconds that it took.

`interpreter.py SECONDS` runs for that much CPU time.
`interpreter.py turns` times one round for each line on stdin.
"""

import json
import re
import sys
import time


def queens(size, placed=()):
    if len(placed) == size:
        return 1
    return sum(queens(size, placed + (column,)) for column in range(size)
               if all(column != other and abs(column - other) != len(placed) - row
                      for row, other in enumerate(placed)))


def words():
    text = " ".join(f"w{i * 7919 % 1000}" for i in range(5000))
    counts = {}
    for word in re.findall(r"\w+", text):
        counts[word] = counts.get(word, 0) + 1
    return json.loads(json.dumps(sorted(counts.items(), key=lambda item: -item[1])))


def work(number):
    queens(6)
    words()
    pow(3, 2000 + number % 7, 10 ** 300 + 7)


def take_turns():
    for number, _ in enumerate(sys.stdin):
        start = time.perf_counter()
        work(number)
        print(time.perf_counter() - start, flush=True)


def main():
    rounds = 0
    start = time.perf_counter()
    while time.process_time() < float(sys.argv[1]):
        work(rounds)
        rounds += 1
    print(time.perf_counter() - start)


if sys.argv[1] == "turns":
    take_turns()
else:
    main()
