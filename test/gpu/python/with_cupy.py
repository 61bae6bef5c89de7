"""A module compiled at run time by NVRTC, among CuPy's own kernels."""

import cupy
import numpy
import truth

module = cupy.RawModule(code="""
__constant__ float gains[4];
__device__ float sums[4];
extern "C" __global__ void accumulate(int tag, const float* input) { sums[threadIdx.x] += gains[threadIdx.x] * input[threadIdx.x]; }
""")
accumulate = module.get_function("accumulate")
gains = cupy.ndarray(4, cupy.float32, module.get_global("gains"))
sums = numpy.zeros(4, numpy.float32)
for tag in range(1, 21):
    gains[...] = cupy.arange(4) + tag
    accumulate((1,), (4,), (numpy.int32(tag), cupy.full(4, 2, cupy.float32)))
    expected = (numpy.arange(4) + tag).astype(numpy.float32)
    truth.around({"kernel": "accumulate", "nth": tag}, "gains", expected, expected)
    truth.around({"kernel": "accumulate", "nth": tag}, "sums", sums, sums + 2 * expected)
    sums += 2 * expected
print(cupy.ndarray(4, cupy.float32, module.get_global("sums")).get())
