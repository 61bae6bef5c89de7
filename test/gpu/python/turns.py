"""PyTorch's own ways to find a wrong value, for the benchmark. RIVAL chooses one."""

import contextlib
import os

import torch

# A rival takes up to a second a step.
SAMPLES = 3 if "RIVAL" in os.environ else 11


@contextlib.contextmanager
def around_step():
    rival = os.environ.get("RIVAL")
    if rival == "anomaly":
        with torch.autograd.set_detect_anomaly(True):
            yield
    elif rival == "hashes":
        from torch.utils._debug_mode import DebugMode

        with DebugMode(), DebugMode.log_tensor_hashes():
            yield
    else:
        yield
