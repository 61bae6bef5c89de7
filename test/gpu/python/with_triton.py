"""A Triton kernel has no symbols, so run with --buffers."""

import numpy
import torch
import triton
import triton.language as tl
import truth


@triton.jit
def triple(pointer, COUNT: tl.constexpr):
    places = pointer + tl.arange(0, COUNT)
    tl.store(places, tl.load(places) * 3)


values = torch.arange(16, dtype=torch.int32, device="cuda")
for nth in range(1, 6):
    triple[(1,)](values, COUNT=16)
    start = numpy.arange(16, dtype=numpy.int32) * 3 ** (nth - 1)
    truth.around({"kernel": "triple", "nth": nth}, "arg0[0:16]", start, start * 3)
print(values.tolist())
