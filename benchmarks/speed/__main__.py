"""Times a step of each workload in each engine, in turns, and prints a Markdown table."""

import argparse
import os
import statistics
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.speed import engines, large
from benchmarks.speed.by_hand import by_hand
from benchmarks.speed.workloads import Step, Workload, workloads
from benchmarks.timing import mean_milliseconds

ENGINES: dict[str, Callable[[Workload], Step | None]] = {
    "Hand NumPy": by_hand,
    "`clip=`": engines.minigrad,
    "By function": partial(engines.minigrad, by_function=True),
    "PyTorch": engines.pytorch,
    "TensorFlow": engines.tensorflow,
    "autograd": engines.autograd,
    "MyGrad": engines.mygrad,
}
TURN = 0.03  # seconds: long enough for an engine's arrays to get back into the cache


def check_agreement(steps: dict[str, Step]) -> None:
    """The later steps would differ if an engine updated its weights in another way."""
    results = {name: [step() for _ in range(3)] for name, step in steps.items()}
    for name, result in results.items():
        np.testing.assert_allclose(result, results["Hand NumPy"], rtol=2e-4, err_msg=name)


def milliseconds(steps: dict[str, Step], rounds: int) -> dict[str, float]:
    """The median over rounds of the mean in a turn."""
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(rounds):
        for name, step in steps.items():
            step()
            times[name].append(mean_milliseconds(step, TURN))
    return {name: statistics.median(values) for name, values in times.items()}


def main() -> None:
    every = {work.name: work for work in workloads()}
    rows = [*every, *large.ROWS]
    parser = argparse.ArgumentParser(prog="python run.py peers speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)
    parser.add_argument("--rounds", type=int, choices=range(1, 1000), default=21, metavar="N")
    parser.add_argument("--quick", action="store_true", help="PyTorch is the only peer")
    options = parser.parse_args()
    os.environ |= {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
    os.environ |= {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
    names = list(ENGINES)[: 4 if options.quick else None]

    if small := [every[name] for name in options.only if name in every]:
        print(f"| Workload (ms a step) | {' | '.join(names)} | Of PyTorch, both ways |")
        print("|---" * (len(names) + 2) + "|")
    for work in small:
        steps = {name: step for name in names if (step := ENGINES[name](work))}
        check_agreement(steps)
        ms = milliseconds(steps, options.rounds)
        cells = [f"{ms[name]:.3g}" if name in ms else "" for name in names]
        cells.append(", ".join(f"{ms[ours] / ms['PyTorch']:.2f}" for ours in names[1:3]))
        print(f"| {work.title} | {' | '.join(cells)} |", flush=True)
    if chosen := [name for name in options.only if name in large.ROWS]:
        large.print_table(chosen)


if __name__ == "__main__":
    main()
