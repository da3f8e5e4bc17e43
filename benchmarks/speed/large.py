"""Steps at a real model's size. Each engine has a process of its own, so that memory is its own."""

import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.speed.engines import clipped_descent

ENGINES, TURNS, RATE = ("`clip=`", "By function", "PyTorch"), 7, 1e-5
# Four blocks of a transformer of width 512, and a table of 1,000 symbols: 13.1 million weights.
SHAPES = [(1000, 512), *[(512, 1536), (512, 512), (512, 2048), (2048, 512), *[(512,)] * 4] * 4]
IDS = np.random.default_rng(0).integers(50257, size=(1, 129))

Step = Callable[[], float]  # takes one step, and gives the raw norm


def adamw(engine: str) -> Step:
    rng = np.random.default_rng(0)
    weights, gradients = ([rng.standard_normal(s, np.float32) for s in SHAPES] for _ in range(2))
    if engine == "PyTorch":
        import torch

        parameters = [torch.nn.Parameter(torch.from_numpy(w)) for w in weights]
        optimizer = torch.optim.AdamW(parameters, RATE)
        for parameter, g in zip(parameters, gradients):
            parameter.grad = torch.from_numpy(g)
        limits = (0.5**n for n in range(TURNS + 2))  # it clips in place, and must clip every time

        def step() -> float:
            limit = next(limits)
            norm = torch.nn.utils.clip_grad_norm_(parameters, limit)
            optimizer.step()
            return norm.item()

        return step

    import minigrad as mg

    variables = [mg.Variable(weights.pop(0)) for _ in SHAPES]
    tensors = [mg.constant(gradients.pop(0)) for _ in SHAPES]
    descend = clipped_descent(mg.train.AdamWOptimizer(RATE), variables, 1.0, engine != "`clip=`")
    return lambda: descend(tensors)


def gpt2(engine: str) -> Step:
    from minigrad.lab.recipes.gpt2 import GPT2, MODEL

    if engine == "PyTorch":
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        theirs = transformers.GPT2LMHeadModel.from_pretrained(MODEL).eval()  # no dropout
        optimizer, ids = torch.optim.AdamW(theirs.parameters(), RATE), torch.from_numpy(IDS[0])

        def step() -> float:
            optimizer.zero_grad()
            logits = theirs(ids[None, :-1], use_cache=False).logits[0]
            torch.nn.functional.cross_entropy(logits, ids[1:]).backward()
            norm = torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
            optimizer.step()
            return norm.item()

        return step

    import minigrad as mg

    model = GPT2()
    variables = list(model.weights.values())
    descend = clipped_descent(mg.train.AdamWOptimizer(RATE), variables, 1.0, engine != "`clip=`")
    return lambda: descend(mg.gradients(model.loss(IDS), variables))


ROWS = {
    "adamw": ("Clip and AdamW, 13 million weights", adamw),
    "gpt2": ("A whole step of DistilGPT-2", gpt2),
}
_step: Step


def _start(row: str, engine: str) -> float:
    global _step
    _step = ROWS[row][1](engine)
    norm = _step()
    _step()
    return norm


def _turn() -> tuple[float, float]:
    """A step's CPU time in ms, and the most memory that this process has had, in GB."""
    start = time.process_time()
    _step()
    spent = time.process_time() - start
    status = Path("/proc/self/status")  # Linux alone has it. getrusage would count the parent's.
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return 1000 * spent, int(peak[1]) * 1024 / 1e9 if peak else np.nan


def print_table(rows: list[str]) -> None:
    print(f"\n| At real size (ms, and peak GB) | {' | '.join(ENGINES)} | Of PyTorch, both ways |")
    print("|---" * 5 + "|")
    spawn = multiprocessing.get_context("spawn")
    for row in rows:
        with ExitStack() as stack:
            workers = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in ENGINES]
            norms = [w.submit(_start, row, name).result() for w, name in zip(workers, ENGINES)]
            np.testing.assert_allclose(norms, norms[-1], rtol=1e-3)
            turns = [[worker.submit(_turn).result() for worker in workers] for _ in range(TURNS)]
        ms = [statistics.median(ms for ms, _ in own) for own in zip(*turns)]
        cells = [f"{each:,.0f} ({peak:.1f})" for each, (_, peak) in zip(ms, turns[-1])]
        ratios = f"{ms[0] / ms[2]:.2f}, {ms[1] / ms[2]:.2f}"
        print(f"| {ROWS[row][0]} | {' | '.join(cells)} | {ratios} |", flush=True)
