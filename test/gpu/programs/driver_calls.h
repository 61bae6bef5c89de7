// The driver API, looked up by name at run time, as JCuda and PyCUDA-style bindings do.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#define DRIVER_NAME(name) #name
// Expands its argument first, so that cuMemAlloc finds cuMemAlloc_v2.
#define DRIVER(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), DRIVER_NAME(name)))
