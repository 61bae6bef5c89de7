"""XLA updates a donated array in place. Run with --buffers."""

import os

# By default JAX takes most of the GPU as one allocation, which no buffer budget covers.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import numpy
import truth

negate = jax.jit(lambda values: -values, donate_argnums=0)
expected = numpy.arange(1, 65, dtype=numpy.float32)
values = jax.device_put(expected)
for nth in range(1, 6):
    values = negate(values)
    truth.around({"kernel": "negate", "nth": nth}, "arg0[0:64]", expected, -expected)
    expected = -expected
print(values.sum())
