"""Times a training step whenever the benchmark asks: plainly, or under one of PyTorch's ways to find a wrong value."""

import sys
import time
from collections.abc import Callable

import torch
from torch.utils._debug_mode import DebugMode

FIRST_STEPS = 12


def seconds_each(step: Callable[[], None], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def take_turns(step: Callable[[], None], count: int) -> None:
    """Answers each line of input, which is plain, anomaly or hashes, with one step's microseconds."""

    def with_anomaly_mode() -> None:
        with torch.autograd.set_detect_anomaly(True):
            step()

    def with_hashes() -> None:
        with DebugMode(), DebugMode.log_tensor_hashes():
            step()

    # A rival takes up to a second a step.
    ways = {"plain": (step, count), "anomaly": (with_anomaly_mode, 1), "hashes": (with_hashes, 1)}
    seconds_each(step, FIRST_STEPS)
    for line in sys.stdin:
        # The first steps after a rest are slower.
        seconds_each(step, 2)
        print(f"{seconds_each(*ways[line.strip()]) * 1e6:.1f}", flush=True)
