"""A CuPy job to attach to, with a module compiled at run time. It ticks until its input ends."""

import sys
import threading
import time

import cupy
import numpy

module = cupy.RawModule(code="""
__constant__ int gain = 3;
__device__ unsigned long long ticks, total;
extern "C" __global__ void tick(unsigned long long number) { ++ticks; total += gain; }
""")
tick = module.get_function("tick")
ticks = cupy.ndarray(1, cupy.uint64, module.get_global("ticks"))
waiting = threading.Thread(target=sys.stdin.read)
waiting.start()
launched = 0
while waiting.is_alive():
    launched += 1
    tick((1,), (1,), (numpy.uint64(launched),))
    assert float((cupy.arange(100) * 2).sum()) == 9900
    if launched == 1:
        print("ok", flush=True)
    time.sleep(0.001)
assert int(ticks.get()[0]) == launched
