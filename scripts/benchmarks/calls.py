#!/usr/bin/env python3
"""What `profagg calls` adds to each call, what it says it adds, and what starting it costs."""

import json

import harness

CALLS = 200_000
ROUNDS = 5


def main() -> None:
    with harness.scratch():
        program = harness.compile_workload("flows", "-O2")

        def seconds(glob: str, calls: int) -> float:
            command = [harness.PROFAGG, "calls", "-f", glob, "--", program, "leaf", str(calls)]
            return harness.run(command).seconds

        times = harness.interleave({"one function": lambda: seconds("t_leaf", 1),
                                    "all t_*": lambda: seconds("t_*", 1),
                                    "many calls": lambda: seconds("t_leaf", CALLS)}, ROUNDS)
        report = json.loads(harness.run([harness.PROFAGG, "report", "--json"]).stdout)
    added = [(many - one) / CALLS * 1e6
             for many, one in zip(times["many calls"], times["one function"])]
    print(f"us added to each call: {harness.spread(added)}")
    print(f"us that the summary states: {report['call_cost'] / 1000:.2f}")
    for case in ("one function", "all t_*"):
        print(f"seconds to start and stop, {case}: {harness.spread(times[case])}")


if __name__ == "__main__":
    main()
