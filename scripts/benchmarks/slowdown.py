#!/usr/bin/env python3
"""How much slower CPython runs under each profiler, at three rates. It also draws the plot."""

import os
import statistics

from harness import ON_ONE_CPU, PERF_RECORD, PROFAGG, ROOT, WORKLOADS, scratch, take_turns

ROUNDS = int(os.environ.get("ROUNDS", 21))
TURNS = 100
RATES = (99, 4000, 20000)
TOOLS = {"profagg": [PROFAGG, "record", "-q", "--no-lines"], "perf": PERF_RECORD}
COLOURS = {"profagg": "#2a7ab9", "perf": "#d9822b"}
WORK = [*ON_ONE_CPU, "/usr/bin/python3", str(WORKLOADS / "interpreter.py"), "turns"]
PLOT = ROOT / "build/slowdown.svg"

Quartiles = dict[tuple[str, int], list[float]]


def draw(results: Quartiles) -> str:
    """Bars to the medians, with lines from the first quartile to the third."""
    low = min(0.0, *(each[0] for each in results.values()))
    high = max(each[2] for each in results.values())

    def x(percent: float) -> float:
        return round(150 + 400 * (percent - low) / (high - low), 1)

    parts = ['<svg xmlns="http://www.w3.org/2000/svg" width="640" height="250" '
             'font-family="sans-serif" font-size="13">',
             '<rect width="640" height="250" fill="white"/>',
             '<text x="16" y="24" font-weight="bold">Slowdown of CPython: median and quartiles'
             '</text>']
    for row, ((tool, rate), (first, median, third)) in enumerate(results.items()):
        y = 46 + row * 26 + row // len(TOOLS) * 14
        parts += [
            f'<text x="16" y="{y + 15}">{rate:,} Hz, {tool}</text>',
            f'<rect x="{min(x(0), x(median))}" y="{y}" width="{abs(x(median) - x(0)):.1f}" '
            f'height="20" fill="{COLOURS[tool]}"/>',
            f'<path d="M{x(first)} {y + 10}H{x(third)}" stroke="black"/>',
            f'<text x="{max(x(third), x(0)) + 8}" y="{y + 15}">{median:.1f}%</text>',
        ]
    return "\n".join([*parts, f'<path d="M{x(0)} 40V236" stroke="gray"/>', "</svg>\n"])


def main() -> None:
    cases = {"bare": WORK}
    for rate in RATES:
        for tool, command in TOOLS.items():
            cases[f"{tool} {rate}"] = [*command, "-e", "cpu-clock", "-F", str(rate), "--", *WORK]
    rounds = [take_turns(cases, TURNS) for _ in range(ROUNDS)]
    results: Quartiles = {}
    for rate in RATES:
        for tool in TOOLS:
            first, median, third = results[tool, rate] = statistics.quantiles(
                100 * (sum(times[f"{tool} {rate}"]) / sum(times["bare"]) - 1) for times in rounds)
            print(f"  {rate:6} Hz {tool:8}{median:6.1f}% (quartiles {first:.1f} to {third:.1f})")
    PLOT.write_text(draw(results))
    print(f"plot: {PLOT.relative_to(ROOT)}")


if __name__ == "__main__":
    with scratch():
        main()
