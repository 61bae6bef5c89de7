"""A program in which another tool has subscribed to CUPTI first. Usage: holding_cupti.py LIBCUPTI"""

import ctypes
import sys

callback = ctypes.CFUNCTYPE(None)(lambda: None)
assert ctypes.CDLL(sys.argv[1]).cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), callback, None) == 0

import cupy

print(cupy.arange(10).sum())
