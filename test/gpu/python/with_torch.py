"""A custom kernel among PyTorch's own, eagerly and in a graph. Run with --buffers --buffer-kernel scale."""

import os

import numpy
import torch
import truth

rank = int(os.environ.get("RANK", "0"))
scale = torch.cuda._compile_kernel("""
__device__ int calls;
extern "C" __global__ void scale(float* values, int step) {
  values[threadIdx.x] *= 2;
  if (threadIdx.x == 0) calls += step;
}
""", "scale")
padding = torch.ones(1000, device="cuda")
values = torch.arange(8.0, device="cuda")
expected = numpy.arange(8, dtype=numpy.float32)


def step():
    values.add_(1)
    scale(grid=(1, 1, 1), block=(8, 1, 1), args=[values, rank + 1])


def claim(nth):
    global expected
    at = {"kernel": "scale", "nth": nth}
    truth.around(at, "calls", numpy.int32((nth - 1) * (rank + 1)), numpy.int32(nth * (rank + 1)))
    truth.around(at, "arg0[0:8]", expected + 1, (expected + 1) * 2)
    expected = (expected + 1) * 2


with torch.cuda.nvtx.range("eager"):
    for nth in range(1, 6):
        step()
        torch.mm(padding.view(10, 100), padding.view(100, 10))
        claim(nth)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    step()
# PyTorch leaves a kernel on the capture stream that nothing else orders before the replays.
torch.cuda.synchronize()
for nth in range(6, 11):
    graph.replay()
    claim(nth)
print(values.tolist())
