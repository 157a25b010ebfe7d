"""A steady mix of work for CPython, which prints the seconds that it took.

`interpreter.py SECONDS` runs for that much CPU time, and `interpreter.py rounds N` for N rounds.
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


def main():
    rounds = 0
    start = time.perf_counter()
    while (rounds < int(sys.argv[2]) if sys.argv[1] == "rounds"
           else time.process_time() < float(sys.argv[1])):
        queens(6)
        words()
        pow(3, 2000 + rounds % 7, 10 ** 300 + 7)
        rounds += 1
    print(time.perf_counter() - start)


main()
